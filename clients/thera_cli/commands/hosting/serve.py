"""`thera serve`: hosts matches."""

import asyncio
import os
import shlex
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

import typer

from thera_cli.errors import CommandError
from thera_client.errors import TheraError
from thera_server.hosting.options import HOSTING, LIMITS, with_settings
from thera_server.settings import DEFAULT_LISTEN, Address, Settings
from thera_system.importing import lasting_imports

app = typer.Typer(add_completion=False)


@app.command()
@with_settings((*HOSTING, *LIMITS), CommandError)
def serve(settings: Settings) -> None:
    """Host matches.

    Each flag is also a THERA_* variable and a key of the --config file. A flag beats a variable,
    and a variable beats the file.
    """
    if sys.platform == "win32":
        raise CommandError("Hosting needs Linux or macOS: on Windows, run the server in WSL.")
    # Imported late: help should be quick, and should work on Windows.
    with lasting_imports():
        from thera_bot_host.loading.registry import installed_house_bots
        from thera_server.games.catalogue import chosen_games
        from thera_server.hosting.server import Listening, run_server

    bots = tuple(installed_house_bots()) if settings.house_bots else ()
    settings, hand_ins = _with_runners(settings)

    def announce(listening: Listening) -> None:
        lines = [f"Listening on {listening.grpc}"]
        if listening.web:
            scheme = "https" if settings.tls_cert else "http"
            lines.append(f"Page at {scheme}://{listening.web.reachable()}/")
        if listening.metrics:
            lines.append(f"Metrics at http://{listening.metrics.reachable()}/metrics")
        if hand_ins:
            lines.append(hand_ins)
        if settings.log_format == "text":
            lines += [
                "",
                *_next_steps(settings, listening.grpc, bots, chosen_games(settings) or ["GAME"]),
            ]
        # One write, since a program that waits for the first line may stop reading after it.
        sys.stdout.write("\n".join(lines) + "\n")
        sys.stdout.flush()

    run_server(settings, bots, announce)


def _with_runners(settings: Settings) -> tuple[Settings, str]:
    """Tries this machine's sandbox, if it is to be used. Also returns a line about hand-ins."""
    if not settings.runners:
        return settings, "" if settings.runners is None else "Hand-ins play on other machines"
    from thera_bot_host.sandbox.sandbox import Sandbox
    from thera_runner.machine import usable_slots

    try:
        asyncio.run(Sandbox.find(download=settings.download))
    except TheraError as error:
        if settings.runners != "auto":
            raise
        return settings.model_copy(update={"runners": None}), f"Hand-ins are off. {error}"
    slots = usable_slots(None if settings.runners == "auto" else settings.runners)
    return settings.model_copy(update={"runners": slots}), f"Hand-ins play here, {slots} at a time"


def _next_steps(
    settings: Settings, address: Address, bots: Sequence[str], games: Sequence[str]
) -> list[str]:
    if settings.tls_cert:
        server = f" --server grpcs://NAME-ON-THE-CERTIFICATE:{address.port}"
    elif address.reachable() != DEFAULT_LISTEN:
        server = f" --server {shlex.quote(str(address.reachable()))}"
    else:
        server = ""
    built_in = [game for game in ("santorini", "akrotiri") if game in games]
    shown, rival = (built_in, "greedy") if built_in else (games[:1], "mcts")
    if bots:
        steps = [f"play {game} --against {rival}{server}" for game in shown]
        closing = f"House bots: {', '.join(bots)}. "
    else:
        steps = [f"bot {rival} --name rival{server}", f"play {shown[0]} --against rival{server}"]
        closing = ""
    if settings.registration != "open":
        closing += f"Players need a code from `{_command()} admin invite`. "
    return [
        "To play, type in another terminal:" if bots else "To play, type in two other terminals:",
        *(f"  {_command()} {step}" for step in steps),
        "",
        f"{closing}Ctrl-C stops the server.",
    ]


def _command() -> str:
    """How to run this installation of `thera` from the current folder."""
    script = Path(sys.argv[0])
    if script.name != "thera":
        return f"{shlex.quote(sys.executable)} -m thera_cli"
    if (on_path := shutil.which("thera")) and script.exists() and script.samefile(on_path):
        return "thera"
    script = script.absolute()
    if script.is_relative_to(Path.cwd()) and script.parent != Path.cwd():
        script = script.relative_to(Path.cwd())
    return shlex.quote(os.fspath(script))
