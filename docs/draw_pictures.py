"""Draw the tutorial's pictures again: `python docs/draw_pictures.py`."""

from pathlib import Path

import restride
from restride.diagnostics.picture import draw
from restride.diagnostics.placement import placement_of

GREY = "#768390"  # an image cannot inherit the page's text colour, and this one reads on white and on black


def pictures() -> dict[str, str]:
    x = restride.arange(12).view(3, 4)
    row = restride.tensor([[10, 20, 30]])
    images = restride.zeros(1, 3, 2, 2).contiguous(memory_format=restride.channels_last)
    drawn = {
        "contiguous": ("x", x),
        "sliced": ("x[1:, 1::2]", x[1:, 1::2]),
        "viewed": ("x.view(4, 3)", x.view(4, 3)),
        "permuted": ("x.permute(1, 0)", x.permute(1, 0)),
        "expanded": ("row.expand(2, 3)", row.expand(2, 3)),
        "repeated": ("row.repeat(2, 1)", row.repeat(2, 1)),
        "channels_last": ("images", images),
    }
    return {f"{name}.svg": draw(placement_of(tensor), title, GREY) + "\n" for name, (title, tensor) in drawn.items()}


if __name__ == "__main__":
    for filename, svg in pictures().items():
        (Path(__file__).parent / "pictures" / filename).write_text(svg, encoding="utf-8")
