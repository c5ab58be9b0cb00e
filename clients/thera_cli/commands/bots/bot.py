"""`thera bot`."""

import asyncio
import logging
import re
from contextlib import nullcontext
from pathlib import Path, PurePath
from typing import Annotated

import typer

from thera_bot_host.loading.parameters import split_parameters
from thera_bot_host.loading.registry import LLM, STDIO, load_bot
from thera_bot_host.stdio.bot import running
from thera_cli.commands import flags
from thera_cli.commands.bots.match_journal import MatchJournal
from thera_cli.errors import CommandError
from thera_cli.login import Login
from thera_cli.terminal import wording
from thera_client import Client, Runner, Terms, TheraError, Update, make_seek
from thera_client.clocks import parse_duration
from thera_client.loop import run_until_stopped
from thera_games import endings
from thera_games.parts import BUILT_IN
from thera_system.text import printable

app = typer.Typer(add_completion=False)
log = logging.getLogger(__name__)


@app.command()
@flags.as_new_player
def bot(
    login: Login,
    spec: Annotated[
        str,
        typer.Argument(
            metavar="BOT",
            help="random, greedy, mcts, search, FILE.py:Class, llm:MODEL or stdio:COMMAND.",
        ),
    ],
    think: Annotated[
        float,
        typer.Option(
            metavar="SECONDS",
            min=0,
            envvar="THERA_THINK",
            help="The most to think about one action. The clock may allow less.",
        ),
    ] = 1.0,
    max_matches: Annotated[
        int, typer.Option(metavar="N", min=1, max=2**31 - 1, help="The most to play at once.")
    ] = 16,
    max_per_challenger: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, max=2**31 - 1, help="The most for any one challenger."),
    ] = None,
    game: Annotated[
        list[str] | None,
        typer.Option(metavar="GAME", help="Accept challenges only in this game. Repeatable."),
    ] = None,
    challenger: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Accept challenges only from this player. Repeatable."),
    ] = None,
    min_time: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="Decline clocks with less than this, such as 30s."),
    ] = None,
    rated: Annotated[
        bool | None,
        typer.Option(
            "--rated/--unrated",
            help="Seek and accept only such matches. [default: seek unrated, accept both]",
        ),
    ] = None,
    challenges: Annotated[bool, typer.Option(help="Whether to answer challenges.")] = True,
    seek: Annotated[
        list[str] | None,
        typer.Option(
            metavar="GAME",
            help="Keep seeking this game, with --option, --seats and --clock. Repeatable.",
        ),
    ] = None,
    option: flags.Options = None,
    seats: flags.Seats = None,
    clock: flags.Clock = None,
    wait: Annotated[
        bool, typer.Option("--wait", help="If the server is not up yet, wait for it.")
    ] = False,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Add each match's record, with the bot's notes."),
    ] = None,
    quiet: Annotated[bool, typer.Option("--quiet", help="Log only what goes wrong.")] = False,
) -> None:
    """Keep a bot online until Ctrl-C, playing whoever challenges it or seeks what it seeks."""
    if not seek and (option or seats or clock):
        raise CommandError(
            "The flags --option, --seats and --clock describe a seek: add --seek GAME."
        )
    try:
        min_time_ms = parse_duration(min_time) if min_time else 0
    except ValueError as error:
        raise CommandError(str(error)) from None
    terms = Terms(
        games=[flags.server_rules(each, None, None).game for each in game or ()],
        challengers=challenger,
        rated=rated,
        min_time_ms=min_time_ms,
        max_matches=max_matches,
        max_matches_per_challenger=max_per_challenger or 0,
        ignore_challenges=not challenges,
        seeks=[
            make_seek(
                flags.server_rules(each, seats, option),
                clock=flags.parse_clock(clock),
                rated=bool(rated),
            )
            for each in seek or ()
        ],
    )
    player = load_bot(spec)
    for wanted in [*terms.games, *(each.rules.game for each in terms.seeks)]:
        if player.games and wanted not in player.games:
            raise CommandError(f"The bot {spec} does not play {wanted}.")
    logging.basicConfig(
        level=logging.WARNING if quiet else logging.INFO,
        format="%(asctime)s %(message)s",
        datefmt="%H:%M:%S",
    )
    logging.getLogger("grpc").setLevel(logging.ERROR)

    async def stay_online() -> None:
        def ended(update: Update) -> None:
            if not quiet:
                _log(update)
            if journal:
                journal.ended(update)

        async with (
            login.client(_role(spec)) as client,
            MatchJournal(out, client) if out else nullcontext() as journal,
            running(player, spare=max_matches > 1),
        ):
            if wait:
                await _wait_for_server(client)
            on_thought = journal.thought if journal else None
            await Runner(
                client, player, terms=terms, think=think, on_end=ended, on_thought=on_thought
            ).run()

    run_until_stopped(stay_online())


def _role(spec: str) -> str:
    """What a bot is called in its default name: `greedy`, a class's, a model's or a program's."""
    if spec.startswith(STDIO):
        files = [
            word
            for word in spec.removeprefix(STDIO).split()
            if re.fullmatch(r"\w[\w./-]*|[./][\w./-]+", word)
        ]
        return PurePath(files[-1]).stem.lower() if files else "stdio"
    if spec.startswith(LLM):
        return split_parameters(spec)[0].removeprefix(LLM).rpartition("/")[2].lower()
    return PurePath(split_parameters(spec)[0].rpartition(":")[2]).stem.lower()


async def _wait_for_server(client: Client) -> None:
    told = False
    while True:
        try:
            await client.sign_in()
        except TheraError as error:
            if error.reason not in ("UNREACHABLE", "STORE_UNAVAILABLE"):
                raise
            if not told:
                log.info("Waiting for a server at %s.", client.server)
            told = True
            await asyncio.sleep(0.5)
        else:
            return


def _log(update: Update) -> None:
    match = update.match
    players = ", ".join(wording.names(match))
    # An added game's title would take an import of its package.
    game = wording.game_of(match) if match.rules.game in BUILT_IN else printable(match.rules.game)
    log.info("%s %s, %s: %s", printable(match.id), game, players, endings.sentence(match))
