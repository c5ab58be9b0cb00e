"""The kit's checks of one game object, in random matches in this process."""

import copy
import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from functools import partial
from random import Random
from typing import Any, Literal, TypeVar

from thera.v1 import game_pb2
from thera_games import wire
from thera_games.game import (
    Action,
    BadRules,
    Game,
    GameError,
    GameFault,
    IllegalAction,
    Rules,
    State,
)
from thera_games.generic import GenericGame
from thera_games.generic.state import GenericState
from thera_games.generic.structs import pack_struct
from thera_games.records import Record
from thera_games.registry import GAMES, check_description, registered
from thera_games.text import as_clause, quote, squeeze

T = TypeVar("T")

_EXAMINED = 12
"""The positions of each match that get the costly checks."""
_WATCHED = 200
"""The actions of each match before and after which its position is compared."""
_MOST_TRIED = 40
"""The legal actions of such a position that are read back."""
_TWINS = 4
_RESERVED = re.compile("(resign|timeout):?(-?[0-9]+)?")


@dataclass(frozen=True, slots=True)
class Problem:
    kind: str
    """One of those in the table in docs/add-a-game.md, such as mutation."""
    message: str
    record: Record | None = None
    """The match up to the position that shows it."""


class Progress:
    """Hears how far the checks have come. Each call is followed by about one action's work."""

    def note(self, event: Literal["begin", "act", "examine", "step"], value: object = None) -> None:
        """Takes one of these:

        begin: a new match is set up, from this `Record`.
        act: its next action, with this notation, is played.
        examine: its position after so many actions is checked, or with None the whole match.
        step: the check goes on.
        """


class _Found(Exception):
    def __init__(self, kind: str, message: str) -> None:
        self.problem = Problem(kind, message)


def find_problems(
    game: Game, matches: int, seed: int, progress: Progress | None = None
) -> list[Problem]:
    """The first problem of each kind in so many random matches, and at least one a rule set."""
    try:
        check_description(game)
        rule_sets = rules_of_matches(game, matches)
    except Exception as error:
        return [Problem("fault", str(error))]
    found: dict[str, Problem] = {}
    hides = False
    with nullcontext() if GAMES.get(game.name) is game else registered(game):
        for number, rules in enumerate(rule_sets):
            trial = _Trial(game, rules, Random(f"{seed} {number}"), progress or Progress())
            for problem in trial.problems():
                found.setdefault(problem.kind, problem)
            hides |= trial.hides
    if game.has_secrets and not hides and not found:
        message = "The game says that it has secrets, but every view gives the whole position away."
        return [Problem("leak", message)]
    return list(found.values())


def rules_of_matches(game: Game, matches: int) -> list[Rules]:
    """The rule sets in turn, for so many matches, or for more if there are more rule sets."""
    rule_sets = list(_rule_sets(game))
    return list(itertools.islice(itertools.cycle(rule_sets), max(matches, len(rule_sets))))


def _rule_sets(game: Game) -> Iterator[Rules]:
    """Each number of seats, then each option's first and last value."""
    choices: list[tuple[int | None, dict[str, object]]] = [(n, {}) for n in game.seat_counts]
    for option in game.options:
        others = dict.fromkeys((option.values[0], option.values[-1]))
        choices += [(None, {option.name: value}) for value in others if value != option.default]
    yield game.rules()
    for seats, options in choices[1:]:
        with suppress(BadRules):  # The game may refuse a combination.
            yield game.rules(seats, options)


class _Trial:
    """One match of random actions, and the checks of its positions."""

    def __init__(self, game: Game, rules: Rules, rng: Random, progress: Progress) -> None:
        self.game, self.rules, self.rng, self.progress = game, rules, rng, progress
        self.deal = game.deal(rules, rng)
        self.viewers = (None, *range(rules.seats))
        self.actions: list[Action] = []
        self.states: list[State] = []
        self.hides = False
        """Whether any view has been seen to leave something out."""

    def problems(self) -> Iterator[Problem]:
        self.progress.note("begin", self._record())
        if problem := self._run(self._play) or self._run(self._check_replay):
            yield problem
            return
        last = len(self.actions)
        checks = [self._check_notation, self._check_views, self._check_samples]
        checks += [self._check_secret_actions, self._check_picture, self._check_withdrawal]
        places = sorted({0, last, *self.rng.sample(range(last), min(last, _EXAMINED))})
        for at, check in itertools.product(places, checks):
            if problem := self._run(partial(check, self.states[at]), at):
                yield problem
        if problem := self._run(self._check_turns):
            yield problem

    def _run(self, check: Callable[[], None], at: int | None = None) -> Problem | None:
        self.progress.note("examine", at)
        try:
            check()
        except _Found as found:
            problem = found.problem
        except GameError as error:
            problem = Problem("fault", str(error))
        else:
            return None
        return replace(problem, record=self._record(at))

    def _each(self, items: Iterable[T]) -> Iterator[T]:
        """The items, with a step of progress before each."""
        for item in items:
            self.progress.note("step")
            yield item

    def _record(self, at: int | None = None) -> Record:
        return Record(self.rules, self.deal, tuple(map(str, self.actions[:at])))

    def _play(self) -> None:
        state = self.game.start(self.rules, self.deal)
        self.states.append(state)
        if self.game.starting_seat not in (None, state.to_move):
            raise _Found(
                "turn",
                f"Seat {state.to_move} starts, but the game's starting_seat is"
                f" {self.game.starting_seat}: correct it, or say None if it varies.",
            )
        while not state.outcome:
            before = _snapshot(state) if len(self.actions) < _WATCHED else None
            action = self.game.actions[self.rng.choice(state.legal_ids())]
            if isinstance(state, GenericState):
                action = state.game.describe(state.position, action.id)
            self.actions.append(action)
            self.progress.note("act", str(action))
            try:
                after = state.play(action)
            except GameFault as error:
                if len(self.actions) < self.game.longest_match or error.__cause__:
                    raise
                raise _Found("endless", f"{error} Raise that, or make the game end.") from None
            if before is not None and _snapshot(state) != before:
                raise _Found(
                    "mutation",
                    f"Playing {quote(str(action))} changed the position that it was played in:"
                    " copy what changes, and return a new position.",
                )
            if len(self.actions) > self.game.longest_match:
                raise _Found("endless", "A match is longer than the game's longest_match.")
            self.states.append(state := after)

    def _check_replay(self) -> None:
        """By ids, as a server does, and with a new instance of the game, as on another node."""
        differs = _Found(
            "replay",
            "The same deal and actions gave another match the second time: take all chance from"
            " `chance`, and keep nothing outside the position.",
        )
        game = type(self.game)()
        state = game.start(self.rules, self.deal)
        for first, action in itertools.zip_longest(self.states, self.actions):
            self.progress.note("step")
            if _appearance(state, self.viewers) != _appearance(first, self.viewers):
                raise differs
            if action is not None:
                state = state.play(game.actions[action.id])

    def _check_turns(self) -> None:
        turns = itertools.groupby(state.to_move for state in self.states)
        if (longest := max(len(list(turn)) for _, turn in turns)) > self.game.longest_turn:
            raise _Found(
                "turn",
                f"A seat took {longest} actions in a row, but the game's longest_turn is"
                f" {self.game.longest_turn}: raise it.",
            )

    def _check_notation(self, state: State) -> None:
        view, legal = state.view(state.to_move), list(state.legal_actions())
        for action in self.rng.sample(legal, min(len(legal), _MOST_TRIED)):
            text = str(action)
            if not text.strip() or not text.isprintable() or _RESERVED.fullmatch(squeeze(text)):
                raise _Found(
                    "notation",
                    f"The notation {quote(text)} cannot stand in a record: it must be one line, and"
                    " neither resign nor timeout.",
                )
            try:
                same = view.parse(text).id == action.id
            except GameError:
                same = False
            if not same:
                raise _Found(
                    "notation",
                    f"The notation {quote(text)} does not read back as its action: give each legal"
                    " action a notation of its own.",
                )
            for other in getattr(action, "other_notations", ()):
                if any(other == str(each) for each in legal if each != action):
                    raise _Found(
                        "notation",
                        f"The game's `other_notations` has {quote(other)} for {quote(text)}, but"
                        " that is the notation of another legal action.",
                    )

    def _check_views(self, state: State) -> None:
        for seat in self._each(self.viewers):
            if isinstance(state, GenericState):
                pack_struct(state.data(seat))
            view = state.view(seat)
            sent = game_pb2.View.FromString(wire.pack_view(view))
            if wire.view_from_proto(sent, self.rules, seat, view.to_move) != view:
                raise _Found("fault", "A view is not the same once it has crossed the wire.")
        if isinstance(state, GenericState) and not self.game.has_secrets:
            game, position = state.game, state.position
            try:
                views = [game.view(position, seat) for seat in self.viewers]
            except Exception as error:
                raise GameFault(f"The game's `view` failed for a seat: {error}.") from error
            overridden = type(game).is_secret is not GenericGame.is_secret
            if overridden or any(view != views[0] for view in views):
                raise _Found(
                    "leak",
                    "The game keeps secrets, but its record would be public during a match: say"
                    " `has_secrets = True`.",
                )

    def _check_secret_actions(self, state: State) -> None:
        if not isinstance(state, GenericState) or not self.game.has_secrets or state.outcome:
            return
        legal = state.legal_actions()
        tried = self.rng.sample(legal, min(len(legal), _TWINS))
        results = [(action, state.play(action)) for action in self._each(tried)]
        for seat in set(self.viewers) - {state.to_move}:
            hidden = [(a, after) for a, after in results if after.is_secret(a.id, seat)]
            self.hides |= bool(hidden)
            for (one, first), (other, second) in self._each(itertools.pairwise(hidden)):
                if _appearance(first, [seat]) != _appearance(second, [seat]):
                    raise _Found(
                        "leak",
                        f"The actions {quote(str(one))} and {quote(str(other))} are secret from"
                        f" {_name(seat)}, whose view tells them apart. If that is meant, they are"
                        " not secret.",
                    )

    def _check_samples(self, state: State) -> None:
        if state.outcome:
            return
        for seat in self._each(self.viewers):
            view, real = state.view(seat), _appearance(state, [seat])
            try:
                draws = range(_TWINS if self.game.has_secrets else 1)
                twins = [view.sample(self.rng) for _ in self._each(draws)]
                seen = [_appearance(twin, [seat]) for twin in self._each(twins)]
                for twin in self._each(twins):
                    twin.play(self.game.actions[self.rng.choice(twin.legal_ids() or [0])])
            except GameError as error:
                message = f"A sample of the view of {_name(seat)} fails: {as_clause(error)}"
                raise _Found("sample", message) from None
            if any(each != seen[0] for each in seen):
                raise _Found(
                    "leak",
                    f"What {_name(seat)} is shown{_difference(twins, seat)} depends on what"
                    " `sample` draws as hidden: build the view only from what the seat may know.",
                )
            if seen[0] != real:
                raise _Found(
                    "sample",
                    f"A sample does not fit the view of {_name(seat)} that it was made from"
                    f"{_difference([state, twins[0]], seat)}.",
                )
            if self.game.has_secrets and not self.hides:
                first, *others = (
                    [_snapshot(twin), _appearance(twin, self.viewers)] for twin in self._each(twins)
                )
                self.hides = any(other != first for other in others)

    def _check_picture(self, state: State) -> None:
        if not isinstance(state, GenericState):
            return
        for seat in self._each(self.viewers):
            view = state.view(seat)
            try:
                names = {cell.name for cell in state.game.draw(view).cells}
            except GameFault as error:
                raise _Found("picture", str(error)) from None
            for action in view.legal:
                if missing := set(action.cells) - names:
                    raise _Found(
                        "picture",
                        f"The action {quote(str(action))} is picked on {quote(min(missing))},"
                        " which is no cell of the picture.",
                    )

    def _check_withdrawal(self, state: State) -> None:
        seat = state.to_move
        if seat is None or self.rng.randrange(4):
            return
        before = _snapshot(state)
        after = state.withdraw(seat, "timeout")
        if _snapshot(state) != before:
            raise _Found("mutation", "Taking a seat out changed the position: return a new one.")
        try:
            after.withdraw(seat, "resign")
        except IllegalAction:
            pass
        else:
            raise _Found("withdrawal", "A seat can go out twice: raise IllegalAction in `without`.")
        while not after.outcome:
            self.progress.note("step")
            if after.to_move == seat:
                raise _Found("withdrawal", "A seat that has gone out is asked to move again.")
            after = after.play(self.game.actions[self.rng.choice(after.legal_ids())])
        if after.outcome.ranks[seat] == 1:
            raise _Found("withdrawal", "A seat that has gone out ranks first.")


def _appearance(state: State, seats: Sequence[int | None]) -> object:
    """All that these seats are told of a state."""
    moving = state.to_move is not None and state.to_move in seats
    told = [state.to_move, state.outcome, moving and list(state.legal_ids())]
    if isinstance(state, GenericState):
        viewers = seats if state.game.has_secrets else [None]
        views = [_as_lists(state.data(seat)) for seat in viewers]
        return [*told, views, moving and state.legal_notations()]
    return [*told, [state.view(seat) for seat in seats]]


def _as_lists(value: Any) -> Any:
    """A copy without tuples, which the wire lacks."""
    if isinstance(value, dict):
        return {name: _as_lists(item) for name, item in value.items()}
    return [_as_lists(item) for item in value] if isinstance(value, list | tuple) else value


def _snapshot(state: State) -> object:
    """A copy of the position or, if copies of it are never equal, what everyone sees."""
    if not isinstance(state, GenericState):
        return copy.deepcopy(state)
    position = state.position
    if getattr(type(position), "__eq__", None) is not object.__eq__:
        with suppress(ValueError):  # numpy's arrays have no one answer.
            if (copied := copy.deepcopy(position)) == position:
                return copied
    return _appearance(state, [None, *range(state.rules.seats)])


def _difference(states: list[State], seat: int | None) -> str:
    """Words for the fields in which the seat's views differ."""
    first, *others = (getattr(state.view(seat), "data", {}) for state in states)
    names = {
        name for other in others for name in {*first, *other} if first.get(name) != other.get(name)
    }
    return f" (in {', '.join(map(quote, sorted(names)))})" if names else ""


def _name(seat: int | None) -> str:
    return "a spectator" if seat is None else f"seat {seat}"
