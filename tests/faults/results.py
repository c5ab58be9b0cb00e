"""What must never change: the matches that have ended, their records, and the ladders."""

import json

from thera.v1 import lobby_pb2
from thera_client import Client, TheraError, is_over


async def read_results(address):
    """Everything that a visitor can see of them, by a name for each thing."""
    results = {}
    async with Client(address, remember=False, patience=600) as client:
        async for match in client.list_matches():
            if is_over(match):
                results["summary", match.id] = match
                try:
                    results["record", match.id] = json.loads(await client.export_match(match.id))
                except TheraError as error:
                    results["record", match.id] = error.reason
        every = lobby_pb2.ListLaddersRequest()
        async for ladder in client._list(lambda n: n.lobby.ListLadders, every, lambda p: p.ladders):
            request = lobby_pb2.ListRatingsRequest(rules=ladder.rules)
            rows = client._list(lambda n: n.lobby.ListRatings, request, lambda p: p.ratings)
            # Matches that end together may be rated in either order, so only the counts are fixed.
            results["ladder", ladder.name] = {
                row.player: (row.matches, row.wins, row.draws) async for row in rows
            }
    return results


def changes(before, after, when):
    """A sentence for each thing of `before` that is not the same `after`."""
    return [
        f"changed: {when}, the {kind} of {name} is {after.get((kind, name))!r}, not {value!r}"
        for (kind, name), value in before.items()
        if after.get((kind, name)) != value
    ]
