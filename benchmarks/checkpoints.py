"""Measure loading, mapping, saving, converting and averaging checkpoints, and print a Markdown table.

Files are read from a warm page cache. The memory figures come from /proc, so this needs Linux.
"""

import argparse
import filecmp
import itertools
import math
import multiprocessing
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from functools import partial
from pathlib import Path

import numpy as np
import safetensors.numpy
from measuring import race

import restride
from restride.safetensors import load_file, save_file, save_sharded

MIB = 1 << 20
MATRICES = 16
EXAMPLE = Path(__file__).parents[1] / "examples" / "convert_checkpoint.py"
LOAD = {"restride": load_file, "safetensors": safetensors.numpy.load_file}
MAP = {"safetensors": partial(load_file, backend="mmap"), "pt": partial(restride.load, mmap=True)}
SAVE = {"safetensors": save_file, "pt": restride.save}
SAMPLE_SECONDS = 0.001
WIDTH = 4096
SHAPES = (32000, WIDTH), *[(WIDTH, WIDTH)] * 4, (11008, WIDTH), (11008, WIDTH), (WIDTH, 11008), (WIDTH,)
"""Those of a language model of 7 billion parameters: the embedding, and then a block, which repeats."""

CONVERT_WITH_PYTORCH = r"""
import re, sys, torch, tqdm
from safetensors.torch import load_file, save_file
converted = {}
for name, tensor in tqdm.tqdm(load_file(sys.argv[1]).items()):
    view = tensor.T if tensor.ndim == 2 and re.search(r"\.(c_attn|c_proj|c_fc)\.weight$", name) else tensor
    cast = view.to(torch.bfloat16, memory_format=torch.contiguous_format) if view.is_floating_point() else view
    converted[name] = cast.contiguous()
save_file(converted, sys.argv[2], {"format": "pt"})
"""
AVERAGE = """
import sys
from {module} import load_file, save_file
first, second = (load_file(path{options}) for path in sys.argv[1:3])
save_file({{name: (first[name] + second[name]) / 2 for name in first}}, sys.argv[3])
"""


def write_checkpoints(folder, nbytes):
    matrix = np.random.default_rng(0).random((max(nbytes // MATRICES // (4 * 4096), 1), 4096), np.float32)
    paths = {format: folder / f"model.{format}" for format in SAVE}
    save_file({f"layer.{index}": restride.from_numpy(matrix) for index in range(MATRICES)}, paths["safetensors"])
    restride.save(load_file(paths["safetensors"]), paths["pt"])
    return paths


def opening(format, path):
    best = race({"open": lambda: MAP[format](path), "read": lambda: np.fromfile(path, np.uint8)}, rounds=3)
    figures = f"{best['open'] * 1e3:.2f} ms to open, {best['read'] * 1e3:.0f} ms to read"
    return f"Map, {format}", figures, f"{best['open'] / best['read']:.2%}"


def anonymous_bytes(process="self"):
    found = re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{process}/status").read_text())
    return int(found[1]) << 10 if found else 0  # a process that has ended has none


def memory_added_by_saving(format, path):
    views = {name: tensor.T for name, tensor in MAP[format](path).items()}
    samples, done, output = [anonymous_bytes()], threading.Event(), path.with_stem("transposed")

    def watch():
        while not done.wait(SAMPLE_SECONDS):
            samples.append(anonymous_bytes())

    threading.Thread(target=watch, daemon=True).start()
    SAVE[format](views, output)
    done.set()
    output.unlink()
    return max(*samples, anonymous_bytes()) - samples[0]


def saving(format, path):
    # A new process has no freed memory to reuse. The first of the two fills the kernel cache.
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        _, added = (pool.apply(memory_added_by_saving, (format, path)) for _ in range(2))
    return f"Save transposed views, {format}", "anonymous memory added", f"{added / MIB:.0f} MiB"


def race_processes(commands, folder):
    """Each command gets the path of the file to write, and all must write the same bytes."""
    outputs = {name: folder / f"{name}.safetensors" for name in commands}

    def run(name):
        outputs[name].unlink(missing_ok=True)
        subprocess.run([sys.executable, *commands[name], outputs[name]], check=True, capture_output=True)

    best = race({name: partial(run, name) for name in commands}, rounds=3)
    if not filecmp.cmp(*outputs.values(), shallow=False):
        raise RuntimeError("the two processes wrote different files")
    figures = f"{best['restride']:.2f} s, against {best['PyTorch']:.2f} s on PyTorch"
    return figures, f"{best['PyTorch'] / best['restride']:.1f} times as fast"


def made_up_model(nbytes, dtype, seed=0):
    """Pairs of a name and a tensor, which together take `nbytes`, less a part of a row."""
    rng = np.random.default_rng(seed)
    values = restride.from_numpy(rng.standard_normal(1 << 20, np.float32) * 0.02).to(dtype)
    left = nbytes // dtype.itemsize
    for number, shape in enumerate(itertools.chain(SHAPES[:1], itertools.cycle(SHAPES[1:]))):
        if not (rows := min(shape[0], left // math.prod(shape[1:]))):
            return
        left -= (count := rows * math.prod(shape[1:]))
        yield f"layers.{number}.weight", values.repeat(-(-count // len(values)))[:count].view(rows, *shape[1:])


def peak_anonymous_bytes(*arguments):
    process, peak = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL), 0
    while process.poll() is None:
        peak = max(peak, anonymous_bytes(process.pid))
        time.sleep(SAMPLE_SECONDS)
    if process.returncode:
        raise RuntimeError(f"{arguments} failed")
    return peak


def measure_load(folder, arguments):
    """Each call is the first of a new process but for a small file, so that neither library has memory to reuse."""
    path, small = folder / "model.safetensors", folder / "small.safetensors"
    save_file({"x": restride.ones(8 * MIB, dtype=restride.uint8)}, small)
    for count, nbytes in (MATRICES, arguments.size * MIB // MATRICES), (1000, MIB), (10_000, 64 << 10), (10_000, 1024):
        save_file({f"layer.{index}.weight": restride.ones(1).expand(nbytes // 4) for index in range(count)}, path)
        with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
            rounds = [[pool.apply(time_loading, (library, small, path)) for library in LOAD] for _ in range(3)]
        ours, theirs = map(min, zip(*rounds))
        figures = f"{ours * 1e3:.0f} ms, against {theirs * 1e3:.0f} ms for `safetensors.numpy`"
        yield f"`load_file`, {count} tensors of {nbytes >> 10} KiB", figures, f"{theirs / ours:.1f} times as fast"


def time_loading(library, small, path):
    kept = [LOAD[library](small)]
    start = time.perf_counter()
    kept.append(LOAD[library](path))
    return time.perf_counter() - start


def measure_files(folder, arguments):
    paths = write_checkpoints(folder, arguments.size * MIB)
    for measure in opening, saving:
        for format, path in paths.items():
            yield measure(format, path)


def measure_convert(folder, arguments):
    source = arguments.model
    if not Path(source).exists():  # so that neither script waits for the network
        from huggingface_hub import hf_hub_download

        source = hf_hub_download(source, "model.safetensors")
    commands = {"restride": [EXAMPLE, source], "PyTorch": ["-c", CONVERT_WITH_PYTORCH, source]}
    yield f"Convert {Path(arguments.model).name}, whole process", *race_processes(commands, folder)


def measure_sharded(folder, arguments):
    """What the example's process takes at its peak, beyond one that only imports restride."""
    nbytes, model, output = arguments.sharded_size * MIB, folder / "model", folder / "converted"
    save_sharded(made_up_model(nbytes, restride.float32), model, max_shard_size=nbytes // 3)
    idle = peak_anonymous_bytes("-c", "import restride")
    for target, options in {"bfloat16": [], "int8": ["--quantize", "int8"]}.items():
        peak = peak_anonymous_bytes(EXAMPLE, model, output, *options)
        case = f"Convert {arguments.sharded_size} MiB of float32 shards to {target}"
        yield case, "anonymous memory added", f"{(peak - idle) / MIB:.0f} MiB"


def measure_average(folder, arguments):
    paths = [folder / "first.safetensors", folder / "second.safetensors"]
    for seed, path in enumerate(paths):
        save_file(dict(made_up_model(arguments.size * MIB, restride.bfloat16, seed)), path)
    theirs = ["-c", AVERAGE.format(module="safetensors.torch", options=""), *paths]
    for way, options in {"read": "", "mapped": ", backend='mmap'"}.items():
        ours = ["-c", AVERAGE.format(module="restride.safetensors", options=options), *paths]
        case = f"Average two bfloat16 checkpoints, {way}, whole process"
        yield case, *race_processes({"restride": ours, "PyTorch": theirs}, folder)


CASES = {
    "load": measure_load,
    "files": measure_files,
    "convert": measure_convert,
    "sharded": measure_sharded,
    "average": measure_average,
}


def print_row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=CASES, default=list(CASES), help="the cases (default: all)")
    parser.add_argument("--size", type=int, default=2048, metavar="MIB", help="of a checkpoint (default: %(default)s)")
    parser.add_argument("--sharded-size", type=int, default=6144, metavar="MIB", help="(default: %(default)s)")
    parser.add_argument("--folder", help="where to make temporary folders, with room for four times either size")
    parser.add_argument("--model", default="distilbert/distilgpt2", help="a name or a file (default: %(default)s)")
    arguments = parser.parse_args()
    os.environ["TQDM_DISABLE"] = "1"
    print(f"### Checkpoints of {arguments.size} MiB\n")
    print_row("Case", "Measured", "Result")
    print_row("---", "---", "---:")
    for case in arguments.only:
        with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
            for row in CASES[case](Path(folder), arguments):
                print_row(*row)


if __name__ == "__main__":
    main()
