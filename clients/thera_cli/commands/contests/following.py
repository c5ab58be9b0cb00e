"""`thera tournament show`: once, or again at each change."""

import asyncio
import json
import sys
from contextlib import aclosing
from typing import Literal

from thera.v1.tournament_pb2 import PAIRING_STATUS_GAME_FAILED, Pairing, Tournament
from thera_cli.login import Login
from thera_cli.terminal import tournaments
from thera_cli.terminal.own_matches import OwnMatches
from thera_client import Client
from thera_system.spreadsheets import print_csv
from thera_system.text import tell

_CLEAR_SCREEN = "\x1b[H\x1b[2J"


class Display:
    def __init__(self, login: Login, form: Literal["text", "json", "csv"]) -> None:
        self._login = login
        self._form = form
        self._forfeited: list[Pairing] = []
        self._causes: dict[str, dict[str, int]] = {}
        self._failed: list[Pairing] = []
        self._trouble = ""
        self._shown = ""
        self._told_trouble = False
        self._told_calls: set[str] = set()
        self._redraws = form == "text" and sys.stdout.isatty()

    async def show(self, client: Client, tournament_id: str) -> None:
        tournament = await client.get_tournament(tournament_id)
        await self._draw(client, tournament, with_trouble=True)
        if self._form == "csv":
            self._tell_trouble(tournament)

    async def watch(self, client: Client, tournament_id: str) -> None:
        """Until the end. An entrant stays online meanwhile, and is told of their matches."""
        player = await client.signed_in_as()
        me = player.name if player else ""
        presence: asyncio.Task[None] | None = None
        own = OwnMatches(client, lambda: None)
        redraws = self._redraws
        try:
            async with aclosing(client.watch_tournament(tournament_id)) as changes:
                async for tournament in changes:
                    if presence is None and any(s.player == me for s in tournament.standings):
                        presence = asyncio.create_task(self._stay_online(own))
                    if self._form != "csv" or tournament.HasField("end_time"):
                        await self._draw(
                            client, tournament, _CLEAR_SCREEN * redraws, with_trouble=redraws
                        )
                    if not redraws:
                        self._tell_trouble(tournament)
                    self._tell_calls(own)
        finally:
            if presence:
                presence.cancel()

    async def _stay_online(self, own: OwnMatches) -> None:
        async with aclosing(own.follow()) as changes:
            async for _ in changes:
                if self._redraws and self._shown:
                    print(_CLEAR_SCREEN + self._shown, flush=True)
                self._tell_calls(own)

    def _tell_calls(self, own: OwnMatches) -> None:
        """Under each drawing, or else once for each match. A handed-in bot's are not among them."""
        for each in own.by_id.values():
            is_new = each.match.id not in self._told_calls
            if each.tournament and each.request and (is_new or self._redraws):
                self._told_calls.add(each.match.id)
                command = self._login.command("join", each.match.id)
                print(end="\a" * (is_new and self._redraws), file=sys.stderr)
                tell(each.request)
                tell(f"Go there with `{command}`.")

    def _tell_trouble(self, tournament: Tournament) -> None:
        """Only when it appears, since its words change with each match that it counts."""
        if tournament.trouble and not self._told_trouble:
            tell(tournament.trouble)
        self._told_trouble = bool(tournament.trouble)

    async def _draw(
        self, client: Client, tournament: Tournament, before: str = "", *, with_trouble: bool
    ) -> None:
        if self._form == "csv":
            print_csv(tournaments.to_rows(tournament))
            return
        causes = {each.player: dict(each.causes) for each in tournament.standings if each.causes}
        needs_pairings = self._form == "json" or not tournament.HasField("league")
        if needs_pairings and causes != self._causes:
            self._causes = causes
            self._forfeited = [p async for p in client.list_pairings(tournament.id, forfeited=True)]
        if tournament.trouble != self._trouble:
            self._trouble = tournament.trouble
            pairings = client.list_pairings(tournament.id)
            self._failed = [p async for p in pairings if p.status == PAIRING_STATUS_GAME_FAILED]
        if self._form == "json":
            text = json.dumps(tournaments.to_json(tournament, self._forfeited, self._failed))
        else:
            lines = tournaments.as_lines(
                tournament, self._forfeited, self._failed, with_trouble=with_trouble
            )
            text = "\n".join(lines)
            before = before or "\n" * bool(self._shown)
        if text != self._shown or before == _CLEAR_SCREEN:
            print(f"{before}{text}", flush=True)
        self._shown = text
