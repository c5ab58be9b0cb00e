"""`thera admin tournament`: what the host can do to anyone's tournament."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from thera_cli.commands.contests.options import MatchToRedo, Reason, TournamentId, Yes
from thera_cli.commands.hosting.on_store import do, on_store, tell
from thera_cli.errors import CommandError
from thera_server.settings import Settings

if TYPE_CHECKING:
    from thera.v1.tournament_pb2 import Pairing
    from thera_server.node import Node

app = typer.Typer()


class Change(StrEnum):
    START = "start"
    PAUSE = "pause"
    RESUME = "resume"
    CANCEL = "cancel"
    REDO = "redo"


@app.command("tournament")
@on_store
def change_tournament(
    settings: Settings,
    change: Annotated[Change, typer.Argument(case_sensitive=False, help="What to do.")],
    tournament: TournamentId,
    match: MatchToRedo = None,
    reason: Reason = "",
    yes: Yes = False,
) -> None:
    """Start, pause, resume or cancel anyone's tournament, or redo its forfeits or a match."""
    from thera_cli.commands.contests.inputs import read_id, read_match
    from thera_cli.terminal import tournaments
    from thera_cli.terminal.annulments import confirm
    from thera_contests.events import Status
    from thera_server.tournaments.permissions import HOST
    from thera_server.tournaments.rulings import Order

    if change is not Change.REDO and (match is not None or reason):
        raise CommandError("Only redo takes --match and --reason.")
    tournament_id, one = read_id(tournament), None if match is None else read_match(match)
    statuses = {
        Change.PAUSE: Status.PAUSED,
        Change.RESUME: Status.RUNNING,
        Change.CANCEL: Status.CANCELLED,
    }

    async def redo(node: "Node", *, dry_run: bool) -> "list[Pairing]":
        order = Order(HOST, tournament_id, reason, dry_run)
        if one:
            return await node.rulings.redo_match(order, one)
        _, annulled = await node.rulings.redo_forfeits(order, "", None)
        return annulled

    async def work(node: "Node") -> str:
        if change is Change.START:
            await node.organising.start(HOST, tournament_id)
        elif change is Change.REDO:
            confirm(await redo(node, dry_run=True), yes=yes)
            await redo(node, dry_run=False)
        else:
            await node.organising.set_status(HOST, tournament_id, statuses[change])
        return tournaments.status(await node.tournaments.get(tournament_id))

    tell(f"Tournament {tournament_id} is {do(settings, work)}.")
