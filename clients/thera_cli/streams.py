"""What the standard streams do with a character that their encoding lacks."""

import codecs
import io
import sys

_HANDLER = "thera-substitute"
_SUBSTITUTES = dict(zip("♔♕♖♗♘♙♚♛♜♝♞♟─│•↺↻", "KQRBNPkqrbnp-|*<>", strict=True))
"""Added games label their cells with these. Each substitute keeps the board's columns in line."""


def tolerate_any_text() -> None:
    codecs.register_error(_HANDLER, _substitute)
    for stream, handler in ((sys.stdin, "replace"), (sys.stdout, _HANDLER)):
        if isinstance(stream, io.TextIOWrapper) and stream.errors == "strict":
            stream.reconfigure(errors=handler)


def _substitute(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    lacking = error.object[error.start : error.end]
    return "".join(_SUBSTITUTES.get(each, "?") for each in lacking), error.end
