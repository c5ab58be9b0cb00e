"""`python -m bench`: runs the scenarios and prints their figures and marks.

A mark is a target. A missed one is reported, but the exit status is 1 only if a scenario could not
be measured. `--profile` needs permission to trace a process, and keeps collapsed stacks, which
speedscope opens.
"""

import argparse
import dataclasses
import importlib.metadata
import json
import os
import platform
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from bench.programs import BenchError, install_packages, pinned_packages
from bench.report import Result, mark_line
from bench.scenarios import SCENARIOS
from bench.servers import Site, redis_program
from bench.trials import FULL, QUICK, Run, py_spy


def _title(scenario: str) -> str:
    return str(SCENARIOS[scenario].__doc__).splitlines()[0]


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m bench",
        description="Measure Thera beside boardgame.io and Colyseus, on loopback.",
        epilog="scenarios:\n" + "\n".join(f"  {name:<15}{_title(name)}" for name in SCENARIOS),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add(
        "--only",
        nargs="+",
        action="extend",
        choices=SCENARIOS,
        metavar="SCENARIO",
        help="run these scenarios and no others",
    )
    add("--quick", action="store_true", help="tiny sizes, which show only that all works")
    add("--repeats", type=int, metavar="N", help="trials of each contender: 3, or 1 with --quick")
    add("--seconds", type=float, metavar="S", help=f"length of a trial (default: {FULL.seconds})")
    add("--json", type=Path, metavar="FILE", help="also write the report, with every sample")
    add("--profile", type=Path, metavar="DIR", help="add a trial under py-spy, and keep its stacks")
    add("--native", action="store_true", help="with --profile, include C and C++ frames")
    add(
        "--folder",
        type=Path,
        default=Path(__file__).parent / "scratch",
        metavar="DIR",
        help="where the stores write, which must be a real disk (default: bench/scratch)",
    )
    arguments = parser.parse_args()
    if arguments.repeats is None:
        arguments.repeats = 1 if arguments.quick else 3
    if arguments.repeats < 1:
        parser.error("--repeats must be at least 1")
    if arguments.seconds is not None and not 0.1 <= arguments.seconds <= 60:
        parser.error("--seconds must be from 0.1 to 60")
    return arguments


def _prepare(arguments: argparse.Namespace) -> None:
    """Fails now on whatever would otherwise fail minutes in."""
    if sys.platform != "linux":
        raise BenchError("The benchmark runs on Linux only.")
    if not (shutil.which("node") and shutil.which("npm")):
        raise BenchError("The benchmark needs Node.js 20 or later, and npm.")
    arguments.folder.mkdir(parents=True, exist_ok=True)
    if arguments.json:
        arguments.json.touch()
    if arguments.profile:
        py_spy()
        arguments.profile = arguments.profile.absolute()
        arguments.profile.mkdir(parents=True, exist_ok=True)
    install_packages()
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))


def _machine() -> dict[str, object]:
    def version(program: object) -> str:
        return subprocess.check_output([str(program), "--version"], text=True).strip()

    lines = Path("/proc/cpuinfo").read_text().splitlines()
    models = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    packages = pinned_packages()
    return {
        "processor": next(models, platform.machine()),
        "cores": len(os.sched_getaffinity(0)),
        "load average": round(os.getloadavg()[0], 2),
        "Python": platform.python_version(),
        "grpcio": importlib.metadata.version("grpcio"),
        "store": version(redis_program()).partition(" sha=")[0],
        "Node.js": version("node"),
        "boardgame.io": packages["boardgame.io"],
        "Colyseus": packages["@colyseus/core"],
    }


def _bench(arguments: argparse.Namespace) -> bool:
    """Whether every scenario could be measured. A missed mark is a result, not a failure."""
    sizes = QUICK if arguments.quick else FULL
    sizes = dataclasses.replace(sizes, seconds=arguments.seconds or sizes.seconds)
    report: dict[str, Any] = {
        "machine": _machine(),
        "sizes": dataclasses.asdict(sizes) | {"repeats": arguments.repeats},
        "scenarios": {},
    }
    for part in ("machine", "sizes"):
        print("; ".join(f"{name}: {value}" for name, value in report[part].items()))
    print("Each figure is the median of the repeats, with their range.")
    results: dict[str, Result] = {}
    for name in dict.fromkeys(arguments.only or SCENARIOS):
        print(f"\n{name}: {_title(name)}", flush=True)
        began = time.monotonic()
        try:
            with (
                tempfile.TemporaryDirectory(dir=arguments.folder.absolute()) as folder,
                Site(Path(folder)) as site,
            ):
                run = Run(name, site, sizes, arguments.repeats, arguments.profile, arguments.native)
                results[name] = SCENARIOS[name](run)
        except BenchError as error:
            print(f"{name} failed: {error}", file=sys.stderr)
            entry: dict[str, Any] = {"error": str(error)}
        else:
            print(*results[name].lines(), sep="\n", flush=True)
            entry = results[name].to_json()
        report["scenarios"][name] = entry | {"seconds": round(time.monotonic() - began, 1)}
        if arguments.json:
            arguments.json.write_text(json.dumps(report, indent=2, ensure_ascii=False), "utf-8")
    marks = [mark for result in results.values() for mark in result.marks]
    if marks and len(results) > 1:
        print("\nMarks" + (", which mean nothing at these sizes" if arguments.quick else ""))
        print(*map(mark_line, marks), sep="\n")
    return len(results) == len(report["scenarios"])


def main() -> None:
    arguments = _arguments()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        _prepare(arguments)
        sys.exit(0 if _bench(arguments) else 1)
    except (BenchError, OSError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
