"""Lines text up in columns."""

from collections.abc import Sequence

from rich.cells import cell_len


def aligned(rows: Sequence[Sequence[str]], sides: str) -> list[str]:
    """`sides` has `<` or `>` for each column."""
    widths = column_widths(rows)
    return ["  ".join(map(_padded, row, sides, widths)).rstrip() for row in rows]


def column_widths(rows: Sequence[Sequence[str]]) -> list[int]:
    """In a terminal's cells, of which a Chinese character takes two and an accent none."""
    return [max(map(cell_len, column)) for column in zip(*rows, strict=True)]


def _padded(text: str, side: str, width: int) -> str:
    gap = " " * (width - cell_len(text))
    return text + gap if side == "<" else gap + text
