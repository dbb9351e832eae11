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
