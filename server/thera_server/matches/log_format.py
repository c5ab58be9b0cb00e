"""The bytes of a match's log. Numbers are big-endian.

    log    = layout (1 byte), the set-up's size (4), the set-up, events
    event  = word (4), a player's name, stamp (10)                       in layout 1
           = word (4), a player's name, size (4), facts, stamp (10)      in layout 2
    word   = kind (4 bits), seat (4 bits), value (24 bits)
    facts  = to move (1), check (4), excused ms (4), the notation's size (2), notation, seal
    stamp  = wall time in ms (6), playing time in ms modulo 2**32 (4)

Built-in games have layout 1, and added games layout 2, which can be read without the game. There,
each event from the start on has facts, but for an abort. The last of a finished match has the seal.

The value is an action's id, an abort's reason, a resignation's place in `RESIGNATION_CAUSES`, the
version that a taking back returns to, or the size of the name, which only a join has.
A creation has an abort's reason too, if the game failed to start.
Kinds and reasons have the protocol's numbers. Redis adds the stamp as it appends the event.
"""

import struct
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from thera.v1.match_pb2 import EVENT_KIND_JOINED, EVENT_KIND_TAKEN_BACK
from thera_contests.causes import Cause
from thera_server.matches.setup import Setup

_HEAD, _WORD, _STAMP, _FACTS = map(struct.Struct, (">BI", ">I", ">HII", ">BIIH"))
STAMP_SIZE = _STAMP.size

BARE, WITH_FACTS = 1, 2
NO_SEAT = 15
PLAYING_TIME_WRAPS = 1 << 32
RESIGNATION_CAUSES = (Cause.RESIGNED, Cause.CRASHED, Cause.ILLEGAL, Cause.SLOW)


class Facts(NamedTuple):
    """What an added game's code made of an event."""

    to_move: int | None
    check: int
    """The `position_check` of the position that it led to."""
    notation: str = ""
    excused_ms: int = 0
    """How long the seat to move had waited for the game's code since the event before."""
    seal: bytes = b""
    """See `added/seals.py`."""

    def pack(self) -> bytes:
        notation, seat = self.notation.encode(), NO_SEAT if self.to_move is None else self.to_move
        return _FACTS.pack(seat, self.check, self.excused_ms, len(notation)) + notation + self.seal

    @classmethod
    def unpack(cls, data: bytes) -> "Facts":
        seat, check, excused_ms, size = _FACTS.unpack_from(data)
        notation, seal = data[_FACTS.size : _FACTS.size + size], data[_FACTS.size + size :]
        return cls(None if seat == NO_SEAT else seat, check, notation.decode(), excused_ms, seal)


class Event(NamedTuple):
    kind: int
    seat: int = NO_SEAT
    value: int = 0
    player: str = ""
    facts: Facts | None = None
    typed: str | None = None
    """In place of the value, a notation that an added game has yet to read. It is never stored."""

    def pack(self, layout: int) -> bytes:
        if self.player:
            name = self.player.encode()
            packed = _WORD.pack(self.kind << 28 | self.seat << 24 | len(name)) + name
        else:
            packed = _WORD.pack(self.kind << 28 | self.seat << 24 | self.value)
        if layout == BARE:
            return packed
        facts = self.facts.pack() if self.facts else b""
        return packed + _WORD.pack(len(facts)) + facts


class Stamp(NamedTuple):
    wall_ms: int
    playing_ms: int

    def pack(self) -> bytes:
        return _STAMP.pack(*divmod(self.wall_ms, 1 << 32), self.playing_ms)

    @classmethod
    def unpack(cls, data: bytes, at: int = 0) -> "Stamp":
        high, low, playing = _STAMP.unpack_from(data, at)
        return cls(high << 32 | low, playing)


class Entry(NamedTuple):
    version: int
    event: Event
    wall_ms: int


def layout_of(setup: Setup) -> int:
    return WITH_FACTS if setup.rule_set.added else BARE


def header(setup: Setup) -> bytes:
    packed = setup.pack()
    return _HEAD.pack(layout_of(setup), len(packed)) + packed


def split(log: bytes) -> tuple[int, bytes, int]:
    """The layout, the packed set-up, and where the events start."""
    layout, size = _HEAD.unpack_from(log)
    if layout not in (BARE, WITH_FACTS):
        raise ValueError(f"a log has layout {layout}, which this Thera does not know")
    return layout, log[_HEAD.size : _HEAD.size + size], _HEAD.size + size


def read_events(layout: int, data: bytes, at: int = 0) -> Iterator[tuple[Event, Stamp, bytes]]:
    """Each event from an offset on, with its stamp and its bytes."""
    while at < len(data):
        event, stamp_at = _read_event(layout, data, at)
        end = stamp_at + _STAMP.size
        yield event, Stamp.unpack(data, stamp_at), data[at:end]
        at = end


def read_timeline(log: bytes) -> Iterator[tuple[Event, int]]:
    """Each event of a whole log, with its wall time."""
    layout, _, at = split(log)
    while at < len(log):
        event, at = _read_event(layout, log, at)
        yield event, int.from_bytes(log[at : at + 6])
        at += _STAMP.size


def read_line_of_play(log: bytes) -> list[Entry]:
    """The events that lead straight to the log's last position, without what was taken back."""
    line: list[Entry] = []
    for version, (event, wall_ms) in enumerate(read_timeline(log), 1):
        if event.kind == EVENT_KIND_TAKEN_BACK:
            line = [entry for entry in line if entry.version <= event.value]
        else:
            line.append(Entry(version, event, wall_ms))
    return line


def _read_event(layout: int, data: bytes, at: int) -> tuple[Event, int]:
    """The event at an offset, and the offset of its stamp."""
    event, at = _event_of(data[at : at + _WORD.size]), at + _WORD.size
    if event.kind == EVENT_KIND_JOINED:
        end = at + event.value
        event, at = Event(event.kind, event.seat, 0, data[at:end].decode()), end
    if layout == BARE:
        return event, at
    (size,), at = _WORD.unpack_from(data, at), at + _WORD.size
    return Event(*event[:4], Facts.unpack(data[at : at + size])) if size else event, at + size


@lru_cache(maxsize=1 << 15)
def _event_of(packed_word: bytes) -> Event:
    (word,) = _WORD.unpack(packed_word)
    return Event(word >> 28, word >> 24 & 15, word & 0xFFFFFF)
