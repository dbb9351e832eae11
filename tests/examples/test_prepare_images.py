"""`examples/prepare_images.py`, against Pillow and NumPy."""

import runpy
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image
from processes import run
from skimage import data

EXAMPLE = str(Path(__file__).parents[2] / "examples/prepare_images.py")
MEAN, STD = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    """For each file, what it shows: a wide photograph, a grey one, and a tall one that is stored on its side."""
    folder, turned = tmp_path_factory.mktemp("photos"), Image.Exif()
    turned[ExifTags.Base.Orientation] = 6
    Image.fromarray(data.coffee()).save(folder / "wide.png")
    Image.fromarray(data.camera()).save(folder / "grey.png")
    Image.fromarray(data.chelsea()).save(folder / "tall.png", exif=turned)
    shown = data.coffee(), np.dstack([data.camera()] * 3), np.rot90(data.chelsea(), -1)
    return {str(folder / f"{name}.png"): pixels for name, pixels in zip(["wide", "grey", "tall"], shown)}


@pytest.fixture
def prepare(tmp_path, monkeypatch):
    def call(*arguments):
        monkeypatch.setattr(sys, "argv", [EXAMPLE, str(tmp_path / "batch.npy"), *arguments])
        runpy.run_path(EXAMPLE, run_name="__main__")
        return np.load(tmp_path / "batch.npy")

    return call


def test_crop(prepare, photos):
    batch = prepare(*photos)
    assert (batch.shape, batch.dtype) == ((3, 3, 224, 224), np.float32)
    corners = [((384, 256), (80, 16)), ((256, 256), (16, 16)), ((256, 384), (16, 80))]
    for ours, pixels, (size, (left, top)) in zip(batch, photos.values(), corners):
        expected = (
            Image.fromarray(pixels).resize(size, Image.Resampling.BICUBIC).crop((left, top, left + 224, top + 224))
        )
        levels = np.abs((ours.transpose(1, 2, 0) * STD + MEAN) * 255 - np.array(expected))
        assert levels.max() < 2.001
        assert levels.mean() < 0.05


def bilinear(pixels, size):
    for axis, new in enumerate(size):
        old = pixels.shape[axis]
        places = (np.arange(new) + 0.5) * old / new - 0.5
        pixels = np.apply_along_axis(lambda line, at: np.interp(at, np.arange(len(line)), line), axis, pixels, places)
    return pixels


def test_letterbox(prepare, photos):
    batch = prepare(*photos, "--style", "letterbox", "--size", "320")
    for ours, pixels, (height, width) in zip(batch, photos.values(), [(213, 320), (320, 320), (320, 213)], strict=True):
        expected, top, left = np.full((320, 320, 3), 114.0), (320 - height) // 2, (320 - width) // 2
        expected[top : top + height, left : left + width] = bilinear(pixels, (height, width))
        assert np.abs(ours.transpose(1, 2, 0) * 255 - expected).max() < 1.02  # half a level in each pass


@pytest.mark.parametrize(
    ("name", "pixel", "grey"),
    [
        ("a.png", np.uint16(32768), 128),
        ("a.pgm", np.uint16(32768), 128),
        ("a.tiff", np.array(32768, ">u2"), 128),
        ("a.tiff", np.float32(0.2), 51),
        ("a.png", np.uint8([0, 0, 0, 51]), 204),
        ("a.png", np.uint8([0, 0]), 255),
    ],
)
def test_deep_and_transparent_pixels_look_as_in_a_viewer(prepare, tmp_path, name, pixel, grey):
    Image.fromarray(np.full((4, 4, *pixel.shape), pixel, pixel.dtype)).save(tmp_path / name)
    np.testing.assert_allclose(prepare(str(tmp_path / name), "--style", "letterbox", "--size", "4") * 255, grey, 1e-6)


def test_greys_without_a_known_white_are_refused(prepare, tmp_path, capsys):
    Image.fromarray(np.full((4, 4), 300, np.float32)).save(tmp_path / "a.tiff")
    with pytest.raises(SystemExit, match="2"):
        prepare(str(tmp_path / "a.tiff"))
    assert "from 0 to 1, got 300" in capsys.readouterr().err


def test_mistakes_write_nothing(prepare, photos, tmp_path):
    for arguments in ["missing.jpg"], [__file__], [*photos, "--size", "0"]:
        with pytest.raises(SystemExit, match="2"):
            prepare(*arguments)
        assert not list(tmp_path.iterdir())
    (tmp_path / "batch.npy").write_text("precious")
    with pytest.raises(SystemExit, match="2"):
        prepare(*photos)
    assert (tmp_path / "batch.npy").read_text() == "precious"


def test_it_needs_neither_pytorch_nor_opencv(photos, tmp_path):
    script = f"""
        import runpy, sys
        sys.modules["torch"] = sys.modules["cv2"] = None
        sys.argv[1:] = {[str(tmp_path / "batch.npy"), *photos]!r}
        runpy.run_path({EXAMPLE!r}, run_name="__main__")
    """
    assert run(script).endswith("shape (3, 3, 224, 224), float32")


def test_the_quickstart_reads_a_photo_likewise_and_runs_alone_in_one_pass(photos, tmp_path, monkeypatch, capsys):
    script = shutil.copy(Path(EXAMPLE).with_name("quickstart.py"), tmp_path)
    monkeypatch.setattr(sys, "argv", ["quickstart.py", [*photos][-1]])
    read_photo = runpy.run_path(script, run_name="__main__")["read_photo"]
    Image.fromarray(np.array([[0, 32768, 65535]], np.uint16)).save(tmp_path / "deep.png")
    assert read_photo(tmp_path / "deep.png")[0, :, 0].tolist() == [0, 128, 255]
    printed = capsys.readouterr().out
    assert str([*photos.values()][-1].shape) in printed
    assert "it is one pass over memory" in printed
