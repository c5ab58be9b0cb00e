"""The rules of Akrotiri, as docs/akrotiri.md gives them.

A refusal is worded from what the seat to move can see, and so betrays nothing.
"""

import random
from collections.abc import Sequence
from enum import StrEnum, auto
from typing import NamedTuple, TypeVar

from thera_games.akrotiri.actions import (
    ACTIONS,
    DRAW_ID,
    SWAPS,
    AkrotiriAction,
    Draw,
    Explore,
    Place,
    Swap,
    Take,
    explore_id,
    take_id,
)
from thera_games.akrotiri.island import Island, PlacedTile, placed
from thera_games.akrotiri.notation import parse_action
from thera_games.akrotiri.pieces import GOALS, TILES, Goal, Resource, Tile
from thera_games.akrotiri.refusals import misfit, unmet
from thera_games.akrotiri.squares import BESIDE, CENTRE, NAMES
from thera_games.game import Action, GameError, IllegalAction, Outcome, Rules
from thera_games.text import quote

_T = TypeVar("_T")

HAND = 2
"""The cards that a seat is dealt, and refills to."""
ROW = 3


class Phase(StrEnum):
    CHOOSE = auto()
    PLACE = auto()
    EXPLORE = auto()


_EXPECTED = {
    Phase.CHOOSE: "A turn begins with a choice: tile, card or card:NAME.",
    Phase.PLACE: "The drawn tile must be placed first, as in e6/90.",
    Phase.EXPLORE: "The turn ends with the explorer: stay or go:SQUARE.",
}


class Player(NamedTuple):
    """What everyone knows of a seat."""

    explorer: int = CENTRE
    fish: int = 0
    gold: int = 0
    scored: tuple[Goal, ...] = ()
    hand_size: int = HAND
    seen_in_hand: tuple[Goal, ...] = ()
    """The cards that it took from the row and has not scored."""
    score: int = 0
    """Its score if the match ended now."""


class AkrotiriState(NamedTuple):
    rules: Rules
    island: Island
    players: tuple[Player, ...]
    hands: tuple[tuple[Goal, ...], ...]
    row: tuple[Goal, ...]
    deck: tuple[Goal, ...]
    """Top first, like the supply."""
    supply: tuple[Tile, ...]
    discarded: tuple[Tile, ...] = ()
    to_move: int | None = 0
    phase: Phase | None = Phase.CHOOSE
    drawn: Tile | None = None
    swapped: bool = False
    outcome: Outcome | None = None

    def view(self, seat: int | None) -> "AkrotiriView":
        hand = () if seat is None else self.hands[seat]
        return AkrotiriView(
            self.rules,
            seat,
            self.to_move,
            self.island.tiles,
            self.players,
            hand,
            self.row,
            self.phase,
            self.drawn,
            self.swapped,
            self.discarded,
            len(self.supply),
            len(self.deck),
        )

    def legal_actions(self) -> Sequence[AkrotiriAction]:
        return [ACTIONS[action_id] for action_id in self.legal_ids()]

    def legal_ids(self) -> Sequence[int]:
        if self.to_move is None:
            return ()
        player, island = self.players[self.to_move], self.island
        if self.phase is Phase.CHOOSE:
            return [DRAW_ID, *map(take_id, (None, *self.row) if self.deck else self.row)]
        if self.drawn:
            ids = island.placement_ids(self.drawn)
            if self.supply and not self.swapped:
                ids += [s.id for s in SWAPS if s.fish <= player.fish and s.gold <= player.gold]
            return ids
        ids = []
        for step in (None, *BESIDE[player.explorer]):
            square = player.explorer if step is None else step
            if tile := island.tile_at(square):
                ids.append(explore_id(step, None))
                if tile.temple:
                    hand = self.hands[self.to_move]
                    ids += [explore_id(step, goal) for goal in hand if island.meets(goal, square)]
        return ids

    def play(self, action: Action) -> "AkrotiriState":
        seat, phase = self.to_move, self.phase
        if seat is None or phase is None:
            raise IllegalAction("The match is over.")
        match action:
            case Draw() if phase is Phase.CHOOSE:
                return self._draw()
            case Place() if self.drawn:
                return self._place(self.drawn, action)
            case Explore() if phase is Phase.EXPLORE:
                return self._explore(seat, action)
            case Take() if phase is Phase.CHOOSE:
                return self._take(seat, action.goal)
            case Swap() if self.drawn:
                return self._swap(seat, self.drawn, action)
        raise IllegalAction(_EXPECTED[phase])

    def withdraw(self, seat: int, reason: str) -> "AkrotiriState":
        if self.to_move is None:
            raise IllegalAction("The match is over.")
        if seat not in (0, 1):
            raise IllegalAction(f"There is no seat {quote(seat)}.")
        return self._end(reason, loser=seat)

    # 1. Choose

    def _draw(self) -> "AkrotiriState":
        """A tile that fits nowhere is discarded. If the supply runs out so, the match ends."""
        discarded = self.discarded
        for count, tile in enumerate(self.supply, 1):
            if self.island.has_room_for(tile):
                supply = self.supply[count:]
                return self._replace(
                    supply=supply, discarded=discarded, phase=Phase.PLACE, drawn=tile
                )
            discarded += (tile,)
        return self._replace(supply=(), discarded=discarded, drawn=None)._end("tiles")

    def _take(self, seat: int, goal: Goal | None) -> "AkrotiriState":
        player, row, top = self.players[seat], self.row, self.deck[:1]
        if goal is None:
            if not top:
                raise IllegalAction("No card can be drawn, since the deck is empty.")
            goal = top[0]
        elif goal in row:
            place = row.index(goal)
            row = row[:place] + top + row[place + 1 :]
            player = player._replace(seen_in_hand=(*player.seen_in_hand, goal))
        else:
            raise IllegalAction(f"The card {goal} is not in the face-up row.")
        return self._replace(
            players=_with(self.players, seat, player._replace(hand_size=player.hand_size + 1)),
            hands=_with(self.hands, seat, (*self.hands[seat], goal)),
            row=row,
            deck=self.deck[1:],
            to_move=1 - seat,
        )

    # 2. Place

    def _place(self, tile: Tile, placement: Place) -> "AkrotiriState":
        square, rotation = placement.square, placement.rotation
        if rotation not in tile.rotations or not self.island.room_for(tile, rotation) >> square & 1:
            raise IllegalAction(misfit(self.island, tile, placement))
        island = self.island.with_tile(placed(tile, square, rotation))
        return self._replace(island=island, phase=Phase.EXPLORE, drawn=None)

    def _swap(self, seat: int, tile: Tile, swap: Swap) -> "AkrotiriState":
        player = self.players[seat]
        if self.swapped:
            raise IllegalAction("A turn allows one swap, and this tile must be placed.")
        if not self.supply:
            raise IllegalAction("The supply has no tile to swap for.")
        if swap.fish > player.fish or swap.gold > player.gold:
            raise IllegalAction(
                f"You have {player.fish} fish and {player.gold} gold, too few for {swap}."
            )
        player = self._holding(player, player.fish - swap.fish, player.gold - swap.gold)
        return self._replace(
            players=_with(self.players, seat, player),
            discarded=(*self.discarded, tile),
            swapped=True,
        )._draw()

    # 3. Explore

    def _explore(self, seat: int, action: Explore) -> "AkrotiriState":
        player = self.players[seat]
        if action.square is not None:
            player = self._walk(player, action.square)
        state = self._replace(
            players=_with(self.players, seat, player),
            to_move=1 - seat,
            phase=Phase.CHOOSE,
            swapped=False,
        )
        if action.goal:
            state = state._score(seat, action.goal)
            if len(state.players[seat].scored) == dict(self.rules.options)["goals_to_end"]:
                return state._end("goals")
            state = state._refill(seat)
        return state if state.supply else state._end("tiles")

    def _walk(self, player: Player, square: int) -> Player:
        if square not in BESIDE[player.explorer]:
            here = NAMES[player.explorer]
            if square == player.explorer:
                raise IllegalAction(f"The explorer is on {here} already: play stay.")
            raise IllegalAction(
                f"The square {NAMES[square]} is not beside the explorer, who is on {here}."
            )
        tile = self.island.tile_at(square)
        if tile is None:
            raise IllegalAction(f"The square {NAMES[square]} has no tile to go to.")
        player = player._replace(explorer=square)
        if tile.resource is Resource.FISH:
            return self._holding(player, player.fish + 1, player.gold)
        if tile.resource is Resource.GOLD:
            return self._holding(player, player.fish, player.gold + 1)
        return player

    def _score(self, seat: int, goal: Goal) -> "AkrotiriState":
        player = self.players[seat]
        if goal not in self.hands[seat]:
            raise IllegalAction(f"The card {goal} is not in your hand.")
        if not self.island.meets(goal, player.explorer):
            raise IllegalAction(unmet(self.island, goal, player.explorer))
        player = player._replace(
            scored=(*player.scored, goal),
            hand_size=player.hand_size - 1,
            seen_in_hand=_without(player.seen_in_hand, goal),
            score=player.score + goal.points,
        )
        hands = _with(self.hands, seat, _without(self.hands[seat], goal))
        return self._replace(players=_with(self.players, seat, player), hands=hands)

    def _refill(self, seat: int) -> "AkrotiriState":
        wanted = max(0, HAND - len(self.hands[seat]))
        hand = self.hands[seat] + self.deck[:wanted]
        return self._replace(
            players=_with(self.players, seat, self.players[seat]._replace(hand_size=len(hand))),
            hands=_with(self.hands, seat, hand),
            deck=self.deck[wanted:],
        )

    # The end

    def _holding(self, player: Player, fish: int, gold: int) -> Player:
        """The player with these resources, and the score that follows from them."""
        per_point = int(dict(self.rules.options)["resources_per_point"])
        score = sum(goal.points for goal in player.scored) + (fish + gold) // per_point
        return player._replace(fish=fish, gold=gold, score=score)

    def _end(self, reason: str, loser: int | None = None) -> "AkrotiriState":
        """The higher score wins, then more scored cards. A seat that withdrew loses regardless."""
        first, second = (
            (seat != loser, player.score, len(player.scored))
            for seat, player in enumerate(self.players)
        )
        ranks = (1 + (first < second), 1 + (second < first))
        outcome = Outcome(ranks, reason, tuple(player.score for player in self.players))
        return self._replace(to_move=None, phase=None, outcome=outcome)


class AkrotiriView(NamedTuple):
    """What one seat, or a spectator, knows."""

    rules: Rules
    seat: int | None
    to_move: int | None
    board: tuple[PlacedTile, ...]
    """In the order of their placing."""
    players: tuple[Player, ...]
    hand: tuple[Goal, ...]
    """The seat's own cards. Empty for a spectator."""
    row: tuple[Goal, ...]
    phase: Phase | None
    """None once the match is over."""
    drawn: Tile | None
    swapped: bool
    discarded: tuple[Tile, ...]
    supply_size: int
    deck_size: int

    def parse(self, text: str) -> AkrotiriAction:
        return parse_action(text, self.drawn)

    def unseen_tiles(self) -> list[Tile]:
        """The tiles of the supply, in the order of the box."""
        seen = {self.drawn, *self.discarded, *(placed.tile for placed in self.board)}
        return [tile for tile in TILES if tile not in seen]

    def unseen_goals(self) -> list[Goal]:
        """The cards that are in the deck or hidden in a hand, in the order of the box."""
        seen = {*self.row, *self.hand}
        for player in self.players:
            seen.update(player.scored, player.seen_in_hand)
        return [goal for goal in GOALS if goal not in seen]

    def sample(self, rng: random.Random | None = None) -> AkrotiriState:
        if self.to_move is None:
            raise GameError("The match is over.")
        shuffle = rng.shuffle if rng else random.shuffle
        supply, cards = self.unseen_tiles(), self.unseen_goals()
        shuffle(supply)
        shuffle(cards)
        hands = []
        for seat, player in enumerate(self.players):
            known = self.hand if seat == self.seat else player.seen_in_hand
            hands.append((*known, *(cards.pop() for _ in range(player.hand_size - len(known)))))
        return AkrotiriState(
            self.rules,
            Island.of(self.board),
            self.players,
            tuple(hands),
            self.row,
            tuple(cards),
            tuple(supply),
            self.discarded,
            self.to_move,
            self.phase,
            self.drawn,
            self.swapped,
        )


def _with(pair: tuple[_T, ...], seat: int, value: _T) -> tuple[_T, ...]:
    return (pair[0], value) if seat else (value, pair[1])


def _without(goals: tuple[Goal, ...], goal: Goal) -> tuple[Goal, ...]:
    return tuple(other for other in goals if other is not goal)
