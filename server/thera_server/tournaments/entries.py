"""Whom a tournament can take: players who exist, within its size and each author's allowance."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from thera.v1 import error_pb2 as why
from thera_contests.shape import Shape
from thera_games.text import counted, listed, quote
from thera_server.errors import LimitReached, Refused
from thera_server.limits import Limits
from thera_server.players.accounts import is_name
from thera_server.store import Store
from thera_server.store.players import Account
from thera_server.tournaments.setup import TournamentSetup

_MOST_NAMED = 50


@dataclass(frozen=True)
class Entries:
    _store: Store
    _limits: Limits

    async def accounts(self, names: Sequence[str]) -> list[Account]:
        """The accounts, without duplicates. One refusal names all the players that are unknown."""
        wanted = list({name.lower(): name for name in names}.values())
        self._check_count(len(wanted))
        valid = list(filter(is_name, wanted))
        found = dict(zip(valid, await self._store.players.by_name(valid), strict=True))
        if unknown := [
            name if name in found else quote(name) for name in wanted if not found.get(name)
        ]:
            who = "is no player" if len(unknown) == 1 else "are no players"
            message = f"There {who} named {_some_of(unknown, 'or')}."
            raise Refused(why.ERROR_REASON_PLAYER_NOT_FOUND, message)
        return list(filter(None, found.values()))

    def check_size(self, shape: Shape, entrants: int) -> None:
        self._check_count(entrants)
        if (matches := shape.match_count(entrants)) > (most := self._limits.max_tournament_matches):
            remedy = (
                "a shorter final" if shape.final_matches else "a Swiss, or fewer matches per pair"
            )
            raise LimitReached(
                f"With {entrants} entrants that makes {matches} matches, and a tournament may have "
                f"{most} (max_tournament_matches): choose {remedy}."
            )

    async def check_authors(
        self, setup: TournamentSetup, entered: Sequence[str], new: Sequence[Account]
    ) -> None:
        """House bots are exempt, and so are the organiser and the organiser's bots."""
        by_author: defaultdict[str, list[str]] = defaultdict(list)
        for account in (*filter(None, await self._store.players.by_name(entered)), *new):
            if not account.house and setup.organiser not in (account.name, account.owner):
                by_author[account.author].append(account.name)
        most = setup.message.entries_per_author
        for account in new:
            if len(names := by_author[account.author]) > most and account.name in names:
                raise LimitReached(
                    f"The players {_some_of(names, 'and')} are of one author or team, which may "
                    f"have {counted(most, 'entrant', 'entrants')} here: choose among them, or the "
                    "organiser can allow more (--entries-per-author)."
                )

    def _check_count(self, count: int) -> None:
        if count > (most := self._limits.max_entrants):
            raise LimitReached(f"A tournament may have {most} entrants (max_entrants).")


def _some_of(names: list[str], conjunction: str) -> str:
    more = [f"{len(names) - _MOST_NAMED} others"] if names[_MOST_NAMED:] else []
    return listed(names[:_MOST_NAMED] + more, conjunction)
