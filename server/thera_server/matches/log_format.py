"""The bytes of a match's log, in format 1. Numbers are big-endian.

    log    = format (1 byte), the set-up's size (4), the set-up, events
    event  = word (4), a player's name, stamp (10)
    word   = kind (4 bits), seat (4 bits), value (24 bits)
    stamp  = wall time in ms (6), playing time in ms modulo 2**32 (4)

The value is an action's id, an abort's reason, or the size of the name, which only a join has.
A creation has an abort's reason too, if the game failed to start.
Kinds and reasons have the protocol's numbers. Redis adds the stamp as it appends the event.
"""

import struct
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from thera.v1.match_pb2 import EVENT_KIND_JOINED
from thera_server.matches.setup import Setup
from thera_server.store.keys import FORMAT

_HEAD, _WORD, _STAMP = map(struct.Struct, (">BI", ">I", ">HII"))

NO_SEAT = 15
PLAYING_TIME_WRAPS = 1 << 32


class Event(NamedTuple):
    kind: int
    seat: int = NO_SEAT
    value: int = 0
    player: str = ""

    def pack(self) -> bytes:
        if self.player:
            name = self.player.encode()
            return _WORD.pack(self.kind << 28 | self.seat << 24 | len(name)) + name
        return _WORD.pack(self.kind << 28 | self.seat << 24 | self.value)


class Stamp(NamedTuple):
    wall_ms: int
    playing_ms: int

    @classmethod
    def unpack(cls, data: bytes, at: int = 0) -> "Stamp":
        high, low, playing = _STAMP.unpack_from(data, at)
        return cls(high << 32 | low, playing)


def header(packed_setup: bytes) -> bytes:
    return _HEAD.pack(FORMAT, len(packed_setup)) + packed_setup


def read_header(log: bytes) -> tuple[Setup, int]:
    """The set-up, and where the events start."""
    version, size = _HEAD.unpack_from(log)
    if version != FORMAT:
        raise ValueError(f"a log has format {version}, and this Thera reads format {FORMAT}")
    return Setup.unpack(log[_HEAD.size : _HEAD.size + size]), _HEAD.size + size


def read_events(data: bytes, at: int = 0) -> Iterator[tuple[Event, Stamp, bytes]]:
    """Each event from an offset on, with its stamp and its bytes."""
    while at < len(data):
        event, stamp_at = _read_event(data, at)
        end = stamp_at + _STAMP.size
        yield event, Stamp.unpack(data, stamp_at), data[at:end]
        at = end


def read_timeline(log: bytes) -> Iterator[tuple[Event, int]]:
    """Each event of a whole log, with its wall time."""
    at = _HEAD.size + _HEAD.unpack_from(log)[1]
    while at < len(log):
        event, at = _read_event(log, at)
        yield event, int.from_bytes(log[at : at + 6])
        at += _STAMP.size


def _read_event(data: bytes, at: int) -> tuple[Event, int]:
    """With where its stamp starts."""
    event, at = _event_of(data[at : at + _WORD.size]), at + _WORD.size
    if event.kind != EVENT_KIND_JOINED:
        return event, at
    return Event(event.kind, event.seat, 0, data[at : at + event.value].decode()), at + event.value


@lru_cache(maxsize=1 << 15)
def _event_of(packed_word: bytes) -> Event:
    (word,) = _WORD.unpack(packed_word)
    return Event(word >> 28, word >> 24 & 15, word & 0xFFFFFF)
