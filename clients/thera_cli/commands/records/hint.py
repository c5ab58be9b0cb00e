"""`thera hint`."""

import atexit
import json
import math
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Annotated, Any

import typer

from thera_bot_host.offline import Adviser
from thera_bot_host.processes import reserve_standard_output
from thera_cli.commands import flags
from thera_cli.commands.records.record_details import Details
from thera_cli.commands.records.record_input import (
    At,
    File,
    Number,
    RecordReader,
    with_reader,
)
from thera_cli.errors import CommandError
from thera_games.game import GameError
from thera_system.text import printable

app = typer.Typer(add_completion=False)


@app.command()
@with_reader
def hint(
    reader: RecordReader,
    file: File,
    bot: Annotated[
        str | None,
        typer.Option(
            "--bot",
            metavar="BOT",
            help="random, greedy, mcts, search, FILE.py:Class, llm:MODEL or stdio:COMMAND. "
            "[default: the game's strongest]",
        ),
    ] = None,
    think: Annotated[
        float, typer.Option(metavar="SECONDS", min=0, help="The time for each record.")
    ] = 1.0,
    record: Number = None,
    at: At = None,
    seed: Annotated[
        int | None,
        typer.Option(metavar="N", help="Give a Python bot the chance of `thera arena --seed N`."),
    ] = None,
    from_start: Annotated[
        bool,
        typer.Option(
            "--from-start", help="First give it the seat's earlier turns, for a bot with a memory."
        ),
    ] = False,
    debug: Annotated[
        bool,
        typer.Option("--debug", help="Run the turn in pdb, or let a debugger attach to a program."),
    ] = False,
    as_json: flags.Json = False,
) -> None:
    """Print a bot's next action for each record. It sees only what the seat to move may know."""
    if not math.isfinite(think):
        raise CommandError(f"The flag --think takes a number of seconds, not {think}.")
    if debug and file == "-":
        raise CommandError("The debugger needs standard input, so give the records in a file.")
    failed = False
    with _own_output() as say, Adviser(bot, think, seed, from_start, debug) as adviser:
        for _, found in reader.replay(file, record, at):
            advice: dict[str, Any]
            if isinstance(found, GameError):
                advice = {"error": str(found)}
            elif (seat := found.state.to_move) is None:
                advice = {"error": "The match is over."}
            else:
                entrant = Details(found.record).entrant(seat)
                advice = adviser.on(found, entrant[0] if entrant else 0)
            failed |= "error" in advice
            # A failure takes its line too, so that the lines stay in step with the records.
            line = advice.get("action") or f"error: {printable(advice['error'])}"
            say(json.dumps(advice) if as_json else line)
            if not as_json and advice.get("note"):
                print(f"note: {printable(advice['note'])}", file=sys.stderr)
    if failed:
        raise typer.Exit(1)


@contextmanager
def _own_output() -> Iterator[Callable[[str], None]]:
    """Prints a result. Whatever the bot, its libraries or its children print is error output."""
    results, kept = sys.stdout, reserve_standard_output()

    def say(line: str) -> None:
        os.dup2(kept, 1)
        try:
            print(line, file=results, flush=True)
        finally:
            os.dup2(2, 1)

    try:
        with redirect_stdout(sys.stderr):
            yield say
    finally:
        os.dup2(kept, 1)
        os.close(kept)
        atexit.register(os.dup2, 2, 1)  # The last to be registered runs before the bot's own.
