"""Timing contenders against each other, and printing the result."""

import statistics
import time


def race(contenders, rounds=5, seconds=0.002):
    """Each contender's best time for one call. They take turns, so that a noisy moment hits all of them."""
    repeats, best = {}, {}
    for name, call in contenders.items():
        call()
        best[name] = _time(call, 1)
        repeats[name] = max(int(seconds / best[name]), 1)
    for _ in range(rounds):
        for name, call in contenders.items():
            best[name] = min(best[name], _time(call, repeats[name]))
    return best


def _time(call, repeats):
    start = time.perf_counter()
    for _ in range(repeats):
        call()
    return (time.perf_counter() - start) / repeats


class Table:
    """A Markdown table, printed row by row, that ends with the geometric mean of its ratio columns."""

    def __init__(self, title, times, ratios, unit="ms"):
        """`ratios` maps a heading to a format and a function of a row's times."""
        self._times, self._ratios, self._scale = times, ratios, {"s": 1, "ms": 1e3, "µs": 1e6}[unit]
        self.rows = {}
        print(f"\n### {title}\n")
        self._print("Case", *(f"{name}, {unit}" for name in times), *ratios)
        self._print("---", *["---:"] * (len(times) + len(ratios)))

    def add(self, name, times):
        self.rows[name] = times
        cells = [f"{times[column] * self._scale:.2f}" if column in times else "" for column in self._times]
        self._print(name, *cells, *(format.format(ratio(times)) for format, ratio in self._ratios.values()))

    def summarise(self, label="Geometric mean", names=None):
        rows = [self.rows[name] for name in names or self.rows]
        means = [format.format(statistics.geometric_mean(map(ratio, rows))) for format, ratio in self._ratios.values()]
        self._print(f"**{label}**", *[""] * len(self._times), *(f"**{mean}**" for mean in means))

    @staticmethod
    def _print(*cells):
        print("|", " | ".join(cells), "|", flush=True)


def draw(table, path, baseline, label, scale=1):
    """Each contender's speed over the `baseline`'s, a row for each case."""
    import matplotlib.pyplot as plt

    styles = {
        "NumPy": ("#888888", "s"),
        "PyTorch": ("#d55e00", "^"),
        "torch.compile": ("#cc79a7", "v"),
        "JAX": ("#009e73", "D"),
        "jax.jit": ("#009e73", "D"),
        "restride": ("#0072b2", "o"),
        "compiled": ("#000000", "*"),
    }
    styles = {
        name: style for name, style in styles.items() if name in next(iter(table.rows.values())) and name != baseline
    }
    rows = sorted(table.rows.items(), key=lambda row: row[1][baseline] / row[1][[*styles][-1]])
    plt.rcParams.update({"svg.fonttype": "none", "font.size": 9})
    figure, axes = plt.subplots(figsize=(8, 0.22 * len(rows) + 1), layout="constrained")
    for name, (colour, marker) in styles.items():
        speeds, is_ours = [scale * times[baseline] / times[name] for _, times in rows], name in ("restride", "compiled")
        legend = "restride.compile" if name == "compiled" else name
        axes.scatter(speeds, [case for case, _ in rows], 40 if is_ours else 16, colour, marker=marker, label=legend)
    axes.axvline(scale, color="black", linewidth=0.8)
    axes.set(xlabel=label, xlim=(0, None), ymargin=0.04, axisbelow=True)
    axes.grid(color="#e4e4e4")
    figure.legend(loc="outside upper center", ncols=len(styles), frameon=False)
    figure.savefig(path, metadata={"Date": None})
