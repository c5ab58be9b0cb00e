"""Keeps a node's copy of a league rated. Fits are not stored, except in a checkpoint."""

import asyncio

from thera_contests.league.league import FINAL, League, Scoreboard
from thera_contests.tournament import Tournament


async def fit_if_due(tournament: Tournament, league: League) -> None:
    """Call while the tournament is opened. A league's last standings come from an exact fit."""
    at_rest = tournament.is_resting
    for number, board in league.boards.items():
        is_last = tournament.over and number == FINAL and board.ratings.unfitted
        if is_last or board.ratings.is_due_for_fit(at_rest=at_rest or number != league.round):
            await fit(league, board)


async def fit(league: League, board: Scoreboard) -> None:
    board.ratings.adopt(await asyncio.to_thread(board.ratings.fitted, league.left_out()))
