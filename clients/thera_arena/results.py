"""The file of results: one record a line, each of which also names its place in the schedule."""

import json
import os
import shutil
import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO, Self

from thera_arena.contest import Contest
from thera_arena.plan import ArenaError, Plan
from thera_client.thoughts import USAGE
from thera_contests.causes import Cause
from thera_contests.shape import Format
from thera_contests.tallies import Fixture, Result
from thera_games.game import GameError
from thera_games.records import Record, RecordLimits, outcome_to_json, read_records
from thera_games.text import as_clause
from thera_system.decoding import decode_unicode

_LIMITS = RecordLimits(max_file_size=sys.maxsize)
_RECORD_START = '{"format":'


def conclude(
    plan: Plan, fixture: Fixture, record: Record, causes: Mapping[int, Cause]
) -> tuple[Result, Record]:
    """The result of a finished match, and its record as the arena writes it."""
    outcome = record.extra.get("outcome") or outcome_to_json(record.replay().outcome)
    forfeits = {seat: cause.description for seat, cause in sorted(causes.items())}
    place = {
        "match": fixture.number,
        "round": fixture.round,
        "entrants": fixture.entrants,
        "forfeits": {str(seat): words for seat, words in forfeits.items()},
        **_terms(plan),
    }
    if plan.format is Format.SWISS:
        place["fide"] = plan.fide
    players = [plan.names[bot] for bot in fixture.entrants]
    extra = {**record.extra, "players": players, "outcome": outcome, "arena": place}
    ranks = tuple(outcome["ranks"]) if outcome else (1,) * plan.rules.seats
    return Result(fixture, ranks, forfeits, _usage(record)), replace(record, extra=extra)


def _usage(record: Record) -> dict[int, dict[str, int]]:
    entries = record.extra.get("usage")
    seats = entries[: record.rules.seats] if isinstance(entries, list) else []
    return {
        seat: {name: counts[name] for name in USAGE if type(counts.get(name)) is int}
        for seat, counts in enumerate(seats)
        if isinstance(counts, dict)
    }


def _terms(plan: Plan) -> dict[str, Any]:
    return {
        "bots": list(plan.bots),
        "gauntlet": plan.gauntlet,
        "seed": plan.seed,
        "think": plan.think,
        "clock": plan.clock,
        # A round robin's format is null, as it is in the files that users have stored.
        "format": None if plan.format is Format.ROUND_ROBIN else plan.format,
        "rounds": plan.rounds,
        "matches_per_pair": plan.matches_per_pair,
        "sandbox_memory": plan.sandbox_memory,
    }


class ResultsFile:
    """Nothing in the file changes until the first new result is written."""

    def __init__(self, path: Path, *, resume: bool = False, overwrite: bool = False) -> None:
        self.path = path
        self.cut = False
        """Whether the file that is resumed ends in part of a record, which is dropped."""
        self._records: list[Record] = []
        self._replacement: bytes | None = None
        self._created = not path.exists()
        self._file = self._open()
        try:
            if path.is_file() and path.stat().st_size:
                if resume:
                    self._read(path.read_bytes())
                elif overwrite:
                    self._replacement = b""
                else:
                    raise ArenaError(
                        f"The file {path} exists: add --resume to go on from it, "
                        "or --overwrite to lose it."
                    )
        except BaseException:
            self._file.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._created and not self._file.tell():
            self.path.unlink(missing_ok=True)
        self._file.close()

    @property
    def seed(self) -> int | None:
        """That of the run in the file, if there is one."""
        seed = self._records[0].extra["arena"].get("seed") if self._records else None
        return seed if isinstance(seed, int) else None

    @property
    def fide(self) -> bool:
        """Whether the run in the file, or else a new one, has FIDE's rules for a Swiss."""
        return not self._records or self._records[0].extra["arena"].get("fide") is True

    def resume(self, plan: Plan, contest: Contest) -> None:
        """Give the contest the file's results. Refuses those of any other plan."""
        for position, record in enumerate(self._records, 1):
            self._check_terms(record, plan)
            try:
                contest.resume(*_result_of(record), _usage(record))
            except GameError as error:
                raise self._unreadable(position, error) from None
        self._records = []

    def write(self, record: Record) -> None:
        if self._replacement is not None:
            self._replace(self._replacement)
            self._replacement = None
        line = memoryview(_line(record))
        try:
            while line:
                line = line[self._file.write(line) :]
        except OSError as error:
            raise ArenaError(f"The file {self.path} cannot be written: {error.strerror}.") from None

    def _open(self) -> BinaryIO:
        file = self.path.open("ab", buffering=0)
        if sys.platform != "win32" and self.path.is_file():
            import fcntl

            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                file.close()
                raise ArenaError(f"Another arena is writing to {self.path}.") from None
            except OSError:
                pass  # some network file systems have no locks
        return file

    def _read(self, data: bytes) -> None:
        items = list(read_records(data, _LIMITS))
        if items and isinstance(items[-1], GameError) and _ends_in_mid_record(data):
            items.pop()
            self.cut = True
        for position, item in enumerate(items, 1):
            if isinstance(item, GameError):
                raise self._unreadable(position, item)
            if not isinstance(item.extra.get("arena"), dict):
                raise self._unreadable(position, GameError("The arena did not write it."))
            self._records.append(item)
        # New lines cannot be added to half a line, or to UTF-16.
        if (clean := b"".join(map(_line, self._records))) != data:
            self._replacement = clean

    def _replace(self, content: bytes) -> None:
        target = self.path.resolve()
        draft = target.with_name(f".{target.name}.{os.getpid()}")
        try:
            with draft.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            shutil.copymode(target, draft)
            self._file.close()
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
        self._file = self._open()

    def _check_terms(self, record: Record, plan: Plan) -> None:
        written, wanted = (
            {"game": rules.game, "seats": rules.seats, **dict(rules.options), **terms}
            for rules, terms in (
                (record.rules, record.extra["arena"]),
                (plan.rules, _terms(plan)),
            )
        )
        for name, value in wanted.items():
            if written.get(name) != value:
                raise ArenaError(
                    f"The file {self.path} is from another tournament, with {name} "
                    f"{json.dumps(written.get(name))[:200]} and not {json.dumps(value)}."
                )

    def _unreadable(self, position: int, why: GameError) -> ArenaError:
        return ArenaError(
            f"The file {self.path} cannot be resumed because of record {position}: {as_clause(why)}"
        )


def _line(record: Record) -> bytes:
    return record.to_json().encode() + b"\n"


def _ends_in_mid_record(data: bytes) -> bool:
    text = decode_unicode(data)
    last = text.rstrip().rpartition("\n")[2].lstrip("\ufeff")
    if last.endswith("\0"):  # what a power cut leaves of an unfinished write
        last = last.rstrip("\0")[: len(_RECORD_START)]
    if not _RECORD_START.startswith(last[: len(_RECORD_START)]):
        return False
    try:
        json.loads(last)
    except (ValueError, RecursionError):
        # A whole line that a hand has spoiled is for that hand to mend.
        return not (text.endswith("\n") and last.count("{") == last.count("}") > 0)
    return False


def _result_of(record: Record) -> tuple[int, list[int], tuple[int, ...], dict[int, str]]:
    """The match's number, the bot in each seat, the ranks and the forfeits."""
    match record.extra["arena"]:
        case {"match": int(number), "entrants": list(entrants), "forfeits": dict(faults)} if all(
            type(bot) is int for bot in entrants
        ):
            seats = range(record.rules.seats)
        case _:
            raise GameError('Its "arena" field is damaged.')
    forfeits = {seat: str(faults[str(seat)]) for seat in seats if str(seat) in faults}
    if (outcome := record.replay().outcome) is None and len(forfeits) < len(seats):
        raise GameError("Its match is not over.")
    return number, entrants, outcome.ranks if outcome else (1,) * len(seats), forfeits
