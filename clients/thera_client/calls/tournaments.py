"""The calls of `Client` that concern tournaments."""

import secrets
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from datetime import datetime

from google.protobuf.timestamp_pb2 import Timestamp

from thera.v1 import tournament_pb2 as pb
from thera.v1.match_pb2 import TimeControl
from thera_client.calls.base import BaseClient
from thera_client.messages import as_clock, as_rules
from thera_games import wire
from thera_games.game import Rules

_FORMATS = {
    "round-robin": pb.TOURNAMENT_FORMAT_ROUND_ROBIN,
    "swiss": pb.TOURNAMENT_FORMAT_SWISS,
    "knockout": pb.TOURNAMENT_FORMAT_KNOCKOUT,
    "league": pb.TOURNAMENT_FORMAT_LEAGUE,
}


def _time(moment: datetime | None) -> Timestamp | None:
    """One without a zone is in the local one."""
    if moment is None:
        return None
    (stamp := Timestamp()).FromDatetime(moment.astimezone())
    return stamp


class TournamentClient(BaseClient):
    async def create_tournament(
        self,
        rules: Rules | str,
        entrants: Sequence[str] = (),
        *,
        title: str = "",
        format: str = "round-robin",
        rounds: int = 0,
        matches_per_pair: int = 0,
        random_openings: bool = False,
        start: datetime | None = None,
        grace: float = 0,
        open: bool = False,
        clock: TimeControl | str | None = None,
        rated: bool = False,
        entries_per_author: int = 0,
        hand_in: bool = False,
        memory: int = 0,
        deadline: datetime | None = None,
        versions_from: str = "",
        final_matches: int = 0,
    ) -> pb.Tournament:
        """Create a tournament, as its organiser. Zero is the default.

        `grace` is in seconds, and `memory` in bytes. That, `deadline` and `versions_from`, an
        earlier tournament's id, are for one with `hand_in`, which a league always has.
        """
        hand_in = hand_in or format == "league"
        if not hand_in and (memory or deadline or versions_from):
            raise ValueError(
                "Only a tournament with hand_in has memory, deadline or versions_from."
            )
        terms = pb.HandIn(
            memory_bytes=memory, deadline=_time(deadline), versions_from=versions_from
        )
        if format not in _FORMATS:
            raise ValueError(f"A format is round-robin, swiss, knockout or league, not {format!r}.")
        setup = pb.TournamentSetup(
            title=title,
            rules=wire.rules_to_proto(as_rules(rules)),
            time_control=as_clock(clock),
            rated=rated,
            format=_FORMATS[format],
            rounds=rounds,
            matches_per_pair=matches_per_pair,
            random_openings=random_openings,
            start_time=_time(start),
            grace_ms=round(1000 * grace),
            open=open,
            entries_per_author=entries_per_author,
            hand_in=terms if hand_in else None,
            final_matches=final_matches,
        )
        request = pb.CreateTournamentRequest(
            request_id=secrets.token_hex(16), setup=setup, entrants=entrants
        )
        return (await self._write(lambda n: n.tournaments.CreateTournament, request)).tournament

    async def join_tournament(
        self, tournament_id: str, *players: str, reason: str = "", may_annul: bool = False
    ) -> pb.Tournament:
        """Enter oneself, or those named: one's own bots or, for the organiser, anyone."""
        request = pb.JoinTournamentRequest(
            tournament_id=tournament_id, players=players, reason=reason, may_annul=may_annul
        )
        return (await self._write(lambda n: n.tournaments.JoinTournament, request)).tournament

    async def annulled_by_join(self, tournament_id: str, *players: str) -> list[pb.Pairing]:
        """What `join_tournament` would annul. Nothing changes."""
        request = pb.JoinTournamentRequest(
            tournament_id=tournament_id, players=players, dry_run=True
        )
        return list((await self._write(lambda n: n.tournaments.JoinTournament, request)).annulled)

    async def leave_tournament(self, tournament_id: str, player: str = "") -> pb.Tournament:
        request = pb.LeaveTournamentRequest(tournament_id=tournament_id, player=player)
        return (await self._write(lambda n: n.tournaments.LeaveTournament, request)).tournament

    async def start_tournament(self, tournament_id: str) -> pb.Tournament:
        request = pb.StartTournamentRequest(tournament_id=tournament_id)
        return (await self._write(lambda n: n.tournaments.StartTournament, request)).tournament

    async def pause_tournament(self, tournament_id: str) -> pb.Tournament:
        request = pb.PauseTournamentRequest(tournament_id=tournament_id)
        return (await self._write(lambda n: n.tournaments.PauseTournament, request)).tournament

    async def resume_tournament(self, tournament_id: str) -> pb.Tournament:
        request = pb.ResumeTournamentRequest(tournament_id=tournament_id)
        return (await self._write(lambda n: n.tournaments.ResumeTournament, request)).tournament

    async def cancel_tournament(self, tournament_id: str) -> pb.Tournament:
        request = pb.CancelTournamentRequest(tournament_id=tournament_id)
        return (await self._write(lambda n: n.tournaments.CancelTournament, request)).tournament

    async def redo_forfeits(
        self,
        tournament_id: str,
        *,
        player: str = "",
        since: datetime | None = None,
        reason: str = "",
    ) -> int:
        """Have forfeited matches played again. Returns how many."""
        request = pb.RedoForfeitsRequest(
            tournament_id=tournament_id, player=player, since_time=_time(since), reason=reason
        )
        return (await self._write(lambda n: n.tournaments.RedoForfeits, request)).count

    async def annulled_by_redo(
        self, tournament_id: str, *, player: str = "", since: datetime | None = None
    ) -> list[pb.Pairing]:
        """What `redo_forfeits` would annul. Nothing changes."""
        request = pb.RedoForfeitsRequest(
            tournament_id=tournament_id, player=player, since_time=_time(since), dry_run=True
        )
        return list((await self._write(lambda n: n.tournaments.RedoForfeits, request)).annulled)

    async def redo_match(
        self, tournament_id: str, match: str | int, *, reason: str = "", dry_run: bool = False
    ) -> list[pb.Pairing]:
        """Have a match played again, by its id or its pairing's number.

        Returns the pairings whose matches that annuls. With `dry_run`, nothing changes.
        """
        request = pb.RedoMatchRequest(
            tournament_id=tournament_id,
            match=str(match),
            reason=reason,
            dry_run=dry_run,
            request_id=secrets.token_hex(16),
        )
        return list((await self._write(lambda n: n.tournaments.RedoMatch, request)).annulled)

    async def set_result(
        self,
        tournament_id: str,
        match: str | int,
        ranks: Sequence[int],
        *,
        reason: str = "",
        dry_run: bool = False,
    ) -> list[pb.Pairing]:
        """Give each seat of a match its rank, from 1. The rest is as in `redo_match`."""
        request = pb.SetResultRequest(
            tournament_id=tournament_id,
            match=str(match),
            ranks=ranks,
            reason=reason,
            dry_run=dry_run,
        )
        return list((await self._write(lambda n: n.tournaments.SetResult, request)).annulled)

    async def disqualify(
        self, tournament_id: str, player: str, *, reason: str = "", dry_run: bool = False
    ) -> list[pb.Pairing]:
        """Take an entrant and their results out. The rest is as in `redo_match`."""
        request = pb.DisqualifyEntrantRequest(
            tournament_id=tournament_id, player=player, reason=reason, dry_run=dry_run
        )
        response = await self._write(lambda n: n.tournaments.DisqualifyEntrant, request)
        return list(response.annulled)

    async def edit_tournament(
        self,
        tournament_id: str,
        *,
        title: str | None = None,
        start: datetime | None = None,
        start_by_hand: bool = False,
        grace: float | None = None,
        entries_per_author: int | None = None,
        deadline: datetime | None = None,
        deadline_for: str = "",
        reason: str = "",
    ) -> pb.Tournament:
        """Change the terms that are given. `grace` is in seconds.

        With `deadline_for`, the deadline is that player's alone.
        """
        request = pb.EditTournamentRequest(
            tournament_id=tournament_id,
            reason=reason,
            title=title,
            start_time=_time(start),
            start_by_hand=start_by_hand,
            grace_ms=None if grace is None else round(1000 * grace),
            entries_per_author=entries_per_author,
            deadline=_time(deadline),
            deadline_for=deadline_for,
        )
        return (await self._write(lambda n: n.tournaments.EditTournament, request)).tournament

    async def get_tournament(self, tournament_id: str) -> pb.Tournament:
        """The tournament, with its `standings`."""
        request = pb.GetTournamentRequest(tournament_id=tournament_id)
        return (await self._read(lambda n: n.tournaments.GetTournament, request)).tournament

    async def watch_tournament(self, tournament_id: str) -> AsyncGenerator[pb.Tournament, None]:
        """The tournament at once and whenever it changes, until it is finished or cancelled."""
        await self._identity.recognise()
        request = pb.WatchTournamentRequest(tournament_id=tournament_id)
        stream = self._connection.stream(
            lambda n: n.tournaments.WatchTournament, request, self._token
        )
        async with aclosing(stream):
            async for response, _ in stream:
                yield response.tournament
                if response.tournament.HasField("end_time"):
                    return

    def list_tournaments(
        self, *, player: str = "", limit: int | None = None
    ) -> AsyncGenerator[pb.Tournament, None]:
        """Newest first, without standings: all, or those that a player organises or is in."""
        request = pb.ListTournamentsRequest(player=player)
        return self._list(
            lambda n: n.tournaments.ListTournaments, request, lambda p: p.tournaments, limit
        )

    def list_pairings(
        self, tournament_id: str, *, player: str = "", forfeited: bool = False, match_id: str = ""
    ) -> AsyncGenerator[pb.Pairing, None]:
        request = pb.ListPairingsRequest(
            tournament_id=tournament_id, player=player, forfeited=forfeited, match_id=match_id
        )
        return self._list(lambda n: n.tournaments.ListPairings, request, lambda p: p.pairings)

    async def get_progress(
        self, tournament_id: str, player: str, version: int = 0
    ) -> pb.GetProgressResponse:
        """An entrant's versions in a league, and the losses of one: by default, the one in play."""
        request = pb.GetProgressRequest(tournament_id=tournament_id, player=player, version=version)
        return await self._read(lambda n: n.tournaments.GetProgress, request)

    def export_tournament(self, tournament_id: str) -> AsyncGenerator[str, None]:
        """The record of each pairing that has a result, as one line of JSON."""
        request = pb.ExportTournamentRequest(tournament_id=tournament_id)
        return self._list(lambda n: n.tournaments.ExportTournament, request, lambda p: p.records)
