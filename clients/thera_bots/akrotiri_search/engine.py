"""Choosing among plans for the rest of the turn, by successive halving.

The plans that the rollout policy rates highest are each played forward in the same sampled deals.
The time is cut into equal stages, and after each the worse half of the plans is dropped.
"""

import math
import time
from random import Random

import numpy as np

from thera_bots.akrotiri_search.compiled_rules import position_of
from thera_bots.akrotiri_search.layout import NONE, Array
from thera_bots.akrotiri_search.playouts import rate_plans, try_plans
from thera_bots.akrotiri_search.rollout_policy import load_weights
from thera_bots.analysis import Analysis
from thera_games.akrotiri import Akrotiri
from thera_games.akrotiri.actions import SWAP_PRICE, AkrotiriAction, Explore, Place, Swap
from thera_games.akrotiri.rules import AkrotiriState, AkrotiriView
from thera_games.game import Action, GameError, View

Plan = tuple[AkrotiriAction, ...]
"""The actions of the turn, up to its end or up to the next tile that is drawn."""

_WEIGHTS = load_weights()
_HORIZON = 6
"""Turns played forward, the present one included."""
_MAX_PLANS = 16
_DEALS_A_STAGE = 20_000
"""More would change next to nothing."""
_PLAYOUTS_A_CALL = 48
"""How many playouts run between two readings of the clock."""
_POINT_VALUE = 0.1
"""About what one point is worth, on the scale from -1 to 1."""
_PRIOR_DEALS = 12
"""The number of deals that count for as much as the rollout policy's own rating of a plan."""
_SAME_SQUARE_PENALTY = 0.3
"""Taken off a plan that differs from an earlier one only in its rotation, to vary the plans."""


def warm_up() -> None:
    game = Akrotiri()
    rules = game.rules()
    analyse(game.start(rules, game.deal(rules, Random(0))).view(0), 0)


def analyse(
    view: View, seconds: float, *, max_depth: int | None = None, rng: Random | None = None
) -> Analysis:
    """With a `max_depth`, it looks so many turns ahead, in a few deals only."""
    return _search(view, seconds, max_depth, rng or Random())


def appraise(view: View, action: Action, seconds: float) -> Analysis:
    """The best of the plans that begin with the action."""
    return _search(view, seconds, None, Random(), Akrotiri.actions[action.id])


def _search(
    view: View,
    seconds: float,
    max_depth: int | None,
    rng: Random,
    first: AkrotiriAction | None = None,
) -> Analysis:
    started = time.monotonic()
    if not isinstance(view, AkrotiriView) or view.seat is None or view.seat != view.to_move:
        raise GameError(
            "This search needs an Akrotiri view of the seat to move. "
            "Pass `state.view(state.to_move)` of a match that is not over."
        )
    state = view.sample(rng)
    plans = _plans(state)
    if first:
        plans = [plan for plan in plans if plan[0] == first] or [(first,)]
    for plan in plans:
        if _wins(state, plan):
            return Analysis(plan[0], 1.0, plan, depth=1, nodes=len(plans), wins_in=len(plan))

    candidates = _Candidates(view, state, plans, rng, turns=max_depth or _HORIZON)
    stages = max(1, math.ceil(math.log2(len(candidates.remaining))))
    most_deals = _DEALS_A_STAGE if max_depth is None else _PRIOR_DEALS
    for stage in range(1, stages + 1):
        stage_end, last_deal = started + seconds * stage / stages, candidates.deals + most_deals
        while not candidates.deals or (
            candidates.deals < last_deal and time.monotonic() < stage_end
        ):
            candidates.run()
        candidates.drop_worse_half()
        if not first and len({plans[number][0] for number in candidates.remaining}) == 1:
            break
    best = candidates.remaining[0]
    value = float(candidates.totals[best]) / candidates.deals
    return Analysis(plans[best][0], value, plans[best], candidates.turns, candidates.playouts)


def _plans(state: AkrotiriState) -> list[Plan]:
    plans: list[Plan] = []
    for action in state.legal_actions():
        if isinstance(action, Place):
            plans += [(action, explore) for explore in state.play(action).legal_actions()]
        # Fish and gold are worth the same, so one swap stands for all.
        elif not (isinstance(action, Swap) and isinstance(plans[-1][0], Swap)):
            plans.append((action,))
    return plans


def _wins(state: AkrotiriState, plan: Plan) -> bool:
    """Whether the plan ends the match with a win, whatever is hidden."""
    last, seat = plan[-1], state.to_move
    if seat is None or not isinstance(last, Explore) or (state.supply and not last.goal):
        return False
    for action in plan:
        state = state.play(action)
    return state.outcome is not None and state.outcome.ranks[1 - seat] == 2


class _Candidates:
    """The plans that have not been dropped yet, best first, and their results so far."""

    def __init__(
        self, view: AkrotiriView, state: AkrotiriState, plans: list[Plan], rng: Random, turns: int
    ) -> None:
        self.turns = turns
        self.deals = self.playouts = 0
        self.totals = np.zeros(len(plans))
        self._positions = np.repeat(position_of(state), 2)
        self._ids = np.array([(plan[0].id, plan[1].id if plan[1:] else NONE) for plan in plans])
        self._tiles = np.array([tile.number for tile in view.unseen_tiles()], dtype="i1")
        self._cards = np.array([goal.number for goal in view.unseen_goals()], dtype="i1")
        self._rng = np.random.default_rng(rng.getrandbits(64))

        self._priors = np.zeros(len(plans))
        rate_plans(self._positions, _WEIGHTS, self._ids, self._priors)
        priority = self._priors + self._rng.random(len(plans)) / 1000
        seen = set()
        for number, (first, *rest) in enumerate(plans):
            if isinstance(first, Place):
                priority[number] -= _SAME_SQUARE_PENALTY * ((first.square, *rest) in seen)
                seen.add((first.square, *rest))
        self.remaining: list[int] = np.argsort(-priority)[:_MAX_PLANS].tolist()
        # The rollout policy cannot rate a swap, so one is always tried, rated its price lower.
        if len(plans) > 1 and isinstance(plans[-1][0], Swap):
            swap = len(plans) - 1
            self._priors[swap] = self._priors[self.remaining[-2]] - SWAP_PRICE
            self.remaining[-1] = swap

    def run(self) -> None:
        deals = max(1, _PLAYOUTS_A_CALL // len(self.remaining))
        supplies, cards = self._shuffled(self._tiles, deals), self._shuffled(self._cards, deals)
        totals = np.zeros(len(self.remaining))
        plans = self._ids[self.remaining]
        try_plans(self._positions, _WEIGHTS, plans, supplies, cards, self.turns, totals)
        self.totals[self.remaining] += totals
        self.deals += deals
        self.playouts += deals * len(self.remaining)

    def drop_worse_half(self) -> None:
        scores = self.totals + _PRIOR_DEALS * _POINT_VALUE * self._priors
        self.remaining.sort(key=lambda number: -scores[number])
        del self.remaining[(len(self.remaining) + 1) // 2 :]

    def _shuffled(self, pieces: Array, count: int) -> Array:
        return np.ascontiguousarray(self._rng.permuted(np.tile(pieces, (count, 1)), axis=1))
