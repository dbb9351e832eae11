"""`examples/augment_image.py`, against the same code on PyTorch."""

import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from skimage import data

EXAMPLE = Path(__file__).parents[2] / "examples/augment_image.py"


@pytest.fixture
def run(tmp_path, monkeypatch):
    def call(*arguments):
        monkeypatch.setattr(sys, "argv", [str(EXAMPLE), *arguments])
        runpy.run_path(str(EXAMPLE), run_name="__main__")

    monkeypatch.syspath_prepend(EXAMPLE.parent)
    monkeypatch.chdir(tmp_path)
    Image.fromarray(data.coffee()).save("coffee.png")
    return call


@pytest.mark.parametrize("size", [160, 300])
def test_a_seed_gives_pytorchs_views(run, size):
    run("coffee.png", "views.png", "--count", "3", "--size", str(size), "--seed", "5")
    ported = EXAMPLE.read_text().replace("import restride as", "import torch as").replace("restride.nn", "torch.nn")
    exec(ported.replace("@rs.compile", ""), namespace := {"__name__": "ported"})
    torch.manual_seed(5)
    differences = abs(
        np.asarray(Image.open("views.png"), int) - namespace["views_of"](torch.tensor(data.coffee()), 3, size).numpy()
    )
    assert (differences.shape, differences.max() <= 1, differences.mean() < 0.01) == ((size, 3 * size, 3), True, True)


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["coffee.png", "coffee.png"], "File exists"),
        (["tea.png", "views.png"], "No such file"),
        (["coffee.png", "views.png", "--size", "0"], "--size 0"),
    ],
)
def test_refusals_write_nothing(run, capsys, arguments, reason):
    with pytest.raises(SystemExit):
        run(*arguments)
    assert reason in capsys.readouterr().err
    assert [path.name for path in Path().iterdir()] == ["coffee.png"]
    assert np.array_equal(Image.open("coffee.png"), data.coffee())
