"""Random matches, written down so that two processes can be compared position by position."""

import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from random import Random

from thera_games.game import Game, GameError, Rules
from thera_games.generic.digests import packed_views
from thera_games.generic.state import GenericState
from thera_games.kit.trials import Problem, Progress, rules_of_matches
from thera_games.records import Record

_OTHER_MATCH = (
    "sort what comes from a set, take all chance from `chance`, never read the time, and keep"
    " nothing outside the position"
)
_ASPECTS = (
    ("the seat to move or the outcome differs", _OTHER_MATCH),
    ("a view differs, if only in the order of its keys", _OTHER_MATCH),
    ("`legal` or `notation` gives other actions", _OTHER_MATCH),
    ("all_actions has another order", "if it is made from a set, sort it"),
    ("`legal` has another order", "if it goes through a set, sort that"),
)
"""What each of a position's digests tells, and the remedy if it differs."""


@dataclass
class Transcript:
    start: Record
    actions: list[str] = field(default_factory=list)
    positions: list[tuple[int, ...]] = field(default_factory=list)
    fault: str = ""
    """Why the match could not go on, if it could not."""

    def record(self, at: int | None = None) -> Record:
        return Record(self.start.rules, self.start.deal, tuple(self.actions[:at]))


def transcribe(
    game: Game, matches: int, seed: int, progress: Progress, *, disturbed: bool
) -> Iterator[Transcript]:
    """`disturbed` sets up another match and tries an action before each real one.

    Servers and bots do so too. It changes only a game that keeps something outside its position.
    """
    for number, rules in enumerate(rules_of_matches(game, matches)):
        rng = Random(f"{seed} {number}")
        transcript = Transcript(Record(rules, game.deal(rules, rng), ()))
        progress.note("begin", transcript.start)
        try:
            state = game.start(rules, transcript.start.deal)
            assert isinstance(state, GenericState)
            transcript.positions.append(_digests(state))
            while not state.outcome:
                legal = sorted(zip(state.legal_notations(), state.legal_ids(), strict=True))
                notation, action = rng.choice(legal)
                if disturbed:
                    _disturb(state, rules, progress)
                transcript.actions.append(notation)
                progress.note("act", notation)
                state = state.play(game.actions[action])
                transcript.positions.append(_digests(state))
        except GameError as error:
            transcript.fault = str(error)
        yield transcript


def first_difference(ours: list[Transcript], theirs: list[Transcript]) -> Problem | None:
    opening = "In another process, after the same deal and actions,"
    for one, other in zip(ours, theirs, strict=False):
        for at, pair in enumerate(zip(one.positions, other.positions, strict=False)):
            for (what, remedy), first, second in zip(_ASPECTS, *pair, strict=True):
                if first != second:
                    return Problem("process", f"{opening} {what}: {remedy}.", one.record(at))
        if other.fault and not one.fault:
            message = f"{opening} the game fails: {_OTHER_MATCH}. {other.fault}"
            return Problem("process", message, other.record())
    return None


def _disturb(state: GenericState, rules: Rules, progress: Progress) -> None:
    game, rng = state.game, Random(state.steps)
    progress.note("step")
    game.start(rules, game.deal(rules, rng))
    progress.note("step")
    with suppress(GameError):  # A fault that only this action has is no difference.
        state.play(game.actions[rng.choice(state.legal_ids())])


def _digests(state: GenericState) -> tuple[int, ...]:
    notations, ids = state.legal_notations(), state.legal_ids()
    pairs = sorted(zip(notations, ids, strict=True))
    aspects = ((state.to_move, state.outcome), packed_views(state), sorted(notations), pairs, ids)
    return tuple(zlib.crc32(ascii(aspect).encode()) for aspect in aspects)
