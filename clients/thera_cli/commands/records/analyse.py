"""`thera analyse`."""

import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated

import rich.progress
import typer
from rich.console import Console

from thera_bots.review import MISTAKE, Review, Step
from thera_bots.search import SearchBot
from thera_cli.commands import flags
from thera_cli.commands.records.losses import print_losses
from thera_cli.commands.records.record_details import Details
from thera_cli.commands.records.record_input import (
    File,
    Number,
    RecordReader,
    with_reader,
)
from thera_cli.commands.records.reviewing import DEFAULT_SECONDS, Analyst, BotName, Think
from thera_cli.errors import CommandError
from thera_cli.terminal.listing import print_columns
from thera_games.game import GameError
from thera_games.records import Moment
from thera_games.registry import find_game
from thera_games.text import as_clause
from thera_system.text import printable, tell

_LOG_SECONDS = 15


@with_reader
def analyse(
    reader: RecordReader,
    file: File,
    record: Number = None,
    at: Annotated[
        int | None,
        typer.Option(metavar="N", help="Only the action that follows N others; -1 is the last."),
    ] = None,
    think: Think = DEFAULT_SECONDS,
    bot: BotName = None,
    losses: Annotated[
        str | None,
        typer.Option(
            metavar="PLAYER", help="Instead, sum up this player's losses by rival, seat and cause."
        ),
    ] = None,
    as_json: flags.Json = False,
) -> None:
    """Give each side's chances at each action, the best action, and where the match was lost."""
    if losses is not None:
        if record or bot or at is not None:
            raise CommandError("--losses reads whole files: it takes no --record, --at or --bot.")
        print_losses(reader, file, losses, as_json=as_json)
        return
    analyst = Analyst(bot, think)
    found = list(reader.replay(file, record, at))
    failed = False
    for number, moment in found:
        label = f"Record {number}" + f" of {len(found)}" * (len(found) > 1)
        try:
            if isinstance(moment, GameError):
                raise moment
            with _progress(label, analyst.bot_for(moment.record)) as progress:
                review = analyst.review(moment.record, None if at is None else moment.at, progress)
        except GameError as error:
            failed = True
            if as_json:
                print(json.dumps({"record": number, "error": str(error)}), flush=True)
            else:
                tell(f"thera: Record {number}: {as_clause(error)}")
            continue
        if as_json:
            print(json.dumps({"record": number} | analyst.to_json(moment.record, review)))
        else:
            print(end="\n" * (number > found[0][0]))
            _describe(number, moment, analyst, review, whole=at is None)
        sys.stdout.flush()
    if failed:
        raise typer.Exit(1)


@contextmanager
def _progress(label: str, bot: str) -> Iterator[Callable[[float], None]]:
    """A bar on a terminal, and elsewhere a line now and then."""
    console, logged = Console(stderr=True), time.monotonic()
    bar = rich.progress.Progress(
        rich.progress.BarColumn(bar_width=24),
        rich.progress.TimeElapsedColumn(),
        rich.progress.TextColumn("{task.description}", markup=False),
        console=console,
        transient=True,
        refresh_per_second=4,
        disable=not (sys.stderr.isatty() and console.is_interactive),
    )
    loading = ": loading search, which takes a minute the first time" * (bot == "search")
    task = bar.add_task(label + loading, total=1)

    def advance(share: float) -> None:
        nonlocal logged
        bar.update(task, completed=share, description=f"{label}: {share:.0%}")
        if bar.disable and time.monotonic() - logged >= _LOG_SECONDS:
            logged = time.monotonic()
            tell(f"{label}: {share:.0%}")

    with bar:
        yield advance


def _describe(number: int, moment: Moment, analyst: Analyst, review: Review, whole: bool) -> None:
    record, details = moment.record, Details(moment.record)
    game, names = find_game(record.rules.game), details.labels
    sides = game.teams(record.rules)

    def row(step: Step) -> list[object]:
        chances = (f"{step.chances[side[0]]:4.0%}" for side in sides)
        best = "" if step.best is None or str(step.best) == step.played else step.best
        loss = f"{step.loss:4.0%}" if step.loss >= 0.005 else ""
        mark = "??" if step in review.lost_at else "?" * (step.loss >= MISTAKE)
        return [f"{step.at:>3}", *chances, names[step.seat], step.played, best, loss, mark]

    bot = analyst.bot_for(record)
    print(f"Record {number}: {game.title}, by {bot} at {analyst.seconds:g} s a position\n")
    side_names = (" and ".join(names[seat] for seat in side) for side in sides)
    headings = [" AT", *side_names, "PLAYER", "ACTION", "BEST", "LOSS", ""]
    print_columns([headings, *map(row, review.steps)])
    if whole:
        print(f"\n{details.standing(moment.state)}")
        outcome = moment.state.outcome
        heading = (
            "Where it was lost:" if outcome and max(outcome.ranks) > 1 else "The worst actions:"
        )
        print(heading if review.lost_at else "No action stands out as a mistake.")
        for step in review.lost_at:
            chance = step.chances[step.seat]
            fall = f"its chance fell from {chance:.0%} to {chance - step.loss:.0%}"
            best = f" Best was {step.best}." if step.best else ""
            print(
                printable(f"  At {step.at}, {names[step.seat]} played {step.played}: {fall}.{best}")
            )
    if not analyst.bot and bot == "mcts" and game.name in SearchBot.games:
        advice = 'run `pip install ".[search]"` in Thera\'s folder'
        tell(f"For a far stronger analysis, {advice}.")
