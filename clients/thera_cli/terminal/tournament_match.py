"""What a match is to its tournament: which one, what is at stake, and what came of it."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

from thera.v1.match_pb2 import ABORT_REASON_CANCELLED, MATCH_STATUS_ABORTED, Match
from thera.v1.tournament_pb2 import PAIRING_STATUS_CALLED, PAIRING_STATUS_DECIDED, Pairing
from thera_cli.terminal import wording
from thera_client import Client, TheraError
from thera_games import endings
from thera_games.text import listed
from thera_system.text import printable

_VERDICT_POLLS, _VERDICT_POLL_SECONDS = 20, 0.25
_LONGEST_TITLE = 32


@dataclass(frozen=True, slots=True)
class TournamentMatch:
    title: str
    pairing: Pairing | None
    """None once the tournament has taken the match back."""

    @classmethod
    async def read(cls, client: Client, match: Match) -> Self | None:
        """None if the match belongs to no tournament."""
        if not match.tournament_id:
            return None
        return cls(await _title(client, match.tournament_id), await _pairing(client, match))

    async def with_verdict(self, client: Client, match: Match) -> Self:
        """For a match that is over. The tournament takes a moment to judge an aborted one."""
        if match.status != MATCH_STATUS_ABORTED:
            return self
        for _ in range(_VERDICT_POLLS):
            pairing = await _pairing(client, match)
            if not pairing or pairing.status != PAIRING_STATUS_CALLED:
                break
            await asyncio.sleep(_VERDICT_POLL_SECONDS)
        return replace(self, pairing=pairing)

    @property
    def name(self) -> str:
        return f"{self.title}, round {self.pairing.round}" if self.pairing else self.title

    @property
    def is_decided(self) -> bool:
        return self.pairing is not None and self.pairing.status == PAIRING_STATUS_DECIDED

    def result(self, match: Match) -> str:
        """How a match that is over ended. A forfeit aborts it, but is a win and a loss."""
        pairing = self.pairing
        if match.status != MATCH_STATUS_ABORTED:
            return endings.sentence(match)
        if pairing and self.is_decided:
            return _verdict(pairing)
        if pairing and pairing.status == PAIRING_STATUS_CALLED:
            return "The match was not played. The tournament is judging it."
        if match.abort_reason == ABORT_REASON_CANCELLED:
            return "The match is put off. Nobody loses by that."
        return f"{endings.sentence(match)} It does not count."


def result(match: Match, tournament: TournamentMatch | None) -> str:
    return tournament.result(match) if tournament else endings.sentence(match)


def _verdict(pairing: Pairing) -> str:
    names = list(map(printable, pairing.players))
    best = [name for name, points in zip(names, pairing.points, strict=False) if points > 0.5]
    causes = [f"{names[each.seat]} {printable(each.description)}" for each in pairing.forfeits]
    if not best:
        return f"Nobody wins: {listed(causes) if causes else 'a referee has ruled so'}."
    who = f"{listed(best)} {'wins' if len(best) == 1 else 'win'}"
    return f"{who} by forfeit: {listed(causes)}." if causes else f"{who} by a ruling."


async def _title(client: Client, tournament_id: str) -> str:
    with suppress(TheraError):  # A match can be shown without it.
        title = printable((await client.get_tournament(tournament_id)).setup.title)
        # Titles often differ only at the end, as in a year or a group.
        return (
            title
            if len(title) <= _LONGEST_TITLE
            else f"{title[: _LONGEST_TITLE - 13]}...{title[-10:]}"
        )
    return "A tournament"


async def _pairing(client: Client, match: Match) -> Pairing | None:
    player = match.seats[0].player or match.seats[0].reserved_for
    with suppress(TheraError):
        found = client.list_pairings(match.tournament_id, player=player, match_id=match.id)
        return next(iter([each async for each in found]), None)
    return None


class Titles:
    """The titles of the tournaments to which listed matches belong. Each is asked for once."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._known: dict[str, str] = {}

    async def learn(self, matches: Iterable[Match]) -> None:
        for tournament_id in {match.tournament_id for match in matches} - {"", *self._known}:
            self._known[tournament_id] = await _title(self._client, tournament_id)

    def of(self, match: Match) -> str:
        """Empty if the match belongs to no tournament."""
        return self._known.get(match.tournament_id, "")


async def standing(client: Client, match: Match) -> str:
    """As `wording.standing`, but a match that was forfeited has its winner."""
    if match.tournament_id and match.status == MATCH_STATUS_ABORTED:
        pairing = await _pairing(client, match)
        if pairing and pairing.status == PAIRING_STATUS_DECIDED:
            return _verdict(pairing)
    return wording.standing(match)
