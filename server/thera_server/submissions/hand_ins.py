"""Takes versions into a tournament, and puts them in play. Each call is safe to repeat."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from thera.v1 import error_pb2 as why
from thera.v1 import submission_pb2 as pb
from thera_contests import events
from thera_contests.events import Event, Status
from thera_server.errors import Refused, StoreUnavailable
from thera_server.limits import Limits
from thera_server.store import Store
from thera_server.store.players import Account
from thera_server.store.submissions.work import Work
from thera_server.submissions.versions import Version, VersionId, Versions
from thera_server.tournaments import terms
from thera_server.tournaments.cache import StoredTournament, TournamentCache
from thera_server.tournaments.entries import Entries
from thera_server.tournaments.handed_in import Trials
from thera_server.tournaments.permissions import (
    check_hand_ins_are_on,
    check_not_cancelled,
    is_referee,
    not_allowed,
    wrong_status,
)


class Roles(NamedTuple):
    entrant: str
    """The entrant for whom the player hands in. Empty if there is none."""
    is_organiser: bool
    in_play: dict[str, int]
    """The number of each entrant's version that is in play."""


@dataclass(frozen=True)
class HandIns:
    _store: Store
    _limits: Limits
    _tournaments: TournamentCache
    _entries: Entries
    _versions: Versions
    _trials: Trials

    async def check(self, tournament_id: str, player: str) -> str:
        """The entrant for whom a player may hand in now, or a refusal. Nothing changes."""
        check_hand_ins_are_on(self._limits)
        (account,) = await self._entries.accounts([player])
        async with self._tournaments.opened(tournament_id) as tournament:
            entrant = await self._entrant(tournament, account) or account.name
            await self._admit(tournament, entrant, await self._store.tournaments.now_ms())
            return entrant

    async def roles(self, tournament_id: str, player: str) -> Roles:
        (account,) = await self._entries.accounts([player])
        async with self._tournaments.opened(tournament_id) as tournament:
            in_play = {name: e.version for name, e in tournament.entrants.items() if e.version}
            entrant = await self._entrant(tournament, account)
            return Roles(entrant, is_referee(player, tournament), in_play)

    async def queue(self, version: Version) -> None:
        """Enters its player if need be. If it came too late after all, it is refused."""

        async def decide(tournament: StoredTournament) -> list[Event]:
            if (version.player, version.number) in tournament.hand_ins.handed_in:
                return []
            try:
                entered = await self._admit(tournament, version.player, version.created_ms)
            except StoreUnavailable:
                raise
            except Refused as refusal:
                await self._versions.record_verdict(
                    version.id, pb.VERSION_STATUS_REFUSED, refusal.message
                )
                raise
            return [*entered, events.HandedIn(version.player, version.number)]

        if version.pending:
            tournament, _ = await self._tournaments.change(version.tournament_id, decide)
            await self._trials.queue_newest(tournament, [version.player])

    async def field(self, version: Version) -> None:
        """Puts an accepted version back in play, before the deadline."""

        async def decide(tournament: StoredTournament) -> list[Event]:
            entrant = tournament.entrants.get(version.player)
            if entrant and entrant.version == version.number:
                return []
            now_ms = await self._store.tournaments.now_ms()
            entered = await self._admit(tournament, version.player, now_ms)
            return [*entered, events.Fielded(version.player, version.number, version.digest)]

        await self._tournaments.change(version.tournament_id, decide)

    async def settle(self, version_id: VersionId, accepted: Version | None = None) -> None:
        """The version waits no more. If it is `accepted`, it plays, and supersedes older ones."""
        _, player, number = version_id

        async def decide(tournament: StoredTournament) -> list[Event]:
            hand_ins = tournament.hand_ins
            if number not in (pending := hand_ins.pending.get(player, set())):
                return []
            news: list[Event] = [events.Judged(player, number)]
            is_newest = number > hand_ins.newest_accepted.get(player, 0)
            if not (accepted and is_newest and player in tournament.entrants):
                return news
            for older in sorted(each for each in pending if each < number):
                await self._versions.record_verdict(
                    version_id._replace(number=older),
                    pb.VERSION_STATUS_SUPERSEDED,
                    f"Version {number} was accepted before this one was tried.",
                )
                news.append(events.Judged(player, older))
            return [*news, events.Fielded(player, number, accepted.digest)]

        try:
            tournament, _ = await self._tournaments.change(version_id.tournament_id, decide)
        except Refused as refusal:
            if refusal.reason != why.ERROR_REASON_TOURNAMENT_NOT_FOUND:  # Retention has deleted it.
                raise
        else:
            await self._trials.queue_newest(tournament, [player])

    async def waiting_for(self, version: Version) -> str:
        """What a pending version waits for, in a sentence."""
        if await self._store.work.is_leased(str(version.id)):
            return "It is playing its trial." if version.built else "It is being built."
        if not await self._store.work.has_runner():
            if self._limits.runners:
                return "It waits for the server's runner to start."
            return "It waits for a runner, and none is online: tell the host."
        async with self._tournaments.opened(version.tournament_id) as tournament:
            newest = max(tournament.hand_ins.pending.get(version.player, ()), default=0)
        if newest > version.number:
            return f"It waits for the verdict on version {newest}."
        return "It waits for a free runner."

    async def queue_strays(self) -> None:
        """Queues the versions that a node stored just before it died."""
        pending = sorted(await self._versions.pending())
        for tournament_id, ids in groupby(pending, lambda each: each.tournament_id):
            with suppress(Refused):
                async with self._tournaments.opened(tournament_id) as tournament:
                    known = tournament.hand_ins.pending
                    strays = [each for each in ids if each.number not in known.get(each.player, ())]
                for stray in strays:
                    await self._queue_stray(tournament, stray)

    async def _queue_stray(self, tournament: StoredTournament, stray: VersionId) -> None:
        if stray[1:] in tournament.hand_ins.handed_in:  # Only its verdict was not recorded.
            memory_bytes = tournament.setup.message.hand_in.memory_bytes
            work = Work(tournament.id, memory_bytes, player=stray.player, number=stray.number)
            await self._store.work.add(work)
        elif version := await self._versions.get(stray):
            await self.queue(version)

    async def _entrant(self, tournament: StoredTournament, account: Account) -> str:
        """The player's own entry or, where an author has only one, that of their team or bot."""
        entrants, setup, players = tournament.entrants, tournament.setup, self._store.players
        if account.name in entrants:
            return account.name
        if setup.message.entries_per_author > 1 or setup.organiser in (account.name, account.owner):
            return ""
        kin = entrants if account.team else [account.author, *await players.bots(account.author)]
        found = await players.by_name([name for name in kin if name in entrants])
        names = [each.name for each in found if each and each.author == account.author]
        return min(names, key=lambda name: entrants[name].withdrawn, default="")

    async def _admit(self, tournament: StoredTournament, player: str, now_ms: int) -> list[Event]:
        """What enters a player who hands in at that time, if anything must. Raises `Refused`."""
        setup, hand_ins, entrants = tournament.setup, tournament.hand_ins, tournament.entrants
        ask = f"ask {setup.organiser}"
        if not setup.has_hand_ins:
            raise wrong_status(
                "This tournament takes no handed-in bots: enter it, and keep your bot online."
            )
        check_not_cancelled(tournament)
        if not hand_ins.is_open_for(player, now_ms):
            ends = hand_ins.deadline_ms, hand_ins.extensions.get(player, 0)
            end_ms = min(now_ms, max(each or 0 for each in ends))
            raise wrong_status(f"Handing in ended at {terms.as_text(end_ms)}: {ask} for longer.")
        if player in entrants:
            if entrants[player].withdrawn:
                raise not_allowed(f"You are out of this tournament: {ask} to enter you again.")
            return []
        if not (setup.message.open or is_referee(player, tournament)):
            raise not_allowed(f"This tournament is not open to all: {ask} to enter you.")
        if tournament.status is not Status.OPEN and not hand_ins.is_league:
            raise not_allowed(f"The tournament has started: {ask} to enter you.")
        self._entries.check_size(tournament.shape, len(entrants) + 1)
        staying = [name for name, entrant in entrants.items() if not entrant.withdrawn]
        await self._entries.check_authors(setup, staying, await self._entries.accounts([player]))
        return [events.Entered([player])]
