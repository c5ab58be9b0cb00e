"""Santorini's description of itself, and its first states."""

from collections.abc import Mapping
from dataclasses import replace
from random import Random

from thera_games.game import BadRules, Deal, Game, Rules
from thera_games.grid import mask_of, squares_in
from thera_games.santorini.actions import ACTIONS
from thera_games.santorini.board import BARE_GROUND, BOX, NAMES, SQUARES, TOP, Buildings
from thera_games.santorini.notation import Position, parse_position
from thera_games.santorini.rules import SantoriniState, Side
from thera_games.santorini.variant import OPTIONS, Variant, variant_of
from thera_games.text import quote


class Santorini(Game):
    name = "santorini"
    title = "Santorini"
    summary = "Move a worker and build, until someone climbs to the third level."
    seat_counts = (2, 3, 4)
    options = OPTIONS
    has_secrets = False
    deal_fields = ("start",)
    actions = ACTIONS
    longest_match = 8 + 4 * len(SQUARES) + 1  # The placements, a build for each piece, and a climb.
    longest_turn = 2
    secret_deal = False

    def rules(self, seats: int | None = None, options: Mapping[str, object] | None = None) -> Rules:
        rules = super().rules(seats, options)
        if dict(rules.options)["teams"]:
            if seats not in (None, 4):
                raise BadRules(f"Two teams need 4 seats, not {seats}.")
            rules = replace(rules, seats=4)
        return variant_of(rules).rules

    def teams(self, rules: Rules) -> tuple[tuple[int, ...], ...]:
        return ((0, 2), (1, 3)) if variant_of(rules).teams else super().teams(rules)

    def deal(self, rules: Rules, rng: Random) -> Deal:
        return {}

    def opening(self, rules: Rules, rng: Random) -> Deal:
        """Bare ground, with the workers scattered so that none is hemmed in."""
        while True:
            squares = rng.sample(SQUARES, 2 * variant_of(rules).sides)
            pairs = tuple(tuple(sorted(squares[at : at + 2])) for at in range(0, len(squares), 2))
            deals = [{"start": str(Position(BARE_GROUND, pairs, s))} for s in range(rules.seats)]
            if not any(self.start(rules, deal).gone for deal in deals):
                return deals[0]

    def start(self, rules: Rules, deal: Deal) -> SantoriniState:
        variant = variant_of(rules)
        text = deal.get("start")
        if text is None:
            sides = (Side(),) * variant.sides
            return SantoriniState(variant, BARE_GROUND, sides, occupied=0, to_move=0, placing=True)
        if not isinstance(text, str):
            raise BadRules(f"The start is a position, as text, not {quote(text)}.")
        position = parse_position(text)
        _check_workers(position, variant)
        _check_buildings(position.buildings, variant)
        sides = tuple(map(Side, position.workers))
        occupied = mask_of(square for side in sides for square in side.workers)
        state = SantoriniState(variant, position.buildings, sides, occupied, position.to_move)
        return state.begin_turn()


def _check_workers(position: Position, variant: Variant) -> None:
    if len(position.workers) != variant.sides:
        each = "team" if variant.teams else "seat"
        raise BadRules(
            f"The position needs {variant.sides} pairs of workers, one for each {each},"
            f" not {len(position.workers)}."
        )
    if position.to_move >= variant.seats:
        raise BadRules(f"The position has seat {position.to_move} to move, but there is none.")
    squares = [square for pair in position.workers for square in pair]
    for square in squares:
        if squares.count(square) > 1:
            raise BadRules(f"The position has two workers on {NAMES[square]}.")
        if position.buildings.domes >> square & 1:
            raise BadRules(f"The position has a worker on the dome on {NAMES[square]}.")
        if position.buildings.levels[square] == TOP:
            raise BadRules(f"The position has a worker on level 3, on {NAMES[square]}.")


def _check_buildings(buildings: Buildings, variant: Variant) -> None:
    if variant.top_only and (low := squares_in(buildings.domes & ~buildings.above[TOP - 1])):
        raise BadRules(
            f"The position has a dome below level 3, on {NAMES[low[0]]}, but domes are top-only."
        )
    if variant.box:
        pieces = ("level 1 blocks", "level 2 blocks", "level 3 blocks", "domes")
        for piece, held, left in zip(pieces, BOX, buildings.left_in_box(), strict=True):
            if left < 0:
                raise BadRules(f"The position has {held - left} {piece}, but the box holds {held}.")
