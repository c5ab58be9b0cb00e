"""Text that people type, and how to say it back to them safely."""

from collections.abc import Iterable
from unicodedata import normalize

_QUOTED_LENGTH = 40
_LOOKALIKES = str.maketrans(
    dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-") | dict.fromkeys("\u200b\ufeff", "")
)


def tidy(text: str) -> str:
    """In lower case, with single spaces, and without what word processors slip in."""
    if not text.isascii():
        text = normalize("NFKC", text).translate(_LOOKALIKES)
    return " ".join(text.lower().split())


def squeeze(text: str) -> str:
    """As `tidy`, with no spaces at all."""
    return tidy(text).replace(" ", "")


def quote(value: object) -> str:
    """A short piece of a stranger's input, in printable ASCII, for an error message."""
    match value:
        case str():
            piece = ascii(value[:_QUOTED_LENGTH])[1:-1]
            cut = max(len(value), len(piece)) > _QUOTED_LENGTH
            return f"'{piece[:_QUOTED_LENGTH]}{'...' if cut else ''}'"
        case None:
            return "null"
        case int() if value.bit_length() > 64:
            return "a huge number"
        case int() | float():
            return str(value).lower()
        case list():
            return "a list"
        case dict():
            return "an object"
    return f"a {type(value).__name__}"


def listed(words: Iterable[str], conjunction: str = "and") -> str:
    """The words as a list in a sentence: "2, 3 and 4"."""
    words = list(words)
    return f" {conjunction} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def with_stop(text: str) -> str:
    """The text with one final stop, for a message that ends in another program's words."""
    text = text.rstrip(" :\r\n")
    return text if text.endswith((".", "?", "!")) else f"{text}."


def as_sentence(message: str) -> str:
    """Makes a sentence of a library's message, which may be a fragment.

    One that opens with a square, such as b2, keeps its small letter.
    """
    if message.partition(" ")[0].isalpha():
        message = message[0].upper() + message[1:]
    return with_stop(message)


def as_clause(error: Exception) -> str:
    """A `GameError`'s sentence with a small first letter, to end another sentence after a colon."""
    message = str(error)
    return message[:1].lower() + message[1:]


def counted(number: int, one: str, many: str) -> str:
    return f"{number} {one if number == 1 else many}"


def ordinal(seat: int) -> str:
    """A seat as people name it. The protocol and records count seats from 0."""
    return f"{seat + 1}{('st', 'nd', 'rd')[seat] if seat < 3 else 'th'}"
