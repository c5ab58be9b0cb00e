"""Fit the instinct's weights by self-play: `python -m thera_bots.akrotiri_search.tune`.

An evolution strategy. Each step nudges the weights one way and the opposite way, plays the two
against each other on the same deals from both seats, and moves toward the winner.
"""

import argparse
import json
from pathlib import Path
from random import Random

import numpy as np

from thera_bots.akrotiri_search.layout import OVER, TABLE, Array
from thera_bots.akrotiri_search.playouts import standing
from thera_bots.akrotiri_search.rollout_policy import WEIGHT_NAMES, finish_turn, load_weights
from thera_bots.akrotiri_search.table import table_of
from thera_bots.compiling import compiled
from thera_games.akrotiri import Akrotiri

_DEALS = 4000
_DEALS_A_STEP = 8
_NUDGE = 0.3
"""Weights are positive, and move by factors."""
_RATE = 0.03


@compiled()
def duel(starts: Array, room: Array, one: Array, other: Array) -> float:
    """The mean standing of the weights `one`, which take each seat of each start in turn."""
    total = 0.0
    for number in range(2 * len(starts)):
        room[0] = starts[number // 2]
        table, seat = room[0], number % 2
        while table.phase != OVER:
            finish_turn(table, one if table.seat == seat else other)
        total += standing(table, one, seat)
    return total / (2 * len(starts))


def starting_tables(count: int, rng: Random) -> Array:
    """Mostly of the default rules."""
    game = Akrotiri()
    variants = [game.rules()] * 3 + [game.rules(options={"resources_per_point": 2})]
    tables = np.zeros(count, TABLE)
    for number, rules in enumerate(rng.choices(variants, k=count)):
        tables[number] = table_of(game.start(rules, game.deal(rules, rng)))[0]
    return tables


def tune(weights: Array, starts: Array, steps: int, dice: np.random.Generator) -> Array:
    room = starts[:1].copy()
    for step in range(steps):
        nudge = _NUDGE * dice.choice((-1.0, 1.0), len(weights))
        deals = starts[dice.integers(len(starts), size=_DEALS_A_STEP)]
        lead = duel(deals, room, weights * np.exp(nudge), weights * np.exp(-nudge))
        weights = weights * np.exp(_RATE * (1 - step / steps) * lead * nudge / _NUDGE)
    return weights


def main() -> None:
    parser = argparse.ArgumentParser(description="Improve weights.json by self-play.")
    parser.add_argument("--steps", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=Path(__file__).with_name("weights.json"))
    arguments = parser.parse_args()
    rng, before = Random(arguments.seed), load_weights()
    dice = np.random.default_rng(arguments.seed)
    after = tune(before, starting_tables(_DEALS, rng), arguments.steps, dice)
    unseen = starting_tables(_DEALS // 2, rng)
    lead = duel(unseen, unseen[:1].copy(), after, before)
    print(f"On fresh deals the new weights stand at {lead:+.3f} against the old, from -1 to 1.")
    if lead > 0:
        named = dict(zip(WEIGHT_NAMES, after.round(3).tolist(), strict=True))
        arguments.out.write_text(json.dumps(named, indent=2) + "\n")


if __name__ == "__main__":
    main()
