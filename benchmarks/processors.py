"""transformers' image processors on restride and on PyTorch: their speed, the size of an install, and a first result.

Run it with `make compare-libraries`, which gives it an environment without PyTorch, and a Python that has PyTorch.
"""

import argparse
import importlib.metadata
import os
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path

import numpy as np
from measuring import Table
from packaging.requirements import Requirement
from PIL import Image

ROOT = Path(__file__).parents[1]
STARTS = {
    "PyTorch": "from libraries.running import do_without_extensions; do_without_extensions()",
    "restride": "import restride; restride.stand_in_for_torch()",
}
FIRST_RESULT = """
from PIL import Image
from transformers import CLIPImageProcessor
CLIPImageProcessor()(Image.open({photo!r}), return_tensors="pt")
"""
SETTINGS = {"layoutlmv2": {"apply_ocr": False}, "layoutlmv3": {"apply_ocr": False}}
NEED_MORE_THAN_A_PHOTOGRAPH = "efficientloftr", "imagegpt", "lightglue", "superglue", "timm", "vitmatte", "vitpose"


def serve(photo, threads, is_array):
    """For each line that names a processor and a column, print the best time of a few calls."""
    import torch
    import transformers

    transformers.logging.set_verbosity_error()
    torch.set_num_threads(threads)
    clock = time.thread_time if threads == 1 else time.perf_counter
    picture = Image.open(photo).convert("RGB")
    image = np.array(picture) if is_array else picture
    for path, column in map(str.split, sys.stdin):
        model, module, name = path.split(".")
        kind = getattr(importlib.import_module(f"transformers.models.{model}.{module}"), name)
        processor, times = kind(**SETTINGS.get(model, {})), []
        processor = torch.compile(processor) if column == "compiled" else processor
        while len(times) < 4 or (sum(times[1:]) < 0.06 and len(times) < 12):
            start = clock()
            processor(image, return_tensors="pt")
            times.append(clock() - start)
        print(min(times), flush=True)


def required(name, extras=()):
    """The names of a distribution and of all that it needs."""
    yield (distribution := importlib.metadata.distribution(name)).name
    for each in map(Requirement, distribution.requires or ()):
        if not each.marker or any(each.marker.evaluate({"extra": extra}) for extra in ("", *extras)):
            yield from required(each.name, each.extras)


def installed_bytes(tensors):
    """Of transformers, torchvision and a library of tensors, without bytecode."""
    names = {"torchvision", *(name for root in (tensors, "transformers", "pillow") for name in required(root))}
    files = [Path(file.locate()) for name in names for file in importlib.metadata.files(name)]
    sources = (ROOT / "src").rglob("*.py") if tensors == "restride" else ()  # an editable install lists none
    return sum(file.stat().st_size for file in (*files, *sources) if file.suffix != ".pyc" and file.exists())


class Side:
    """A Python that finds the libraries in this environment, and `torch` in one way or the other."""

    def __init__(self, name, python):
        self.name, self._python = name, python
        paths = [sysconfig.get_path("purelib"), ROOT / "tests", ROOT / "benchmarks"]
        self._environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, paths))}
        self._environment.pop("PYTHONDONTWRITEBYTECODE", None)  # else a start would time Python's compiler

    def start(self, script, **environment):
        command = [self._python, "-c", f"{STARTS[self.name]}\n{script}"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        return subprocess.Popen(command, env=self._environment | environment, **pipes)

    def run(self, script, **environment):
        """What it printed, and the seconds that it took."""
        start, process = time.perf_counter(), self.start(script, **environment)
        output, _ = process.communicate()
        if process.returncode:
            sys.exit(f"the script failed on {self.name}")
        return output, time.perf_counter() - start


def compare_speeds(sides, photo, arguments):
    sys.path.insert(0, str(ROOT / "tests"))
    from libraries.calls import shipped

    paths = [path for path in shipped("image_processing", "ImageProcessor") if not path.endswith("Pil")]
    paths = [path for path in paths if arguments.only in path and not path.startswith(NEED_MORE_THAN_A_PHOTOGRAPH)]
    script = f"import processors; processors.serve({photo!r}, {arguments.threads}, {arguments.array})"
    with sides[0].start(script) as theirs, sides[1].start(script) as ours:
        servers = {"PyTorch": theirs, "restride": ours, "compiled": ours}
        ratios = {
            "Speed": ("{:.2f}", lambda times: times["PyTorch"] / times["restride"]),
            "Speed compiled": ("{:.2f}", lambda times: times["PyTorch"] / times["compiled"]),
        }
        table = Table(f"{len(paths)} processors on a photograph of 1280 by 960", list(servers), ratios)
        for path in paths:
            times = {}
            for column, server in servers.items():
                print(path, column, file=server.stdin, flush=True)
                times[column] = float(server.stdout.readline())
            table.add(path.rpartition(".")[2], times)
        table.summarise()


def compare_starts(sides, photo, empty_cache):
    print("\n### An install, and a first result\n\n| On | Installed, MB | First run, s | Later runs, s |")
    print("|---|---:|---:|---:|")
    for side, tensors in zip(sides, ("torch", "restride")):
        size, _ = side.run(f"import processors; print(processors.installed_bytes({tensors!r}))")
        side.run(script := FIRST_RESULT.format(photo=photo))  # Python writes its bytecode
        first, *later = (side.run(script, NUMBA_CACHE_DIR=empty_cache)[1] for _ in range(3))
        print(f"| {side.name} | {int(size) / 1e6:.0f} | {first:.2f} | {min(later):.2f} |", flush=True)


def main():
    import skimage.data

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="one that has PyTorch")
    parser.add_argument("--threads", type=int, default=2, help="with 1, the time is the thread's own")
    parser.add_argument("--array", action="store_true", help="give the processors a NumPy array, not Pillow's image")
    parser.add_argument("--only", default="", help="the processors whose module or name holds this text")
    arguments = parser.parse_args()
    sides = [Side("PyTorch", arguments.python), Side("restride", sys.executable)]
    with tempfile.TemporaryDirectory() as folder:
        Image.fromarray(skimage.data.coffee()).resize((1280, 960)).save(photo := f"{folder}/photo.jpg")
        compare_speeds(sides, photo, arguments)
        compare_starts(sides, photo, folder)


if __name__ == "__main__":
    main()
