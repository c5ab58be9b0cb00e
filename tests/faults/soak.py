"""`make soak`: the long fault test, and how late deadlines fire."""

import argparse
import asyncio
import logging
import shutil
import statistics
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.faults.failovers import LOSSES, STORES, FailoverStorm
from tests.faults.hand_ins import FAULTS, HandInStorm
from tests.faults.league import LeagueRun
from tests.faults.storm import Storm
from tests.rig import ServerProcess
from thera.v1.match_pb2 import TimeControl
from thera_client import Client


async def deadline_lags(folder, count=100):
    """Milliseconds from each deadline to its event by Redis's clock, with nobody connected."""
    with ServerProcess(folder, "--web", "off") as server:
        async with (
            Client(server.address, name="one", remember=False) as one,
            Client(server.address, name="two", remember=False) as two,
        ):
            await two.sign_in()
            ids = []
            for number in range(count):
                clock = TimeControl(per_turn_ms=2000 + 7 * number)
                match = (await one.create_match("santorini", clock=clock)).match
                await two.join_match(match.id)
                await one.act(match.id, 2, "a1")
                ids.append(match.id)
            await asyncio.sleep(4)
            lags = []
            for match_id in ids:
                acted, last = [update async for update in one.watch(match_id, after_version=2)]
                elapsed = last.event.time.ToMilliseconds() - acted.event.time.ToMilliseconds()
                lags.append(elapsed - acted.due_ms)
    return lags


async def hand_in_soak(options, folder):
    bots = options.hand_ins
    storm = HandInStorm(folder, bots, broken=bots // 10, rounds=options.rounds, runners=2)
    report = await storm.run(in_trials=FAULTS, in_matches=2 * FAULTS, patience=60 * bots)
    print(f"{bots} bots, {report.matches} matches, and {report.played_again} more cut short")
    for title, counts in ("faults", report.faults), ("losses off the board", report.causes):
        print(f"{counts.total()} {title}:")
        print(*(f"{count:5} {name}" for name, count in sorted(counts.items())), sep="\n")
    print(f"{report.unexplained} of those lost their bot's output with a runner.")
    print(*report.findings or ["Every verdict, and the cause of every loss, is right."], sep="\n")
    return not report.findings


async def soak(options, folder):
    if options.store == "alone":
        lags = await deadline_lags(folder / "deadlines")
        median = statistics.median(lags)
        print(f"{len(lags)} deadlines fired a median {median:.0f} ms late, at most {max(lags)} ms")
        storm = Storm(folder, options.seed, long_faults=True, added=True)
    else:
        mix = {"lossy": options.lossy, "plain_share": options.plain}
        storm = FailoverStorm(folder, options.seed, options.store, **mix)
    report = await storm.run(options.matches, options.faults, options.at_once, patience=400)
    print(f"{report.tournaments} tournaments with {report.tournament_matches} matches, and besides")
    print(f"{report.matches} matches, {report.actions} actions, {report.faults.total()} faults:")
    print(*(f"{count:5} {name}" for name, count in sorted(report.faults.items())), sep="\n")
    if report.added_ends:
        print(f"{report.added_ends.total()} matches of added games:")
    for (game, end), count in sorted(report.added_ends.items()):
        print(f"{count:5} {game}, {end.replace('_', ' ')}")
    if waits := getattr(storm, "recoveries", None):
        print(
            f"After {len(waits)} promotions the next action came in a median "
            f"{statistics.median(waits):.2f} s, at most {max(waits):.2f} s"
        )
    if options.lossy:
        kinds = Counter(finding.partition(":")[0] for finding in report.findings)
        print("Findings that follow from lost writes:", {k: kinds[k] for k in LOSSES if kinds[k]})
        report.findings = [each for each in report.findings if each.split(":")[0] not in LOSSES]
        if not kinds["lost"]:
            report.findings.append("The checker found no loss, although replicas were held back.")
        print(*report.findings or ["No identity was mistaken, and nothing was stuck."], sep="\n")
        return not report.findings
    clean = "Nothing was lost, doubled, reordered, stuck or miscounted, and no result changed."
    print(*report.findings or [clean], sep="\n")
    return not report.findings


async def league_soak(options, folder):
    baselines, students = ("random", "greedy"), options.league
    report = await LeagueRun(folder, students, 50, 50, baselines, runners=2).run(120 * students)
    print(*report.shown, f"Kendall's tau between skills and ranks: {report.tau:.2f}", sep="\n")
    print(*report.findings or ["Each grade rests on a whole final, and on that alone."], sep="\n")
    return not report.findings


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--matches", type=int, default=1000)
    parser.add_argument("--faults", type=int, default=100)
    parser.add_argument("--at-once", type=int, default=48, help="matches under way together")
    parser.add_argument("--store", choices=["alone", *STORES], default="alone")
    replicated = parser.add_argument_group("for a store with replicas")
    replicated.add_argument("--lossy", action="store_true", help="give the nodes --replicas 0")
    replicated.add_argument(
        "--plain",
        type=float,
        default=0.9,
        metavar="SHARE",
        help="of matches that are Santorini between two bots, with no watcher (default: 0.9)",
    )
    handed_in = parser.add_argument_group("a Swiss of handed-in bots, in place of the above")
    handed_in.add_argument("--hand-ins", type=int, metavar="BOTS", help="a tenth are broken")
    handed_in.add_argument("--rounds", type=int, default=3)
    league = parser.add_argument_group("a league of handed-in bots, in place of the above")
    league.add_argument("--league", type=int, metavar="STUDENTS", help="a third improve their bots")
    logging.basicConfig(level=logging.ERROR, format="%(asctime)s %(message)s")
    logging.getLogger("tests").setLevel(logging.INFO)
    options, folder = parser.parse_args(), Path(tempfile.mkdtemp(prefix="thera-soak-"))
    chosen = league_soak if options.league else hand_in_soak if options.hand_ins else soak
    if not asyncio.run(chosen(options, folder)):
        sys.exit(f"The logs and the store are in {folder}")
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
