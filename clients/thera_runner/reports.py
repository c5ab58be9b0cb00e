"""Fits what bots print into a report that a server takes."""

from thera.v1.submission_pb2 import BotOutput

REPORT_BYTES = 240 << 10
"""A little less than the largest message that a server takes by default."""

_TEXT_BYTES = 16 << 10
_FAULT_BYTES = 2 << 10
_TURN_OVERHEAD_BYTES = 4
"""The tag and the length with which a turn is sent."""


class Transcript:
    """What one bot prints and notes in a match, in at most `most_bytes`.

    Past that it keeps the first turns and the last, which has the traceback of a crash.
    """

    def __init__(self, seat: int, most_bytes: int) -> None:
        self.output = BotOutput(seat=seat)
        # The last turn's output and note, the start-up and the fault are kept whatever else is.
        self._room = most_bytes - 2 * _TEXT_BYTES - 4 * _FAULT_BYTES

    def started(self, printed: str) -> None:
        self.output.start_up = self._clipped(printed, _TEXT_BYTES)

    def took_turn(self, version: int, printed: str, note: str | None) -> None:
        if not (printed or note):
            return
        turns = self.output.turns
        if turns:
            self._room -= turns[-1].ByteSize() + _TURN_OVERHEAD_BYTES
            if self._room < 0:
                del turns[-1]
                self.output.cut = True
        turns.add(
            match_version=version,
            printed=self._clipped(printed, _TEXT_BYTES),
            note=self._clipped(note or "", 2 * _FAULT_BYTES),
        )

    def lost(self, sentence: str) -> None:
        self.output.fault = clip(sentence, _FAULT_BYTES)

    def _clipped(self, text: str, most_bytes: int) -> str:
        self.output.cut |= len(text.encode(errors="replace")) > most_bytes
        return clip(text, most_bytes)


def clip(text: str, most_bytes: int) -> str:
    """The start and the end of a text. What UTF-8 cannot hold, as JSON can, is replaced."""
    data, gap = text.encode(errors="replace"), b"\n[...]\n"
    if len(data) > most_bytes:
        half = (most_bytes - len(gap)) // 2
        data = data[:half] + gap + data[-half:]
    return data.decode(errors="ignore")
