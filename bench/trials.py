"""How anything is measured: sizes, warm-up, interleaved repeats, CPU time and profiles."""

import contextlib
import shutil
import signal
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from bench.programs import BenchError, Generator, Program, cpu_seconds
from bench.report import Result, Trial
from bench.servers import Server, Site

CPU = "CPU for an action, µs"
GAMES_CPU = "of that the games' processes, µs"
EFFICIENCY = "actions for a CPU-second"
MEDIAN = "action to opponent's update, median, ms"
P99 = "action to opponent's update, 99th pct., ms"

LEAD = 50
"""Matches open this many actions in, at most. Few random Santorini matches are longer."""
_CLOCK_TICK_SECONDS = 0.01
_HOTTEST = 25


@dataclass(frozen=True)
class Sizes:
    seconds: float = 3
    matches: int = 200
    """At once, with players who answer at once."""
    paced_matches: int = 100
    rate: int = 500
    live_matches: int = 10_000
    idle_streams: int = 10_000
    spectators: int = 1000
    finished_matches: int = 100_000
    lookups: int = 100
    challenges: int = 1000
    entrants: int = 400
    thinking_matches: int = 8
    runners: int = 200
    """Simulated ones."""
    runner_matches: int = 2000
    search_bots: bool = True
    """Whether a first start has them to compile."""
    league_entrants: int = 1000


FULL = Sizes()
QUICK = Sizes(
    0.5,
    10,
    10,
    100,
    200,
    200,
    20,
    1000,
    5,
    50,
    40,
    2,
    20,
    20,
    search_bots=False,
    league_entrants=40,
)


@dataclass(frozen=True)
class Contender:
    trial: Callable[[], Trial]
    server: Server | None = None
    """What a profile is taken of."""


@dataclass(frozen=True)
class Run:
    """What a scenario is given."""

    scenario: str
    site: Site
    sizes: Sizes
    repeats: int
    profiles: Path | None = None
    native: bool = False

    def compare(self, contenders: Mapping[str, Contender], *, warm_up: bool = True) -> Result:
        """A trial of each that is thrown away, then rounds of one trial each, in rotating order."""
        result, names = Result(), list(contenders)
        result.figures = {name: {} for name in names}
        for name in names if warm_up else ():
            contenders[name].trial()
        for repeat in range(self.repeats):
            first = repeat % len(names)
            for name in names[first:] + names[:first]:
                result.add(name, contenders[name].trial())
        for name, contender in contenders.items():
            if self.profiles and contender.server and contender.server.python:
                label = "".join(c for c in name.replace(" ", "-") if c.isalnum() or c == "-")
                with self._profiling(contender.server, self.profiles / f"{self.scenario}-{label}"):
                    contender.trial()
        return result

    @contextlib.contextmanager
    def _profiling(self, server: Server, stem: Path) -> Iterator[None]:
        stacks = stem.with_suffix(".txt")
        stacks.unlink(missing_ok=True)
        command = [py_spy(), "record", "--pid", server.nodes[0].pid, "--format", "raw"]
        command += ["--native"] if self.native else ["--nonblocking", "--rate", 250]
        with Site(self.site.folder) as site:
            spy: Program = site.start("py-spy", *command, "--function", "--output", stacks)
            spy.read_line()
            yield
            spy.stop(signal.SIGINT)
            if not stacks.exists():
                raise spy.failure("wrote no profile")
        print(f"{stacks}: the share of samples in each function itself", file=sys.stderr)
        print(*_hottest(stacks), sep="\n", file=sys.stderr)


def py_spy() -> str:
    beside_python = shutil.which("py-spy", path=Path(sys.executable).parent)
    if path := beside_python or shutil.which("py-spy"):
        return path
    raise BenchError("--profile needs py-spy: pip install py-spy")


def _hottest(stacks: Path) -> list[str]:
    samples: Counter[str] = Counter()
    for line in stacks.read_text().splitlines():
        stack, _, count = line.rpartition(" ")
        samples[stack.rpartition(";")[2]] += int(count)
    return [f"{n / samples.total():8.1%}  {name}" for name, n in samples.most_common(_HOTTEST)]


def metered(server: Server, generator: Generator, command: str, **options: object) -> Trial:
    """Runs one of the generator's commands, and counts the server's CPU time meanwhile."""
    before, own_before = server.cpu_seconds(), cpu_seconds(generator.family())
    counts = generator.ask(command, **options)
    after = server.cpu_seconds()
    # A game's process may start or end meanwhile. Once it has ended, the node has all its time.
    spent = {part: after.get(part, 0) - before.get(part, 0) for part in before | after}
    own = cpu_seconds(generator.family()) - own_before
    if not (actions := counts["actions"]):
        raise generator.failure("saw no action")
    total = max(sum(spent.values()), _CLOCK_TICK_SECONDS)
    trial = {EFFICIENCY: actions / total, CPU: 1e6 * total / actions}
    if "redis" in spent:
        trial["of that the node, µs"] = 1e6 * spent["node"] / actions
        trial["of that Redis, µs"] = 1e6 * spent["redis"] / actions
    if "games" in spent:
        trial[GAMES_CPU] = 1e6 * spent["games"] / actions
    if command == "pace":
        trial |= {MEDIAN: 1000 * counts["median"], P99: 1000 * counts["p99"]}
    return trial | {
        "actions": actions,
        "matches finished": counts["matches"],
        "actions a second": actions / counts["seconds"],
        "load generator, % of a core": 100 * own / counts["seconds"],
    }


def loaded(server: Server, generator: Generator, command: str, **options: object) -> Contender:
    return Contender(lambda: metered(server, generator, command, **options), server)
