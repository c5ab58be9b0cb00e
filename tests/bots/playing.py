"""Bots against each other with no server, and turns for them to take."""

import asyncio
import inspect
import random

from thera_client.bot import LocalTurn
from thera_games.registry import find_game


def choice(bot, state, budget=0.0):
    turn = LocalTurn(state.view(state.to_move), state.legal_actions(), budget)
    chosen = bot().choose(turn)
    if inspect.isawaitable(chosen):
        chosen = asyncio.run(chosen)
    return find_game(turn.rules.game).action(getattr(chosen, "id", chosen))


def share_won(bot, rules, matches):
    """Against random actions in every other seat. The bot's seat rotates."""
    game, wins = find_game(rules.game), 0
    for number in range(matches):
        random.seed(number)
        seat, state = (
            number % rules.seats,
            game.start(rules, game.deal(rules, random.Random(number))),
        )
        while state.outcome is None:
            mine = state.to_move == seat
            state = state.play(choice(bot, state) if mine else random.choice(state.legal_actions()))
        wins += state.outcome.ranks[seat] == 1
    return wins / matches
