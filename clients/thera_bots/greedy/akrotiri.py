"""`greedy` in Akrotiri: the most points this turn, then the shortest walk to a card that is met.

It always draws a tile, and never swaps: the other choices gain nothing within the turn.
"""

from thera_games.akrotiri.actions import AkrotiriAction, Draw, Explore, Place
from thera_games.akrotiri.rules import AkrotiriState
from thera_games.akrotiri.squares import BESIDE, SIZE

_WIN = 1_000
_LETS_THE_RIVAL_WIN = -100
_PROSPECT = 0.5
"""The share of a met card's points that it is worth before it is scored, if one step away."""
_RESOURCE = 0.01
"""So that a resource that does not yet make a point is still picked up."""


def worth(state: AkrotiriState, action: AkrotiriAction) -> float:
    match action:
        case Draw():
            return 0
        case Place():
            after = state.play(action)
            return max(worth(after, explore) for explore in after.legal_actions())
        case Explore():
            return _after_turn(state, action)
    return -2 * _WIN


def _after_turn(state: AkrotiriState, explore: Explore) -> float:
    seat, after = state.to_move, state.play(explore)
    assert seat is not None
    if after.outcome:
        return _WIN * (after.outcome.ranks[1 - seat] - after.outcome.ranks[seat])
    me = after.players[seat]
    # The hand before the turn: a refill in a sampled state would be a guess.
    hand = [goal for goal in state.hands[seat] if goal is not explore.goal]
    prospects = [
        goal.points * _PROSPECT / max(1, _distance(me.explorer, laid.square))
        for laid in after.island.tiles
        if laid.tile.temple
        for goal in hand
        if after.island.meets(goal, laid.square)
    ]
    total = me.score + _RESOURCE * (me.fish + me.gold) + max(prospects, default=0)
    return total + _LETS_THE_RIVAL_WIN * _is_seen_to_win(after, 1 - seat)


def _is_seen_to_win(state: AkrotiriState, seat: int) -> bool:
    """Whether the seat can end the match in front, with a card that it took from the row."""
    player, other = state.players[seat], state.players[1 - seat]
    if len(player.scored) + 1 != dict(state.rules.options)["goals_to_end"]:
        return False
    return any(
        state.island.meets(goal, square)
        and (player.score + goal.points, len(player.scored) + 1) > (other.score, len(other.scored))
        for goal in player.seen_in_hand
        for square in (player.explorer, *BESIDE[player.explorer])
    )


def _distance(square: int, other: int) -> int:
    return abs(square % SIZE - other % SIZE) + abs(square // SIZE - other // SIZE)
