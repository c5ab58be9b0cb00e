"""The commands of `thera tournament` for its referee."""

from collections.abc import Awaitable, Callable
from typing import Annotated

import typer

from thera.v1.tournament_pb2 import Pairing
from thera_cli.commands import flags
from thera_cli.commands.contests.inputs import read_grace, read_id, read_match, read_time
from thera_cli.commands.contests.options import (
    Deadline,
    EntriesPerAuthor,
    MatchToRedo,
    Reason,
    TournamentId,
    Yes,
)
from thera_cli.errors import CommandError
from thera_cli.login import Login
from thera_cli.terminal.annulments import confirm
from thera_client import Client
from thera_games.text import counted, listed
from thera_system.text import tell

app = typer.Typer()


async def _rule(
    ruling: Callable[..., Awaitable[list[Pairing]]], *arguments: object, reason: str, yes: bool
) -> None:
    """`ruling` is a method of a client that takes `dry_run`."""
    confirm(await ruling(*arguments, reason=reason, dry_run=True), yes=yes)
    await ruling(*arguments, reason=reason)


@app.command()
@flags.as_player
def redo(
    login: Login,
    tournament: TournamentId,
    match: MatchToRedo = None,
    player: Annotated[
        str,
        typer.Option("--player", "--entrant", metavar="NAME", help="Only this entrant's matches."),
    ] = "",
    since: Annotated[
        str | None,
        typer.Option(
            metavar="TIME",
            help="Only those since 14:30, 2027-03-01 14:30 or 10m ago, and also those that a bot "
            "left in mid-match.",
        ),
    ] = None,
    reason: Reason = "",
    yes: Yes = False,
) -> None:
    """Have matches played again: any one, or those forfeited or in which the game failed."""
    tournament_id, player = read_id(tournament), player.strip()
    if match is not None:
        if player or since:
            raise CommandError("Give --match by itself, without --player or --since.")
        one = read_match(match)
        login.run(
            lambda client: _rule(client.redo_match, tournament_id, one, reason=reason, yes=yes)
        )
        tell("The match will be played again.")
        return
    moment = None if since is None else read_time(since, ahead=False)

    async def redo_forfeits(client: Client) -> int:
        confirm(await client.annulled_by_redo(tournament_id, player=player, since=moment), yes=yes)
        return await client.redo_forfeits(tournament_id, player=player, since=moment, reason=reason)

    if count := login.run(redo_forfeits):
        tell(f"{counted(count, 'match', 'matches')} will be played again.")
    else:
        tell(
            "There is no such forfeit or failed match. Those with an entrant who has withdrawn are"
            " left alone, and one that was lost in play needs --match."
        )


@app.command()
@flags.as_player
def set_result(
    login: Login,
    tournament: TournamentId,
    match: Annotated[
        str,
        typer.Argument(
            metavar="MATCH", help="Its id, or its number in `thera tournament pairings`."
        ),
    ],
    winner: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Who wins. Repeat it for a partner.")
    ] = None,
    draw: Annotated[bool, typer.Option("--draw", help="Make it a draw.")] = False,
    ranks: Annotated[
        str | None, typer.Option(metavar="LIST", help="Each seat's rank, such as 2,1,3.")
    ] = None,
    reason: Reason = "",
    yes: Yes = False,
) -> None:
    """Give a match its result by hand. Its own record stays as it was played."""
    tournament_id, match = read_id(tournament), read_match(match)
    if bool(winner) + draw + (ranks is not None) != 1:
        raise CommandError("Give one of --winner, --draw and --ranks.")
    typed = None if ranks is None else _read_ranks(ranks)

    async def overrule(client: Client) -> None:
        by_seat = typed or await _ranks(client, tournament_id, match, winner or [])
        await _rule(client.set_result, tournament_id, match, by_seat, reason=reason, yes=yes)

    login.run(overrule)
    tell("The match has that result.")


def _read_ranks(text: str) -> list[int]:
    words = text.replace(",", " ").split()
    if not words or not all(len(word) == 1 and word.isdecimal() for word in words):
        raise CommandError(f"Ranks are written like 2,1,3, not {text[:40]!r}.")
    return list(map(int, words))


async def _ranks(client: Client, tournament_id: str, match: str, winners: list[str]) -> list[int]:
    """With no winners, a draw."""
    pairings = [each async for each in client.list_pairings(tournament_id)]
    found = (each.players for each in pairings if match in (each.match_id, str(each.number)))
    if (players := next(found, None)) is None:
        raise CommandError(
            f"No pairing has the match or number {match}: `thera tournament pairings` lists them."
        )
    first = {name.strip().removeprefix("@").lower() for name in winners}
    if strangers := first - set(map(str.lower, players)):
        raise CommandError(f"That match is of {listed(players)}, not {listed(sorted(strangers))}.")
    return [1 if name.lower() in first or not first else 2 for name in players]


@app.command()
@flags.as_player
def disqualify(
    login: Login,
    tournament: TournamentId,
    player: Annotated[str, typer.Argument(metavar="PLAYER", help="The entrant.")],
    reason: Reason = "",
    yes: Yes = False,
) -> None:
    """Take an entrant and all their results out."""
    tournament_id, name = read_id(tournament), player.strip().removeprefix("@")
    login.run(lambda client: _rule(client.disqualify, tournament_id, name, reason=reason, yes=yes))
    tell(f"{name} is disqualified.")


@app.command()
@flags.as_player
def edit(
    login: Login,
    tournament: TournamentId,
    title: Annotated[str | None, typer.Option(metavar="TEXT", help="What it is called.")] = None,
    start: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="Such as 14:30, 2027-03-01 14:30, 10m, now or by-hand."),
    ] = None,
    grace: Annotated[
        str | None, typer.Option(metavar="TIME", help="How long an absent entrant is waited for.")
    ] = None,
    entries_per_author: EntriesPerAuthor = None,
    deadline: Deadline = None,
    player: Annotated[
        str,
        typer.Option("--player", "--entrant", metavar="NAME", help="Give only them that deadline."),
    ] = "",
    reason: Reason = "",
) -> None:
    """Change the terms that no result rests on."""
    tournament_id = read_id(tournament)
    if player and deadline is None:
        raise CommandError("Give the --deadline that this --player is to have.")
    if all(each is None for each in (title, start, grace, entries_per_author, deadline)):
        raise CommandError("Give --title, --start, --deadline, --grace or --entries-per-author.")
    deadline_time = None if deadline is None else read_time(deadline, ahead=True)
    by_hand = start is not None and start.strip().lower() in ("by-hand", "by hand")
    start_time = None if start is None or by_hand else read_time(start, ahead=True)
    seconds = None if grace is None else read_grace(grace)
    edited = login.run(
        lambda client: client.edit_tournament(
            tournament_id,
            title=title and title.encode(errors="replace").decode(),
            start=start_time,
            start_by_hand=by_hand,
            grace=seconds,
            entries_per_author=entries_per_author,
            deadline=deadline_time,
            deadline_for=player.strip().removeprefix("@"),
            reason=reason,
        )
    )
    tell(f"{edited.setup.title} has those terms.")
