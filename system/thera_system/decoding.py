"""Turns the bytes of a user's file into text, however an editor or a Windows shell saved it."""

import codecs
import json
from contextlib import suppress

_USUAL = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
_CODE_PAGES = [*(f"cp125{n}" for n in range(8)), "cp874", "cp932", "cp949", "gb18030", "big5"]
_NAME_PAGES = ["cp437", "cp850", "cp852", "cp857", "cp866", "cp932", "cp949", "gb18030", "big5"]
# A short Western list fits other code pages about as well, where Núñez would become Núńez.
_FAVOUR = {"Windows-1252": 1.15}
# chardet takes a short file with one control character, such as Word's line break, for binary.
_CONTROLS_TO_SPACES = bytes.maketrans(bytes(range(1, 32)), b" " * 31)


def unicode_decoder(start: bytes) -> codecs.IncrementalDecoder:
    """For text that begins with ASCII, as JSON, PEM and typed commands do.

    Its first bytes tell UTF-8, UTF-16 and UTF-32 apart. What cannot be read is replaced.
    """
    return codecs.getincrementaldecoder(json.detect_encoding(start))("replace")


def decode_unicode(data: bytes) -> str:
    """Decodes as `unicode_decoder` does. A last character that was cut in half is left out."""
    return unicode_decoder(data).decode(data)


def decode_text(data: bytes) -> str:
    """A whole file in UTF-8, UTF-16, UTF-32 or cp1252. Raises ValueError for any other."""
    import chardet  # It is imported late, since most commands read no such file.

    sample = data.translate(_CONTROLS_TO_SPACES)
    found = chardet.detect(sample, include_encodings=_USUAL, max_bytes=len(data) + 1)
    if found["encoding"]:
        with suppress(UnicodeDecodeError):
            return data.decode(found["encoding"])
    raise ValueError("it is not text in UTF-8, UTF-16 or Windows-1252")


def guess_encoding_of_names(names: bytes) -> str:
    """Which of its console's code pages Windows has used for the names in a zip.

    A name of one or two letters can be too short to tell.
    """
    import chardet

    found = chardet.detect(names, include_encodings=_NAME_PAGES, no_match_encoding="cp437")
    return found["encoding"] or "cp437"


def guess_encoding(data: bytes) -> str:
    """Unicode or any of Windows's code pages, so tell the user which. Raises ValueError."""
    import chardet

    fits = chardet.detect_all(
        data.translate(_CONTROLS_TO_SPACES),
        ignore_threshold=True,
        include_encodings=[*_USUAL, *_CODE_PAGES],
        max_bytes=len(data) + 1,
    )
    best = max(fits, key=lambda fit: fit["confidence"] * _FAVOUR.get(fit["encoding"] or "", 1))
    if not best["encoding"]:
        raise ValueError("it is not text in any usual encoding")
    # Plain ASCII is reported as Windows-1252, which would make a user doubt it.
    return "utf-8" if data.isascii() and best["encoding"] == "Windows-1252" else best["encoding"]
