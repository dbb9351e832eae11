"""Libraries on restride, against themselves on PyTorch. Run it with `make test-libraries`."""

import collections
import importlib.util
import os
import pickle
import subprocess
import sys
import sysconfig
from pathlib import Path

import numpy as np
import pytest
from libraries import calls
from libraries.running import Values, run

import restride

assert importlib.util.find_spec("torch") is None, "this environment must have no PyTorch"
restride.stand_in_for_torch()

ROOT = Path(__file__).parents[2]
CALLS = [*calls.TORCHVISION, *calls.TORCHAUDIO, *calls.TRANSFORMERS, *calls.DIFFUSERS, *calls.FEATURE_EXTRACTORS]
IDENTICAL, CLOSE, A_LEVEL_APART = GRADES = "identical", "within rounding", "with a few pixels one level apart"


class PyTorch:
    """Another process, which finds the libraries where this one does."""

    def __init__(self):
        paths = os.pathsep.join([sysconfig.get_path("purelib"), str(ROOT / "tests")])
        command = [os.environ["TORCH_PYTHON"], "-c", "from libraries.running import serve; serve()"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen(command, env=os.environ | {"PYTHONPATH": paths}, **pipes)

    def start(self, call):
        self.process.stdin.write(f"{call}\n".encode())
        self.process.stdin.flush()

    def result(self):
        answer = pickle.load(self.process.stdout)
        assert not isinstance(answer, str), f"on PyTorch: {answer}"
        return answer


@pytest.fixture(scope="module")
def pytorch():
    with (other := PyTorch()).process:
        yield other


@pytest.fixture(scope="module")
def tally(request):
    yield (counts := collections.defaultdict(collections.Counter))
    with request.config.pluginmanager.get_plugin("capturemanager").global_and_fixture_disabled():
        for group, grades in counts.items():
            print(f"\n{grades.total()} {group}:", ", ".join(f"{count} {grade}" for grade, count in grades.items()))


def grade_of_values(ours, theirs, are_pixels):
    """A float that is rounded to a byte may fall either way, if its last bits differ."""
    assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
    is_inexact = theirs.dtype.kind in "fc"
    differs = (ours != theirs) & ~(np.isnan(ours) & np.isnan(theirs)) if is_inexact else ours != theirs
    if not differs.any():
        return IDENTICAL
    errors = np.abs(ours[differs].astype(np.result_type(theirs, np.float64)) - theirs[differs])
    peak = np.abs(theirs[np.isfinite(theirs)]).max()
    if is_inexact and errors.max() <= 1e-4 * peak:
        return CLOSE
    assert theirs.dtype == np.uint8 or (is_inexact and are_pixels), f"off by {errors.max()} among values up to {peak}"
    assert errors.max() <= (peak / 100 if is_inexact else 1)
    assert (errors > 1e-4 * peak).sum() <= theirs.size / 1000
    return A_LEVEL_APART


def grade(ours, theirs, are_pixels):
    """How well two results agree. It fails if they do not."""
    assert type(ours) is type(theirs)
    if isinstance(theirs, Values):
        assert ours.kind == theirs.kind
        return grade_of_values(ours.array, theirs.array, are_pixels)
    if isinstance(theirs, dict):
        return grade([*ours, *ours.values()], [*theirs, *theirs.values()], are_pixels)
    if isinstance(theirs, list):
        grades = [grade(*pair, are_pixels) for pair in zip(ours, theirs, strict=True)]
        return max(grades, key=GRADES.index, default=IDENTICAL)
    assert ours == theirs
    return IDENTICAL


def both_ways(pytorch, call):
    pytorch.start(call)
    try:
        ours = run(call)
    finally:
        theirs = pytorch.result()
    return ours, theirs


def with_quick(cases, is_quick):
    return [pytest.param(case, marks=[pytest.mark.quick] * is_quick(at, case)) for at, case in enumerate(cases)]


@pytest.mark.parametrize("call", [*with_quick(CALLS, lambda at, _: at % 3 == 0), *calls.IN_EXTENSIONS])
def test_a_call_agrees(pytorch, tally, call):
    tally["calls"][grade(*both_ways(pytorch, call), are_pixels=False)] += 1


@pytest.mark.parametrize("call", calls.MAGNIFYING)
def test_a_call_that_magnifies_rounding_agrees_on_average(pytorch, tally, call):
    (ours, our_draw), (theirs, their_draw) = both_ways(pytorch, call)
    assert our_draw == their_draw
    assert np.abs(ours.array.astype(complex) - theirs.array).mean() < np.abs(theirs.array).mean() / 1000
    tally["calls"]["close only on average"] += 1


@pytest.mark.parametrize("call", calls.REFUSED)
def test_a_call_fails_clearly(pytorch, tally, call):
    pytorch.start(call)
    pytorch.result()
    with pytest.raises(RuntimeError, match=r"restride stands in for PyTorch|Requires alignment extension"):
        run(call)
    tally["calls"]["refused"] += 1


@pytest.mark.parametrize(
    "call", with_quick(calls.IMAGE_PROCESSORS, lambda _, call: call.split("'")[1].startswith(calls.WELL_KNOWN))
)
def test_an_image_processor_agrees(pytorch, tally, call):
    kind = "Pillow" if "ImageProcessorPil" in call else "tensors"
    tally[f"image processors on {kind}"][grade(*both_ways(pytorch, call), are_pixels=True)] += 1


@pytest.mark.quick
def test_the_tables_are_full():
    assert len(CALLS) >= 200
    assert len(calls.IMAGE_PROCESSORS) >= 200
    assert len(calls.REFUSED + calls.MAGNIFYING) <= len(CALLS) / 20


@pytest.mark.quick
def test_a_model_says_that_layers_are_out_of_scope():
    with pytest.raises(NotImplementedError, match="layers are out of scope"):
        run("transformers.BertModel(transformers.BertConfig())")


def example(name, *arguments):
    command = [sys.executable, ROOT / "examples" / name, *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()


def test_the_example_labels_a_photograph_as_pytorch_does(pytorch, tmp_path):
    (tmp_path / "onnx").mkdir()
    pytorch.start(f"export_classifier('microsoft/resnet-50', {str(tmp_path)!r})")
    best, _ = pytorch.result()
    assert "espresso" in best
    assert example("label_photo.py", tmp_path, tmp_path / "photo.png")[0] == best


def test_the_example_finds_the_nearest_sentence(tmp_path):
    sentences = ["Interest rates rose again.", "A kitten naps on the sofa.", "The train leaves at noon."]
    (path := tmp_path / "sentences.txt").write_text("\n".join(sentences))
    assert example("nearest_sentences.py", "Where does the cat sleep?", path)[0].endswith(sentences[1])
