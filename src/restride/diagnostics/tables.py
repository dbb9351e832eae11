"""Rows of text as a table, for a terminal or a notebook."""

from collections.abc import Container, Sequence
from html import escape

Rows = Sequence[Sequence[str]]
_CELL_STYLE = "text-align:left;padding:1px 16px 1px 0;border:0"


def counted(number: float, noun: str) -> str:
    return f"{round(number, 3):,} {noun}{'' if number == 1 else 's'}"


def as_text(rows: Rows, right_aligned: Container[int] = ()) -> str:
    """A row with fewer cells than the first lets its last cell run across the remaining columns."""
    count = len(rows[0])
    widths = [max(len(row[column]) for row in rows if len(row) == count) for column in range(count)]
    widths[0] = max(len(row[0]) for row in rows)

    def padded(column: int, cell: str) -> str:
        return cell.rjust(widths[column]) if column in right_aligned else cell.ljust(widths[column])

    return "\n".join("  ".join(map(padded, range(count), row)).rstrip() for row in rows)


def as_html(rows: Rows) -> str:
    """The same table, with the first cell of each row as its heading."""

    def line(heading: str, *cells: str) -> str:
        span = len(rows[0]) - len(cells)
        data = "".join(f'<td colspan="{span}" style="{_CELL_STYLE}">{escape(cell)}</td>' for cell in cells)
        return f'<tr style="background:none"><th style="{_CELL_STYLE}">{escape(heading)}</th>{data}</tr>'

    body = "".join(line(*row) for row in rows)
    return f'<table style="font:13px monospace;color:inherit;border-collapse:collapse;margin:0">{body}</table>'
