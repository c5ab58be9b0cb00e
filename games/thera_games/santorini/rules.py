"""The rules of Santorini, as docs/santorini.md gives them."""

from collections.abc import Callable, Sequence
from random import Random
from typing import NamedTuple

from thera_games.game import Action, GameError, IllegalAction, Outcome, Rules
from thera_games.grid import mask_of, squares_in
from thera_games.memo import Memo
from thera_games.santorini.actions import (
    ACTIONS,
    Ids,
    Move,
    Place,
    SantoriniAction,
    Step,
    step_tables,
)
from thera_games.santorini.board import EVERYWHERE, NAMES, NEXT_TO, TOP, Buildings
from thera_games.santorini.notation import parse_action
from thera_games.santorini.variant import Variant, variant_of
from thera_games.text import quote


class Side(NamedTuple):
    """The workers of one seat or, with teams, of two partners."""

    workers: tuple[int, ...] = ()
    """In rising order."""
    out: bool = False


# The side that has workers on these squares, in any order. All matches share these few objects.
_SIDE_WITH: Memo[tuple[int, ...], Side] = Memo(lambda workers: Side(tuple(sorted(workers))))

_STEPS = step_tables(tuple)


class SantoriniState(NamedTuple):
    variant: Variant
    buildings: Buildings
    sides: tuple[Side, ...]
    occupied: int
    """The squares of all the workers."""
    to_move: int | None
    placing: bool = False
    gone: tuple[int, ...] = ()
    """The sides that are out, the latest first."""
    outcome: Outcome | None = None

    def view(self, seat: int | None) -> "SantoriniView":
        return SantoriniView(
            self.variant.rules, seat, self.to_move, self.buildings, self.sides, self.placing
        )

    def legal_actions(self) -> Sequence[SantoriniAction]:
        return [ACTIONS[action_id] for action_id in self.legal_ids()]

    def legal_ids(self) -> Sequence[int]:
        if self.to_move is None:
            return ()
        if self.placing:
            return squares_in(EVERYWHERE ^ (self.occupied | self.buildings.domes))
        ids: list[int] = []
        self.list_moves(_STEPS, ids.extend)
        return ids

    def list_moves(self, steps: Sequence[Sequence[Step[Ids]]], add: Callable[[Ids], None]) -> None:
        """Pass on the ids of the legal moves, in rising order, in the form of `step_tables`."""
        assert self.to_move is not None
        levels, above, domes = self.buildings
        free, top = EVERYWHERE ^ (self.occupied | domes), above[TOP - 1]
        block_sites, dome_sites = self.variant.sites(self.buildings)
        for origin in self.sides[self.to_move % self.variant.sides].workers:
            targets = NEXT_TO[origin] & free & ~above[levels[origin] + 1]
            vacant = free | 1 << origin
            for_block, for_dome = vacant & block_sites, vacant & dome_sites
            for target, around, win, with_block, with_dome in steps[origin]:
                if not target & targets:
                    continue
                if target & top:
                    add(win)
                else:
                    add(with_block[around & for_block])
                    add(with_dome[around & for_dome])

    def play(self, action: Action) -> "SantoriniState":
        if self.to_move is None:
            raise IllegalAction("The match is over.")
        if isinstance(action, Move):
            return self._move(self.to_move, action)
        if isinstance(action, Place):
            return self._place(self.to_move, action.square)
        raise IllegalAction(f"The action {quote(str(action))} is not a Santorini action.")

    def withdraw(self, seat: int, reason: str) -> "SantoriniState":
        if self.to_move is None:
            raise IllegalAction("The match is over.")
        if not 0 <= seat < self.variant.seats:
            raise IllegalAction(f"There is no seat {quote(seat)}.")
        if self.sides[seat % self.variant.sides].out:
            raise IllegalAction("You are out already.")
        return self._put_out(seat, reason)

    # Set-up

    def _place(self, seat: int, square: int) -> "SantoriniState":
        if not self.placing:
            raise IllegalAction("The workers are all placed: move one and build, as in b2-c3+d4.")
        if self.occupied >> square & 1:
            raise IllegalAction(f"{NAMES[square]} has a worker on it.")
        side = seat % self.variant.sides
        sides = self._sides_with(side, _SIDE_WITH[(*self.sides[side].workers, square)])
        return self._replace(sides=sides, occupied=self.occupied | 1 << square)._next_placement()

    def _next_placement(self) -> "SantoriniState":
        """Each seat places two workers, or with teams one. Then the lowest seat still in starts."""
        for seat in range(self.variant.seats):
            side = self.sides[seat % self.variant.sides]
            due = 1 + seat // 2 if self.variant.teams else 2
            if not side.out and len(side.workers) < due:
                return self._replace(to_move=seat)
        return self._replace(to_move=self._seat_after(-1), placing=False).begin_turn()

    # A turn

    def _move(self, seat: int, move: Move) -> "SantoriniState":
        if self.placing:
            raise IllegalAction("Workers are still being placed: name an empty square, as in b2.")
        origin, target = move.origin, move.target
        side = seat % self.variant.sides
        workers = self.sides[side].workers
        levels = self.buildings.levels
        if origin not in workers:
            raise IllegalAction(f"You have no worker on {NAMES[origin]}.")
        if (self.occupied | self.buildings.domes) >> target & 1:
            raise self._taken(target)
        if (rise := levels[target] - levels[origin]) > 1:
            height = "two" if rise == 2 else "three"
            raise IllegalAction(
                f"The square {NAMES[target]} is {height} levels above {NAMES[origin]}."
            )
        other = workers[workers[0] == origin]
        sides = self._sides_with(side, _SIDE_WITH[other, target])
        occupied = self.occupied ^ (1 << origin | 1 << target)

        if levels[target] == TOP:
            if move.build is not None:
                win = Move(origin, target)
                raise IllegalAction(f"A move to level 3 wins at once, with no build: play {win}.")
            return self._replace(sides=sides, occupied=occupied)._won_by(side, "climb")
        if move.build is None:
            raise IllegalAction(
                f"The square {NAMES[target]} is not on level 3, so the worker must also build."
            )
        buildings = self._build(move.build, move.dome, occupied)
        following = self._seat_after(seat)
        return SantoriniState(
            self.variant, buildings, sides, occupied, following, False, self.gone, None
        ).begin_turn()

    def _build(self, square: int, dome: bool, occupied: int) -> Buildings:
        buildings, variant = self.buildings, self.variant
        level = buildings.levels[square]
        if (occupied | buildings.domes) >> square & 1:
            raise self._taken(square)
        if dome:
            if variant.top_only and level != TOP:
                raise IllegalAction(
                    f"The square {NAMES[square]} is on level {level}, and domes go on level 3 only."
                )
            if variant.box and not buildings.left_in_box()[-1]:
                raise IllegalAction("The box has no dome left.")
            return buildings.with_dome(square)
        if level == TOP:
            raise IllegalAction(
                f"The square {NAMES[square]} is on level 3, which takes a dome, not a block."
            )
        if variant.box and not buildings.left_in_box()[level]:
            raise IllegalAction(f"The box has no block left for level {level + 1}.")
        return buildings.with_block(square)

    def _taken(self, square: int) -> IllegalAction:
        what = "dome" if self.buildings.domes >> square & 1 else "worker"
        return IllegalAction(f"{NAMES[square]} has a {what} on it.")

    def _sides_with(self, number: int, side: Side) -> tuple[Side, ...]:
        sides = list(self.sides)
        sides[number] = side
        return tuple(sides)

    def _seat_after(self, seat: int) -> int:
        seat = (seat + 1) % self.variant.seats
        return self._seat_after(seat) if seat in self.gone else seat

    # The end

    def begin_turn(self) -> "SantoriniState":
        """A seat that has no legal action when its turn comes is out."""
        assert self.to_move is not None
        return self if self._can_act(self.to_move) else self._put_out(self.to_move, "blocked")

    def _can_act(self, seat: int) -> bool:
        if self.variant.box:
            return bool(self.legal_ids())
        # While pieces cannot run out, a worker that can move can build where it stood.
        levels, above, domes = self.buildings
        for origin in self.sides[seat % self.variant.sides].workers:
            if NEXT_TO[origin] & ~(self.occupied | domes | above[levels[origin] + 1]):
                return True
        return False

    def _put_out(self, seat: int, reason: str) -> "SantoriniState":
        side = seat % self.variant.sides
        workers = self.sides[side].workers
        state = self._replace(gone=(side, *self.gone))
        still_in = [other for other in range(self.variant.sides) if other not in state.gone]
        if len(still_in) == 1:
            state = state._replace(sides=self._sides_with(side, Side(workers, out=True)))
            return state._won_by(still_in[0], reason)
        state = state._replace(
            sides=self._sides_with(side, Side(out=True)), occupied=self.occupied ^ mask_of(workers)
        )
        if state.placing:
            return state._next_placement()
        if seat == state.to_move:
            return state._replace(to_move=state._seat_after(seat)).begin_turn()
        return state

    def _won_by(self, winner: int, reason: str) -> "SantoriniState":
        """The winner; then all who are still in; then those who went out, the latest first."""
        sides = self.variant.sides
        still_in = [side for side in range(sides) if side != winner and side not in self.gone]
        places = filter(None, [[winner], still_in, *([side] for side in self.gone)])
        rank_of = {side: rank for rank, place in enumerate(places, 1) for side in place}
        ranks = tuple(rank_of[seat % sides] for seat in range(self.variant.seats))
        return self._replace(to_move=None, placing=False, outcome=Outcome(ranks, reason))


class SantoriniView(NamedTuple):
    """The whole match, since nothing is hidden."""

    rules: Rules
    seat: int | None
    to_move: int | None
    buildings: Buildings
    sides: tuple[Side, ...]
    """Seat s plays `sides[s % len(sides)]`."""
    placing: bool

    @property
    def levels(self) -> tuple[int, ...]:
        """The level of each square, not counting a dome."""
        return tuple(self.buildings.levels)

    @property
    def domes(self) -> tuple[int, ...]:
        """The squares that have a dome, in rising order."""
        return squares_in(self.buildings.domes)

    @property
    def pieces_left(self) -> tuple[int, ...]:
        """With the box supply, the blocks for levels 1 to 3, then the domes. Otherwise empty."""
        return self.buildings.left_in_box() if ("supply", "box") in self.rules.options else ()

    def parse(self, text: str) -> SantoriniAction:
        return parse_action(text, self.buildings.levels)

    def sample(self, rng: Random | None = None) -> SantoriniState:
        """The state itself, but for the order in which sides went out, which a view lacks."""
        if self.to_move is None:
            raise GameError("The match is over.")
        return SantoriniState(
            variant_of(self.rules),
            self.buildings,
            self.sides,
            mask_of(square for side in self.sides for square in side.workers),
            self.to_move,
            self.placing,
            gone=tuple(number for number, side in enumerate(self.sides) if side.out),
        )
