"""Tables in Markdown."""

from collections.abc import Iterable, Sequence


def markdown_table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Its lines, with no break after the last. A bar in a cell stays text."""
    lines = (
        " | ".join(str(cell).replace("|", "\\|") for cell in cells)
        for cells in (heads, ["---"] * len(heads), *rows)
    )
    return "\n".join(f"| {line} |" for line in lines)
