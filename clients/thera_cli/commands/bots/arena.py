"""`thera arena`: plays bots against each other."""

import json
import logging
import secrets
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from thera_arena.arena import Arena
from thera_arena.contest import Contest
from thera_arena.organiser import open_organiser, usable_cores
from thera_arena.plan import Plan
from thera_arena.progress import Progress, notice
from thera_arena.repeats import Repeats
from thera_arena.report import report_json, report_rows, report_text
from thera_arena.results import ResultsFile
from thera_arena.sandboxed import find_sandbox, find_source
from thera_cli.commands import flags
from thera_cli.errors import CommandError
from thera_client import format_clock, loop
from thera_client.connection.identity import setting
from thera_contests.shape import Format
from thera_contests.statistics import SequentialTest
from thera_contests.tallies import Result, Tallies
from thera_games.records import Record
from thera_games.text import counted
from thera_system.spreadsheets import print_csv

app = typer.Typer(add_completion=False)

DEFAULT_MATCHES = 20
DEFAULT_THINK = 0.1
_LARGEST_ELO = 2000


@app.command()
def arena(
    game: flags.Game,
    bots: Annotated[
        list[str],
        typer.Argument(
            metavar="BOT",
            help="Two or more of random, greedy, mcts, search, FILE.py:Class, llm:MODEL, "
            "stdio:COMMAND, exec:COMMAND and @PLAYER. LABEL=BOT names one in the table.",
        ),
    ],
    matches: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=1,
            help=f"The matches in all. [default: {DEFAULT_MATCHES}, rounded up so that all bots "
            "play alike; with --sprt, no limit]",
        ),
    ] = None,
    think: Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS",
            help=f"The time for each action. [default: {DEFAULT_THINK}, or what --clock allows]",
        ),
    ] = None,
    clock: flags.Clock = None,
    seats: flags.Seats = None,
    option: flags.Options = None,
    form: Annotated[
        Format,
        typer.Option(
            "--format",
            case_sensitive=False,
            metavar="[round-robin|swiss|knockout]",
            help="Who plays whom.",
        ),
    ] = Format.ROUND_ROBIN,
    round_count: Annotated[
        int | None,
        typer.Option(
            "--rounds",
            metavar="N",
            min=1,
            max=100,
            help="Of a Swiss. [default: enough for one winner]",
        ),
    ] = None,
    matches_per_pair: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=1,
            max=1000,
            help="In a Swiss or a knockout. [default: one from each side]",
        ),
    ] = None,
    gauntlet: Annotated[
        bool, typer.Option("--gauntlet", help="Play only the first bot against the others.")
    ] = False,
    sprt: Annotated[
        tuple[float, float] | None,
        typer.Option(
            metavar="ELO0 ELO1",
            help="Stop once it is known whether the first bot is ELO0 or ELO1 above the second.",
        ),
    ] = None,
    seed: Annotated[
        int | None,
        typer.Option(metavar="N", help="Repeat the openings, and the Python bots' chance."),
    ] = None,
    concurrency: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=1,
            max=500,
            help="Matches at once. [default: one a core, or more if no bot takes time to think]",
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write each match's record as it ends.")
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on from the results in the --out file.")
    ] = False,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the --out file if it exists.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the table as JSON.")] = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print the table as CSV.")] = False,
    show_output: Annotated[
        bool, typer.Option("--show-output", help="Pass on all that the bots print.")
    ] = False,
    sandbox: flags.Sandbox = False,
    memory: flags.Memory = None,
    wait: Annotated[
        float, typer.Option(metavar="SECONDS", help="How long a bot may take to connect.")
    ] = 30,
    server: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Play there. [default: on a throwaway server]"),
    ] = None,
    name: flags.Name = None,
    ca: flags.Ca = None,
    invitation: flags.Invitation = None,
) -> int:
    """Play bots against each other, from every seat, and show how they compare."""
    _check_seconds("--think", think)
    _check_seconds("--wait", wait)
    _check_file_flags(out, resume, overwrite)
    if as_csv and as_json:
        raise CommandError("Give --csv or --json, not both.")
    if form is not Format.ROUND_ROBIN and (matches or gauntlet or sprt):
        raise CommandError("The flags --matches, --gauntlet and --sprt are for a round robin.")
    clock = None if clock is None else format_clock(flags.parse_clock(clock))
    if think is None and clock in (None, "untimed"):
        think = DEFAULT_THINK
    plan = Plan(
        rules=flags.parse_rules(game, seats, option),
        bots=tuple(bots),
        seed=secrets.randbelow(10**9) if seed is None else seed,
        gauntlet=gauntlet,
        think=think,
        clock=clock,
        format=form,
        rounds=round_count,
        matches_per_pair=matches_per_pair,
        sandbox_memory=flags.sandbox_memory(sandbox, memory),
    )
    if plan.remote and not (server := server or setting("THERA_SERVER")):
        raise CommandError(
            "Entrants written @PLAYER need --server: the server to which they connect."
        )
    tallies = Tallies(len(bots), plan.cycles.round_length, _sequential_test(sprt, len(bots)))
    if form is Format.ROUND_ROBIN and matches is None and not sprt:
        matches = plan.cycles.whole_cycles(DEFAULT_MATCHES)

    def keep(result: Result, record: Record) -> None:
        if file:
            file.write(record)
        entrants = enumerate(result.fixture.entrants)
        seated = {
            seat: (plan.labels[bot], None if bot in plan.sandboxed else plan.specs[bot])
            for seat, bot in entrants
        }
        repeats.add(record, len(tallies.played), seated, None if plan.remote else plan.seed)
        progress.advance()

    async def play() -> None:
        for bot in plan.sandboxed:
            find_source(plan.specs[bot])  # A mistyped path is told before anything starts.
        found = await find_sandbox() if plan.sandboxed else None
        async with open_organiser(server, name, wait, ca, invitation, show_output) as organiser:
            await Arena(
                organiser, plan, contest, concurrency=concurrency, sandbox=found, on_result=keep
            ).run()

    with ExitStack() as stack:
        file = out and stack.enter_context(ResultsFile(out, resume=resume, overwrite=overwrite))
        if file:
            plan = replace(plan, fide=file.fide)
            if seed is None and file.seed is not None:
                plan = replace(plan, seed=file.seed)
        contest = Contest(plan, tallies, matches)
        progress = Progress(tallies, plan.labels, contest.match_count)
        if file and resume:
            file.resume(plan, contest)
            results = counted(len(tallies.played), "result", "results")
            cut = ", and part of another, which does not count" if file.cut else ""
            notice(f"{file.path} has {results}{cut}.")
        repeats = Repeats(out, plan.think)
        _warn(plan, matches, concurrency)
        stopped_by = 0
        try:
            if not contest.is_complete():
                with progress:
                    logging.basicConfig(format="%(message)s")
                    stopped_by = loop.run(loop.until_signalled(play))
        finally:
            if tallies.played and (as_json or as_csv):
                if as_csv:
                    print_csv(report_rows(plan, contest))
                else:
                    print(json.dumps(report_json(plan, contest)))
                for line in repeats.lines():
                    notice(line)
            elif tallies.played:
                print(report_text(plan, contest), *repeats.lines(), sep="\n")
    if stopped_by:
        advice = "; the same command with --resume goes on" if out and tallies.played else ""
        notice(f"Stopped after {counted(len(tallies.played), 'match', 'matches')}{advice}.")
    return stopped_by and 128 + stopped_by


def _check_seconds(flag: str, seconds: float | None) -> None:
    if seconds is not None and not 0 <= seconds <= 86400:
        raise CommandError(f"The flag {flag} takes from 0 to 86400 seconds, not {seconds:g}.")


def _check_file_flags(out: Path | None, resume: bool, overwrite: bool) -> None:
    if resume and overwrite:
        raise CommandError("The flag --resume keeps the file and --overwrite loses it: choose one.")
    if resume and not out:
        raise CommandError("The flag --resume needs --out FILE, the file to go on from.")


def _sequential_test(bounds: tuple[float, float] | None, bots: int) -> SequentialTest | None:
    if bounds is None:
        return None
    if bots != 2:
        raise CommandError(f"The flag --sprt compares two bots, not {bots}.")
    if not -_LARGEST_ELO <= bounds[0] < bounds[1] <= _LARGEST_ELO:
        raise CommandError(
            "The flag --sprt needs ELO0 below ELO1, as in --sprt 0 20, "
            f"and both within {_LARGEST_ELO} of 0."
        )
    return SequentialTest(*bounds)


def _warn(plan: Plan, matches: int | None, concurrency: int | None) -> None:
    if matches and (even := plan.cycles.whole_cycles(matches)) != matches:
        notice(f"With --matches {even}, not {matches}, all would have the same seats.")
    local = len(plan.remote) < len(plan.bots)
    if local and concurrency and concurrency > (cores := usable_cores()):
        notice(
            f"{concurrency} matches share {counted(cores, 'core', 'cores')}: "
            "bots that think will get less."
        )
