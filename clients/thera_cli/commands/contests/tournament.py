"""`thera tournament`."""

import json
from collections.abc import Awaitable, Callable
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from thera.v1.tournament_pb2 import (
    READINESS_BOT,
    READINESS_MISFIT,
    READINESS_NO_VERSION,
    READINESS_NODE_LACKS_GAME,
    READINESS_OFFLINE,
    GetProgressResponse,
    Tournament,
)
from thera_cli.commands import flags
from thera_cli.commands.contests import rulings
from thera_cli.commands.contests.following import Display
from thera_cli.commands.contests.inputs import read_entrants, read_grace, read_id, read_time
from thera_cli.commands.contests.options import (
    Deadline,
    EntriesPerAuthor,
    Reason,
    TournamentId,
    Yes,
)
from thera_cli.commands.records.export import Out, write_records
from thera_cli.errors import CommandError
from thera_cli.login import Login
from thera_cli.terminal import leagues, tournaments
from thera_cli.terminal.annulments import confirm
from thera_cli.terminal.listing import print_list
from thera_client import Client
from thera_contests.shape import Format
from thera_system.text import printable, tell

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    help="Run a tournament on the server, enter one, or see how one stands.",
)
app.add_typer(rulings.app)

_Players = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[PLAYER]...", help="Your bots or, for the organiser, anyone. [default: you]"
    ),
]
_Entrant = Annotated[
    list[str] | None, typer.Option("--entrant", metavar="NAME", help="An entrant. Repeatable.")
]
_EntrantsFile = Annotated[
    Path | None,
    typer.Option(
        "--entrants",
        metavar="FILE",
        help="A file with a player on each line, or a CSV with a column called player.",
    ),
]


class Openings(StrEnum):
    USUAL = "usual"
    RANDOM = "random"


def _names(file: Path | None, *lists: list[str] | None) -> list[str]:
    typed = [part for names in lists for name in names or () for part in name.split(",")]
    return [name.strip().removeprefix("@") for name in typed] + (
        read_entrants(file) if file else []
    )


@app.command()
@flags.as_new_player
def create(
    login: Login,
    game: flags.Game,
    title: Annotated[str, typer.Option(metavar="TEXT", help="What it is called.")] = "",
    form: Annotated[
        Format, typer.Option("--format", case_sensitive=False, help="Who plays whom.")
    ] = Format.ROUND_ROBIN,
    rounds: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=1, max=100, help="Of a Swiss. [default: enough for one winner]"
        ),
    ] = None,
    final_matches: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=1,
            max=1000,
            help="For each entrant of a league's final. [default: 100]",
        ),
    ] = None,
    matches_per_pair: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=1,
            max=1000,
            help="The matches of each table. [default: one from each seat]",
        ),
    ] = None,
    openings: Annotated[
        Openings | None,
        typer.Option(
            case_sensitive=False, help="How matches begin. [default: usual; in a league, random]"
        ),
    ] = None,
    start: Annotated[
        str | None,
        typer.Option(
            metavar="TIME",
            help="Such as 14:30, 2027-03-01 14:30, 10m or now. [default: by hand; a league, now]",
        ),
    ] = None,
    grace: Annotated[
        str, typer.Option(metavar="TIME", help="How long an absent entrant is waited for.")
    ] = "2m",
    entrant: _Entrant = None,
    entrants: _EntrantsFile = None,
    is_open: Annotated[bool, typer.Option("--open", help="Let players enter themselves.")] = False,
    entries_per_author: EntriesPerAuthor = 1,
    rated: Annotated[
        bool, typer.Option("--rated", help="Count its matches on the ladder.")
    ] = False,
    hand_in: Annotated[
        bool,
        typer.Option("--hand-in", help="Have bots handed in, and played by the host's runners."),
    ] = False,
    memory: flags.Memory = None,
    deadline: Deadline = None,
    versions_from: Annotated[
        str | None,
        typer.Option(metavar="ID", help="Enter an earlier tournament's bots, as they last played."),
    ] = None,
    clock: flags.Clock = None,
    seats: flags.Seats = None,
    option: flags.Options = None,
) -> None:
    """Create a tournament, and print its id."""
    rules, control = flags.server_rules(game, seats, option), flags.parse_clock(clock)
    names = _names(entrants, entrant)
    if is_league := form is Format.LEAGUE:
        if openings is Openings.USUAL:
            raise CommandError(
                "A league needs random openings, or bots would repeat their matches."
            )
        if deadline is None:
            raise CommandError("A league needs --deadline TIME, at which its final begins.")
        hand_in = True
    starts_at_once = is_league and start is None
    start = "now" if starts_at_once else start
    start_time = None if start is None else read_time(start, ahead=True)
    grace_seconds = read_grace(grace)
    if not hand_in and any(each is not None for each in (memory, deadline, versions_from)):
        raise CommandError("Give --hand-in with --memory, --deadline and --versions-from.")
    memory_bytes = 0 if memory is None else flags.parse_memory(memory)
    deadline_time = None if deadline is None else read_time(deadline, ahead=True)
    earlier = "" if versions_from is None else read_id(versions_from)
    made = login.run(
        lambda client: client.create_tournament(
            rules,
            names,
            title=title.encode(errors="replace").decode(),
            format=form,
            rounds=rounds or 0,
            matches_per_pair=matches_per_pair or 0,
            random_openings=openings is Openings.RANDOM,
            start=start_time,
            grace=grace_seconds,
            open=is_open,
            entries_per_author=entries_per_author or 1,
            clock=control,
            rated=rated,
            hand_in=hand_in,
            memory=memory_bytes,
            deadline=deadline_time,
            versions_from=earlier,
            final_matches=final_matches or 0,
        )
    )
    print(printable(made.id))
    if hand_in:
        until = f"{deadline_time:%Y-%m-%d %H:%M:%S %Z}" if deadline_time else "it starts"
        tell(f"Bots can be handed in until {until}.")
    if starts_at_once:
        tell("It starts as soon as it has enough entrants for a match.")
    elif start_time:
        tell(f"It starts at {start_time:%Y-%m-%d %H:%M:%S %Z}.")
    else:
        tell(f"Start it with `{login.command('tournament', 'start', made.id)}`.")


@app.command()
@flags.as_new_player
def join(
    login: Login,
    tournament: TournamentId,
    players: _Players = None,
    entrant: _Entrant = None,
    entrants: _EntrantsFile = None,
    reason: Reason = "",
    yes: Yes = False,
) -> None:
    """Enter a tournament, or enter others. The organiser can do so even after the end."""
    tournament_id, names = read_id(tournament), _names(entrants, players, entrant)

    async def enter(client: Client) -> None:
        confirm(annulled := await client.annulled_by_join(tournament_id, *names), yes=yes)
        joined = await client.join_tournament(
            tournament_id, *names, reason=reason, may_annul=bool(annulled)
        )
        entered = {each.lower() for each in names or [(await client.sign_in()).name]}
        for each in joined.standings:
            if each.player.lower() in entered:
                how = {
                    READINESS_OFFLINE: ", but is not online",
                    READINESS_NO_VERSION: ", and has yet to hand in a bot",
                    READINESS_BOT: ", and is online with terms that fit",
                    READINESS_MISFIT: ", but its terms do not fit",
                    READINESS_NODE_LACKS_GAME: ", but cannot play yet",
                }.get(each.readiness, "")
                tell(f"{each.player} is entered{how}. {each.misfit}".rstrip())

    login.run(enter)


@app.command()
@flags.as_player
def leave(
    login: Login, tournament: TournamentId, players: _Players = None, entrant: _Entrant = None
) -> None:
    """Withdraw from a tournament, or withdraw others. Results so far stand."""
    tournament_id = read_id(tournament)

    async def withdraw(client: Client) -> None:
        names = _names(None, players, entrant) or [(await client.sign_in()).name]
        standings = (await client.get_tournament(tournament_id)).standings
        entered = {each.player.lower() for each in standings}
        if stranger := next((each for each in names if each.lower() not in entered), None):
            raise CommandError(f"The player {stranger} is not entered in that tournament.")
        for each in names:
            await client.leave_tournament(tournament_id, each)
            tell(f"{each} has withdrawn.")

    login.run(withdraw)


def _add_change(
    word: str, summary: str, change: Callable[[Client, str], Awaitable[Tournament]]
) -> None:
    @app.command(word, help=summary)
    @flags.as_player
    def command(login: Login, tournament: TournamentId) -> None:
        tournament_id = read_id(tournament)
        changed = login.run(lambda client: change(client, tournament_id))
        tell(f"{changed.setup.title} is {tournaments.status(changed)}. {changed.trouble}".rstrip())


_add_change("start", "Seed the entrants by rating, and start.", Client.start_tournament)
_add_change("pause", "Start no more matches, and forfeit none.", Client.pause_tournament)
_add_change("resume", "End a pause.", Client.resume_tournament)
_add_change("cancel", "End a tournament for good.", Client.cancel_tournament)


@app.command("list")
@flags.as_player
def list_all(
    login: Login,
    player: Annotated[
        str, typer.Option(metavar="NAME", help="Only those that this player organises or is in.")
    ] = "",
    limit: flags.Limit = 50,
    as_json: flags.Json = False,
) -> None:
    """List tournaments, newest first."""
    print_list(
        login.collect(
            lambda client: client.list_tournaments(player=player.strip(), limit=limit or None)
        ),
        as_json=as_json,
        to_json=tournaments.summary_to_json,
        headings=("Id", "Status", "Game", "Format", "Entrants", "Title"),
        to_row=lambda each: (
            each.id,
            tournaments.status(each),
            each.setup.rules.game,
            tournaments.format_of(each),
            each.entrant_count,
            each.setup.title,
        ),
        if_empty="There are no such tournaments.",
    )


@app.command()
@flags.as_player
def show(
    login: Login,
    tournament: TournamentId,
    watch: Annotated[
        bool, typer.Option("--watch", help="Show each change, until it is over.")
    ] = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print the standings as CSV.")] = False,
    as_json: flags.Json = False,
) -> None:
    """Show the standings, who is ready, why matches were lost, and the rulings."""
    if as_csv and as_json:
        raise CommandError("Give --csv or --json, not both.")
    tournament_id = read_id(tournament)
    display = Display(login, "csv" if as_csv else "json" if as_json else "text")
    login.run(lambda client: (display.watch if watch else display.show)(client, tournament_id))


@app.command()
@flags.as_player
def progress(
    login: Login,
    tournament: TournamentId,
    player: Annotated[str, typer.Argument(metavar="[PLAYER]", help="[default: you]")] = "",
    version: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, max=10**9, help="Look into this one. [default: in play]"),
    ] = None,
    as_json: flags.Json = False,
) -> None:
    """Show an entrant's rating in a league by version, and where their bot loses."""
    tournament_id = read_id(tournament)

    async def fetch(client: Client) -> GetProgressResponse:
        name = player.strip().removeprefix("@") or (await client.sign_in()).name
        return await client.get_progress(tournament_id, name, version or 0)

    found = login.run(fetch)
    if as_json:
        print(json.dumps(leagues.progress_to_json(found)))
        return
    print(*map(printable, leagues.progress_as_lines(found)), sep="\n")
    if match_id := next((each.match_id for each in found.losses if each.match_id), None):
        view, logs = login.command("view", match_id), login.command("logs", match_id)
        tell(f"Step through a loss with `{view}`. Its author reads the bot's output with `{logs}`.")


@app.command()
@flags.as_player
def pairings(
    login: Login,
    tournament: TournamentId,
    player: Annotated[str, typer.Option(metavar="NAME", help="Only this entrant's.")] = "",
    as_json: flags.Json = False,
) -> None:
    """List the pairings, with their numbers, matches and results."""
    tournament_id = read_id(tournament)
    print_list(
        login.collect(lambda client: client.list_pairings(tournament_id, player=player.strip())),
        as_json=as_json,
        to_json=tournaments.pairing_to_json,
        headings=tournaments.PAIRING_HEADINGS,
        to_row=tournaments.pairing_row,
        if_empty="There are no such pairings.",
    )


@app.command()
@flags.as_player
def export(login: Login, tournament: TournamentId, out: Out = None) -> None:
    """Print the record of each result on a line, as `thera replay` reads it."""
    tournament_id = read_id(tournament)
    login.run(lambda client: write_records(client.export_tournament(tournament_id), out))
