"""`greedy` in Santorini: stand high, near the centre, with somewhere higher to go."""

from thera_games.santorini.actions import SantoriniAction
from thera_games.santorini.board import NEXT_TO, TOP
from thera_games.santorini.rules import SantoriniState

_WIN = 10_000
_LETS_A_RIVAL_WIN = -1_000
_LEVEL = 10
_STEP_UP = 2
_NEIGHBOUR = 0.2


def worth(state: SantoriniState, action: SantoriniAction) -> float:
    seat, after = state.to_move, state.play(action)
    assert seat is not None
    if after.outcome:
        return _WIN if after.outcome.ranks[seat] == 1 else -_WIN
    levels, above, domes = after.buildings
    total = 0.0
    for number, side in enumerate(after.sides):
        mine = number == seat % len(after.sides)
        for square in side.workers:
            level = levels[square]
            free = NEXT_TO[square] & ~(after.occupied | domes)
            can_rise = bool(free & above[level] & ~above[level + 1])
            height_worth = _LEVEL * level + _STEP_UP * can_rise * (level + 1)
            total += height_worth + _NEIGHBOUR * free.bit_count() if mine else -height_worth
            if can_rise and level == TOP - 1 and not mine:
                total += _LETS_A_RIVAL_WIN
    return total
