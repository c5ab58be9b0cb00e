"""Converts the lines of a backup of format 1. That holds no result but those of tournaments."""

import asyncio
import struct
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise

from thera.v1 import game_pb2
from thera_server.matches import updates
from thera_server.matches.state import MatchState
from thera_server.migration.converter import Converter, Known
from thera_server.store.backup import batches
from thera_server.store.tournaments import Entry
from thera_server.tournaments.cache import StoredTournament


async def convert_tournaments(converter: Converter, logs: Mapping[str, list[Entry]]) -> None:
    for tournament_id, entries in logs.items():
        with suppress(ValueError, LookupError):  # The restore says that it is damaged.
            text = await converter.tournament(tournament_id, entries[0].text)
            entries[0] = entries[0]._replace(text=text)


def tournament_results(logs: Mapping[str, Sequence[Entry]]) -> dict[str, game_pb2.Outcome]:
    """By match."""
    results = {}
    for tournament_id, (first, *entries) in logs.items():
        with suppress(ValueError, LookupError, TypeError):
            tournament = StoredTournament(tournament_id, first)
            for entry in entries:
                tournament.take(entry)
            for pairing in tournament.pairings:
                if (result := pairing.result) and result.ranks:
                    outcome = game_pb2.Outcome(ranks=result.ranks, reason=result.reason)
                    results[tournament.match_id(pairing)] = outcome
    return results


async def convert_matches(
    converter: Converter,
    logs: Mapping[str, bytes],
    results: Mapping[str, game_pb2.Outcome],
    order: Sequence[tuple[str, bool]],
    is_overdue: Callable[[MatchState], bool],
) -> dict[str, MatchState]:
    """`order` has every match of the file, with whether it is known to be over."""

    async def convert(match_id: str, known: Known) -> None:
        with suppress(ValueError, LookupError, struct.error):  # The restore keeps a damaged log.
            converted[match_id] = await converter.match(match_id, logs[match_id], known)

    converted: dict[str, MatchState] = {}
    for some in batches(list(logs)):
        await asyncio.gather(*(convert(each, Known(results.get(each))) for each in some))
    # A match that had ended must not go on, as it would if the game's end has been put off. The
    # file has those that were over first, in the order of their ids.
    ascending = next((n for n, (a, b) in enumerate(pairwise(order), 1) if a[0] > b[0]), len(order))
    had_ended = False
    for number, (match_id, is_over) in reversed(list(enumerate(order))):
        match = converted.get(match_id)
        if match and not match.over and (had_ended or is_overdue(match)):
            await convert(match_id, Known(under_way=False))
        elif number < ascending:
            had_ended |= is_over or bool(match and match.state and match.state.outcome)
    converter.learn(map(updates.summary, converted.values()))
    return converted
