"""Gives a match of format 1 the facts and the seal that its log lacks, by replaying it once."""

import asyncio
import json
import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from thera.v1 import game_pb2
from thera.v1 import match_pb2 as pb
from thera_games import wire
from thera_games.game import GameError, Rules
from thera_games.parts import BUILT_IN
from thera_server.games.catalogue import Catalogue
from thera_server.games.messages import WITHDRAWALS
from thera_server.games.process import GameProcess, Role
from thera_server.games.rule_sets import RuleSet, ladder_name
from thera_server.matches.added.rules import AddedPosition, origin_of
from thera_server.matches.added.seals import pack_seal
from thera_server.matches.log_format import (
    NO_SEAT,
    WITH_FACTS,
    Event,
    Facts,
    Stamp,
    header,
    read_events,
    split,
)
from thera_server.matches.ratings import teams_of
from thera_server.matches.setup import Setup, stored_fields
from thera_server.matches.state import ABORTED, ACTED, FINISHED, MatchState
from thera_server.store.match_logs import pack_log, unpack_log
from thera_server.tournaments.setup import TournamentSetup, stored_message

_OTHER_ORDER = Role(keep_seconds=5, hash_seed=1)
_TURNS = (ACTED, pb.EVENT_KIND_TIMED_OUT)


class _Replayed(NamedTuple):
    """One position, as the job `recall` gives it."""

    action_id: int
    notation: bytes
    to_move: int | None
    check: int
    outcome: bytes


@dataclass(frozen=True)
class Known:
    """What was stored about a match, apart from its log. It stands, whatever the replay gives."""

    outcome: game_pb2.Outcome | None = None
    abort_reason: int = 0
    under_way: bool | None = None
    """None if that is not known."""

    @classmethod
    def of(cls, summary: pb.Match | None, *, under_way: bool) -> "Known":
        summary = summary or pb.Match()
        outcome = summary.outcome if summary.status == FINISHED else None
        return cls(outcome, summary.abort_reason * (summary.status == ABORTED), under_way)


def added_rules(log: bytes) -> Rules | None:
    """None for a built-in game. They have no digest unless that game has read the match."""
    fields = stored_fields(split(unpack_log(log))[1])
    added = fields.get("added", {"version": fields.get("game_version", 1), "digest": ""})
    if fields["game"] in BUILT_IN:
        return None
    options = tuple(fields["options"].items())
    return Rules(
        fields["game"], len(fields["reserved"]), options, added["version"], added["digest"]
    )


def stored_form(match: MatchState) -> bytes:
    return pack_log(match.log) if match.over else match.log


class Converter:
    def __init__(self, catalogue: Catalogue, ladders: Collection[str] = ()) -> None:
        """`ladders` are the store's own, whose names tell the defaults of a game that has gone."""
        self._catalogue = catalogue
        # An interrupted migration may have put versions into the names already.
        self._ladders = sorted(re.sub("@[0-9]+", "", name, count=1) for name in ladders)
        self._second_processes: dict[str, GameProcess] = {}
        self._teams: dict[Rules, tuple[tuple[int, ...], ...]] = {}
        self._first_versions: dict[str, tuple[int, int]] = {}
        self._tournament_versions: dict[str, int] = {}
        self.games: set[str] = set()
        self.unread: set[str] = set()
        """Each game and version that was needed, and is not installed: see `keys.UNREAD`."""

    def learn(self, summaries: Iterable[pb.Match]) -> None:
        """Take from other matches what a tournament or a retired match does not say."""
        for match in summaries:
            if not match.rules.HasField("generic"):
                continue
            rules = wire.sent_rules(match.rules)
            self._teams[_sorted(rules)] = teams_of(match)
            if rules.version:
                first = match.create_time.ToMilliseconds(), rules.version
                earliest = self._first_versions.get(rules.game, first)
                self._first_versions[rules.game] = min(first, earliest)
                known = self._tournament_versions.get(match.tournament_id, rules.version)
                self._tournament_versions[match.tournament_id] = min(known, rules.version)

    async def has(self, game: str, version: int) -> bool:
        installed = await self._catalogue.find(game)
        return installed is not None and installed.message.version == version

    async def match(self, match_id: str, log: bytes, known: Known) -> MatchState:
        layout, packed_setup, start = split(log := unpack_log(log))
        rules = added_rules(log)
        assert rules is not None
        setup = Setup.unpack(packed_setup, await self._rule_set(rules))
        events = [(e._replace(facts=None), at) for e, at, _ in read_events(layout, log, start)]
        if setup.result_unknown:  # An earlier conversion added that abort.
            events, known = events[:-1], Known(under_way=False)
        moves = [event for event, _ in events if event.kind == ACTED or event.kind in WITHDRAWALS]
        replayed = await self._recall(setup, moves)
        last = events[-1][0]
        logged_abort = last.kind == pb.EVENT_KIND_ABORTED or bool(len(events) == 1 and last.value)
        outcome, abort_reason = (b"", 0) if logged_abort else _ending(known, replayed)
        # Only the game can tell the result of a match that had ended with none stored.
        is_unknown = not (known.abort_reason or known.under_way or setup.rules.digest)
        setup = replace(setup, result_unknown=bool(abort_reason) and is_unknown)
        facts = [Facts(each.to_move, each.check, each.notation.decode()) for each in replayed]
        can_be_stepped = bool(replayed) and _result(replayed[-1].outcome) == _result(outcome)
        if not can_be_stepped:
            facts = _unsteppable(moves, facts)
        if outcome:
            seal = (
                await self._seal(match_id, setup, moves, facts, outcome)
                if can_be_stepped
                else pack_seal(outcome)
            )
            facts[-1] = facts[-1]._replace(to_move=None, seal=seal)
        if abort_reason:
            events.append((Event(pb.EVENT_KIND_ABORTED, NO_SEAT, abort_reason), events[-1][1]))
        return _rebuilt(match_id, setup, events, facts)

    async def retired(self, match: pb.Match) -> pb.Match:
        """Its version is not known, so it gets that of the oldest match that is still there."""
        rules = wire.sent_rules(match.rules)
        version = rules.version or self._first_versions.get(rules.game, (0, 0))[1]
        rule_set = await self._rule_set(replace(rules, version=version))
        placed = pb.Match()
        placed.CopyFrom(match)
        placed.rules.CopyFrom(rule_set.message)
        placed.ladder_name = rule_set.ladder
        return placed

    async def tournament(self, tournament_id: str, packed_setup: bytes) -> bytes:
        """The set-up as format 2 has it. One that needs no change is returned as it is."""
        message = stored_message(packed_setup).rules
        added = json.loads(packed_setup).get("added", {})
        if not message.HasField("generic") or added.get("digest"):
            return packed_setup
        version = added.get("version") or self._tournament_versions.get(tournament_id, 0)
        rule_set = await self._rule_set(replace(wire.sent_rules(message), version=version))
        return TournamentSetup.unpack(packed_setup, rule_set).pack()

    async def _rule_set(self, rules: Rules) -> RuleSet:
        """It has a digest only if that version is installed. Version 0 is any."""
        self.games.add(rules.game)
        game, today = await self._catalogue.find(rules.game), None
        with suppress(GameError):
            today = await self._catalogue.renewed(rules) if game else None
        rules = replace(rules, version=rules.version or (game.message.version if game else 1))
        if game and game.message.version == rules.version:
            rules = replace(rules, digest=game.digest)
        else:
            self.unread.add(f"{rules.game}@{rules.version}")
        alone = tuple((seat,) for seat in range(rules.seats))
        teams = self._teams.get(_sorted(rules)) or (today.teams if today else alone)
        first_version = replace(rules, version=1)
        if game:
            ladder = ladder_name(first_version, game.described.options)
        else:
            ladder = self._stored_ladder(ladder_name(first_version, ()))
        if rules.version > 1:
            ladder = ladder.replace(",", f"@{rules.version},", 1)
        if today is None:  # All that could be secret is taken to be.
            return RuleSet(rules, teams, ladder, has_secrets=True)
        return RuleSet(rules, teams, ladder, today.has_secrets, today.has_chance)

    def _stored_ladder(self, with_all_options: str) -> str:
        """The store's ladder that names the most of these options, and no others."""
        game, seats, *options = with_all_options.split(",")
        names = (name.split(",") for name in self._ladders)
        fitting = [n for n in names if n[:2] == [game, seats] and set(n[2:]) <= set(options)]
        longest = max(fitting, key=len, default=None)
        return ",".join(longest) if longest else with_all_options

    async def _recall(self, setup: Setup, moves: Sequence[Event]) -> list[_Replayed]:
        """The facts of the start and of each move, or none unless the replay can be trusted.

        Two processes must agree. Otherwise the game rests on the order of a set, or on chance of
        its own, and a replay tells nothing of what was played.
        """
        if not setup.rules.digest:
            return []
        name = setup.rules.game
        if name not in self._second_processes:
            self._second_processes[name] = self._catalogue.new_process(_OTHER_ORDER, name)
        job = "recall", name, origin_of(setup, exact=True), [move[:3] for move in moves]
        processes = self._catalogue.added[name].retelling, self._second_processes[name]
        one, other = await asyncio.gather(*(p.ask(*job) for p in processes), return_exceptions=True)
        if isinstance(one, BaseException) or isinstance(other, BaseException):
            return []
        first, second = ([_Replayed(*each) for each in answer] for answer in (one, other))
        # The checks may differ harmlessly, as by the order of a list in a view.
        agree = [e._replace(check=0) for e in first] == [e._replace(check=0) for e in second]
        turns = zip(moves, first, strict=False)
        in_turn = all(move.seat == at.to_move for move, at in turns if move.kind in _TURNS)
        return first if agree and in_turn and len(first) == len(moves) + 1 else []

    async def _seal(
        self,
        match_id: str,
        setup: Setup,
        moves: Sequence[Event],
        facts: list[Facts],
        outcome: bytes,
    ) -> bytes:
        process = self._catalogue.added[setup.rules.game].retelling
        question = AddedPosition(process, match_id, setup, b"", None)
        for move, after in zip([Event(pb.EVENT_KIND_CREATED), *moves], facts, strict=True):
            question.add((move.kind, move.seat, move.value, after.check))
        return await question.seal(outcome, None)


def _sorted(rules: Rules) -> Rules:
    return replace(rules, options=tuple(sorted(rules.options)))


def _ending(known: Known, replayed: Sequence[_Replayed]) -> tuple[bytes, int]:
    """The outcome of a match, or the reason to abort it. A match that goes on has neither."""
    outcome = replayed[-1].outcome if replayed else b""
    if known.abort_reason:
        return b"", known.abort_reason
    if (stored := known.outcome) is not None:
        found = game_pb2.Outcome.FromString(outcome)
        # A tournament stores no scores.
        if not stored.scores and found.ranks == stored.ranks:
            stored = game_pb2.Outcome(ranks=stored.ranks, reason=stored.reason, scores=found.scores)
        return stored.SerializeToString(), 0
    # The replay must end if the match had ended, and must not if it was under way.
    if not replayed or known.under_way == bool(outcome):
        return b"", pb.ABORT_REASON_RULES_CHANGED
    return outcome, 0


def _result(outcome: bytes) -> object:
    """The reason does not count, since a game may find better words for the same ending."""
    message = game_pb2.Outcome.FromString(outcome)
    return list(message.ranks), list(message.scores)


def _unsteppable(moves: Sequence[Event], replayed: Sequence[Facts]) -> list[Facts]:
    """Facts that no replay passes. An action has its id for a notation, unless it was replayed."""
    to_move, facts = 0, []
    for number in range(len(moves), -1, -1):
        move = moves[number - 1] if number else Event(0)
        if replayed:
            notation = replayed[number].notation
        elif move.kind in WITHDRAWALS:
            notation = f"{WITHDRAWALS[move.kind]}:{move.seat}"
        else:
            notation = f"#{move.value}" if number else ""
        facts.append(Facts(to_move, 0, notation))
        to_move = move.seat if move.kind in _TURNS else to_move
    return facts[::-1]


def _rebuilt(
    match_id: str, setup: Setup, events: Sequence[tuple[Event, Stamp]], facts: Sequence[Facts]
) -> MatchState:
    match, remaining = MatchState(match_id, setup, header(setup)), iter(facts)
    for event, stamp in events:
        full = event._replace(facts=next(remaining)) if match.needs_facts(event) else event
        match.advance(match.step(full), stamp, full.pack(WITH_FACTS) + stamp.pack())
    return match
