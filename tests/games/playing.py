"""Seeded matches for tests."""

import itertools
import json
from random import Random

from thera_games.records import Record
from thera_games.registry import GAMES, find_game


def rule_sets(game):
    """Every seat count with every mix of each option's default, first and last value."""
    choices = [dict.fromkeys((o.default, o.values[0], o.values[-1])) for o in game.options]
    for seats, *values in itertools.product(game.seat_counts, *choices):
        options = {option.name: value for option, value in zip(game.options, values, strict=True)}
        if seats == 4 or not options.get("teams"):
            yield game.rules(seats, options)


RULE_SETS = [rules for game in GAMES.values() for rules in rule_sets(game)]


def label(rules):
    return "-".join(map(str, (rules.game, rules.seats, *dict(rules.options).values())))


def random_match(rules, seed):
    """The record of a match of random actions, and all its states."""
    game, rng = find_game(rules.game), Random(seed)
    deal = game.deal(rules, rng)
    states, actions = [game.start(rules, deal)], []
    while legal := states[-1].legal_actions():
        actions.append(rng.choice(legal))
        states.append(states[-1].play(actions[-1]))
    return Record(rules, deal, tuple(map(str, actions))), states


def replay(game, *actions, **fields):
    text = json.dumps({"format": 1, "game": game, "actions": actions, **fields})
    return Record.from_json(text).replay()


def legal(state):
    return {str(action) for action in state.legal_actions()}


def after(state, *texts):
    for text in texts:
        state = state.play(state.view(state.to_move).parse(text))
    return state
