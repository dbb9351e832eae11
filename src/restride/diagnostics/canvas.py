"""The little of SVG that the picture needs. Lengths are in pixels, and all text is monospaced."""

from html import escape

_FONT = "ui-monospace,Menlo,Consolas,'DejaVu Sans Mono',monospace"
_MARGIN = 4


def text_width(text: str, size: int) -> int:
    return round(0.61 * size * len(text))


class Canvas:
    """It grows to hold what is drawn on it."""

    def __init__(self) -> None:
        self.width = self.height = 0
        self._elements: list[str] = []

    def text(self, x: int, y: int, text: str, size: int, anchor: str = "start", fill: str = "currentColor") -> None:
        """Text whose middle lies at the height `y`."""
        reach = {"start": text_width(text, size), "middle": text_width(text, size) // 2, "end": 0}[anchor]
        style = f'font-size="{size}" text-anchor="{anchor}" fill="{fill}"'
        self._add(f'<text x="{x}" y="{y + size // 3 + 1}" {style}>{escape(text)}</text>', x + reach, y + size // 2)

    def box(self, x: int, y: int, width: int, height: int, fill: str | None) -> None:
        """A filled box, or else a dashed outline."""
        paint = f'fill="{fill}"' if fill else 'fill="none" stroke="currentColor" opacity=".55" stroke-dasharray="3 2"'
        frame = f'x="{x + 1}" y="{y + 1}" width="{width - 2}" height="{height - 2}" rx="3"'
        self._add(f"<rect {frame} {paint}/>", x + width, y + height)

    def _add(self, element: str, right: int, bottom: int) -> None:
        self._elements.append(element)
        self.width, self.height = max(self.width, right), max(self.height, bottom)

    def as_svg(self, description: str, ink: str) -> str:
        width, height = self.width + _MARGIN, self.height + _MARGIN
        opening = (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
            f'role="img" aria-label="{escape(description)}" font-family="{_FONT}" '
            f'style="color:{ink};max-width:100%;height:auto">'
        )
        return "\n".join([opening, *self._elements, "</svg>"])
