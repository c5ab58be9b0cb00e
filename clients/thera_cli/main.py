"""The `thera` command. It imports only the module of the command that is run, to start quickly."""

import importlib
import os
import sys
from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any, NoReturn

from thera_cli.errors import CommandError
from thera_cli.streams import tolerate_any_text
from thera_client.errors import TheraError
from thera_system.importing import lasting_imports
from thera_system.text import tell

SECTIONS = {
    ("Play", "playing"): {
        "play": "Play a match, or open the lobby.",
        "join": "Accept a challenge, take a free seat, or go back to a match.",
        "watch": "Follow a match.",
        "rematch": "Play the same opponents again.",
        "challenges": "List the challenges that wait for your answer.",
        "decline": "Decline a challenge.",
        "resign": "Resign a match, or leave one that has not started.",
    },
    ("Look around", "browsing"): {
        "games": "List the games and their options.",
        "online": "List who is online.",
        "matches": "List matches, newest first.",
        "leaderboard": "Show a game's ladder.",
        "token": "Show or replace your token.",
        "apps": "List, make or revoke the tokens with which apps play as you.",
    },
    ("Records", "records.{}"): {
        "export": "Print a match's record.",
        "replay": "Replay records and show how they stand.",
        "view": "Step through records, in a browser or here.",
        "analyse": "Find each side's chances, and where a match was lost.",
        "hint": "Ask a bot for its next action in a record.",
    },
    ("Bots", "bots.{}"): {
        "bot": "Keep a bot online.",
        "arena": "Play bots against each other.",
        "check": "Say what would go wrong with a bot in a contest.",
        "mcp": "Let an assistant play, as an MCP server.",
        "stubs": "Write client stubs for another language.",
    },
    ("New games", "authoring.{}"): {
        "new-game": "Write a package with a small game, to change into your own.",
        "check-game": "Find what an installed game gets wrong.",
    },
    ("Contests", "contests.{}"): {
        "tournament": "Run a tournament, enter one, or see how one stands.",
        "submit": "Hand in a bot, for the host's machines to play.",
        "submissions": "List handed-in versions, download them, or go back to one.",
        "logs": "Show what your handed-in bot printed and noted in a match.",
    },
    ("Host", "hosting.{}"): {
        "serve": "Run a server.",
        "runner": "Build and play handed-in bots for a server.",
        "admin": "Manage players, classes, matches and backups.",
    },
    ("Shell", "shell.{}"): {
        "completion": "Print the script with which bash, zsh or fish completes commands.",
    },
}
"""The commands and their summaries, by their section's title and their module's name."""

COMMANDS = {
    name: f"thera_cli.commands.{module.format(name.replace('-', '_'))}"
    for (_, module), section in SECTIONS.items()
    for name in section
}
"""The module of each command. It has a Typer `app`, or else a function of the command's name."""

FAILED, MISUSED = 1, 2
INTERRUPTED, READER_GONE = 130, 141
"""What shells report of a program that SIGINT or SIGPIPE has ended."""


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    # gRPC's own log lines would land among the sentences meant for people.
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    tolerate_any_text()
    try:
        status = _dispatch(list(sys.argv[1:] if arguments is None else arguments))
        sys.stdout.flush()
    except KeyboardInterrupt:
        status = INTERRUPTED
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python flushes once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = READER_GONE
    sys.exit(status)


def _dispatch(arguments: list[str]) -> int:
    match arguments:
        case [] | ["help"] | ["--help" | "-h", *_]:
            print(_overview())
            return 0
        case ["--version", *_]:
            from importlib.metadata import version

            print(f"thera {version('thera')}")
            return 0
        case ["--complete", line]:
            with lasting_imports():
                from thera_cli.commands.shell.suggestions import suggest

                summaries = {
                    name: text for each in SECTIONS.values() for name, text in each.items()
                }
                for suggestion in suggest(line, summaries, load_command):
                    print(suggestion)
            return 0
        case ["help", name, *rest]:
            return _run(name, [*rest, "--help"])
        case _:
            return _run(arguments[0], arguments[1:])


def _overview() -> str:
    lines = ["Usage: thera COMMAND [ARGS]...", "", "Host and play turn-based board games."]
    for (title, _), commands in SECTIONS.items():
        lines += ["", f"{title}:", *(f"  {name:<13}{text}" for name, text in commands.items())]
    return "\n".join([*lines, "", "`thera COMMAND --help` says more."])


def load_command(name: str) -> Any:
    """The command as Typer runs it, with its flags and subcommands."""
    import typer

    module = importlib.import_module(COMMANDS[name])
    if (app := getattr(module, "app", None)) is None:
        app = typer.Typer(add_completion=False)
        app.command()(getattr(module, name.replace("-", "_")))
    app.rich_markup_mode = None
    return typer.main.get_command(app)


def _run(name: str, arguments: list[str]) -> int:
    if name not in COMMANDS:
        close = get_close_matches(name, COMMANDS, n=1)
        advice = f"did you mean `thera {close[0]}`?" if close else "see `thera --help`."
        return _complain(f"There is no command {name!r}: {advice}", MISUSED)

    with lasting_imports():
        import typer

        from thera_games.game import GameError
        from thera_games.text import with_stop

        command = load_command(name)
    try:
        # Typer's own `main` would turn a broken pipe into the status of a failure.
        helps = ["-h", "--help"]
        with command.make_context(f"thera {name}", arguments, help_option_names=helps) as context:
            status = command.invoke(context)
    except typer.Exit as leaving:
        return leaving.exit_code
    except typer.TyperException as error:
        if error.format_message().startswith("Usage:"):  # a group, run with no subcommand
            print(error.format_message(), file=sys.stderr)
            return MISUSED
        return _complain(
            f"{with_stop(error.format_message())} See `thera {name} --help`.", error.exit_code
        )
    except (typer.Abort, EOFError):
        return INTERRUPTED
    except (CommandError, TheraError, GameError) as error:
        return _complain(str(error), FAILED)
    except BrokenPipeError:
        raise
    except OSError as error:
        where = f"Cannot use {error.filename}: " if error.filename else ""
        return _complain(with_stop(f"{where}{error.strerror or error}"), FAILED)
    return status if isinstance(status, int) else 0


def _complain(sentence: str, status: int) -> int:
    tell(f"thera: {sentence}")
    return status
