"""Making a stranger's text safe to show in a terminal."""

import sys
from collections.abc import Iterable, Sequence


def printable(text: str) -> str:
    """The text on one line, with nothing in it that a terminal would obey."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else " " if c.isspace() else "?" for c in text)


def tell(sentence: str) -> None:
    """Prints on standard error, which is for people, and apart from a command's results."""
    print(printable(sentence), file=sys.stderr, flush=True)


def table_lines(rows: Iterable[Iterable[object]], alignments: Sequence[str] = ()) -> list[str]:
    """The rows in columns, each aligned "left", which is the default, or "right"."""
    from tabulate import tabulate  # It is imported late, since most commands print no table.

    cells = [[printable(str(cell)) for cell in row] for row in rows]
    return tabulate(
        cells, (), "plain", colalign=alignments, disable_numparse=True, preserve_whitespace=True
    ).splitlines()
