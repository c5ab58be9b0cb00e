"""Turns the bytes of a user's file into text, however an editor or a Windows shell saved it."""

import codecs
import json
import math

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


def unicode_decoder(start: bytes) -> codecs.IncrementalDecoder:
    """For text that begins with ASCII, as JSON, PEM and typed commands do.

    Its first bytes tell UTF-8, UTF-16 and UTF-32 apart. What cannot be read is replaced.
    """
    return codecs.getincrementaldecoder(json.detect_encoding(start))("replace")


def decode_unicode(data: bytes) -> str:
    """As `unicode_decoder`. A last character that was cut in half is left out."""
    return unicode_decoder(data).decode(data)


def decode_text(data: bytes) -> str:
    """A whole file in UTF-8, UTF-16, UTF-32 or cp1252. Raises ValueError for any other."""
    from charset_normalizer import from_bytes  # Late, since most commands read no such file.

    # By default it would refuse text that looks odd, or read rare symbols in UTF-8 as cp1252.
    readings = from_bytes(
        data, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    if not readings:
        raise ValueError("it is not text in UTF-8, UTF-16 or Windows-1252")
    return str(max(readings, key=lambda reading: "utf_8" in reading.could_be_from_charset))
