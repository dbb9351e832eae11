"""Measure opening, saving and converting checkpoints, and print a Markdown table against the targets.

Files are read from a warm page cache. The memory figures come from /proc, so this needs Linux.
"""

import argparse
import filecmp
import multiprocessing
import re
import subprocess
import sys
import tempfile
import threading
from functools import partial
from pathlib import Path

import numpy as np
from measuring import race

import restride
from restride.safetensors import load_file, save_file

MIB = 1 << 20
MATRICES = 16
EXAMPLE = Path(__file__).parents[1] / "examples" / "convert_checkpoint.py"
MAP = {"safetensors": load_file, "pt": partial(restride.load, mmap=True)}
SAVE = {"safetensors": save_file, "pt": restride.save}
PORT_TO_PYTORCH = {"restride.safetensors": "safetensors.torch", "restride": "torch"}


def write_checkpoints(folder, nbytes):
    matrix = np.random.default_rng(0).random((max(nbytes // MATRICES // (4 * 4096), 1), 4096), np.float32)
    paths = {format: folder / f"model.{format}" for format in SAVE}
    save_file({f"layer.{index}": restride.from_numpy(matrix) for index in range(MATRICES)}, paths["safetensors"])
    restride.save(load_file(paths["safetensors"]), paths["pt"])
    return paths


def opening(format, path):
    best = race({"open": lambda: MAP[format](path), "read": lambda: np.fromfile(path, np.uint8)}, rounds=3)
    figures = f"{best['open'] * 1e3:.2f} ms to open, {best['read'] * 1e3:.0f} ms to read"
    return f"Open, {format}", figures, f"{best['open'] / best['read']:.2%}"


def anonymous_bytes():
    return int(re.search(r"RssAnon:\s*(\d+)", Path("/proc/self/status").read_text())[1]) << 10


def memory_added_by_saving(format, path):
    views = {name: tensor.T for name, tensor in MAP[format](path).items()}
    samples, done, output = [anonymous_bytes()], threading.Event(), path.with_stem("transposed")

    def watch():
        while not done.wait(0.001):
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


def converting(folder, model):
    source = model
    if not Path(model).exists():  # so that neither script waits for the network
        from huggingface_hub import hf_hub_download

        source = hf_hub_download(model, "model.safetensors")
    ported = re.sub("|".join(PORT_TO_PYTORCH), lambda name: PORT_TO_PYTORCH[name[0]], EXAMPLE.read_text())
    # PyTorch's `to` ignores the memory format when there is nothing to cast; otherwise this call is free.
    ported = ported.replace("convert(tensor, name in chosen)", "convert(tensor, name in chosen).contiguous()")
    (twin := folder / "convert_with_pytorch.py").write_text(ported)
    scripts = {"restride": EXAMPLE, "PyTorch": twin}

    def run(name):
        (folder / name).unlink(missing_ok=True)
        subprocess.run([sys.executable, scripts[name], source, folder / name], check=True, capture_output=True)

    best = race({name: partial(run, name) for name in scripts}, rounds=3)
    if not filecmp.cmp(folder / "restride", folder / "PyTorch", shallow=False):
        raise RuntimeError("the two conversions wrote different files")
    figures = f"{best['restride']:.2f} s, against {best['PyTorch']:.2f} s on PyTorch"
    speedup = f"{best['PyTorch'] / best['restride']:.1f} times as fast"
    return f"Convert {Path(model).name}, whole process", figures, speedup


def print_row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=2048, metavar="MIB", help="of a checkpoint (default: %(default)s)")
    parser.add_argument("--folder", help="where to make the temporary folder, which needs three times that size")
    parser.add_argument("--model", default="distilbert/distilgpt2", help="a name or a file (default: %(default)s)")
    arguments = parser.parse_args()
    print(f"### Checkpoints of {arguments.size} MiB\n")
    print_row("Case", "Measured", "Result")
    print_row("---", "---", "---:")
    with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
        paths = write_checkpoints(Path(folder), arguments.size * MIB)
        for measure in opening, saving:
            for format, path in paths.items():
                print_row(*measure(format, path))
        print_row(*converting(Path(folder), arguments.model))


if __name__ == "__main__":
    main()
