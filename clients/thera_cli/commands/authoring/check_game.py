"""`thera check-game`."""

from typing import Annotated

import typer

from thera_cli.errors import CommandError
from thera_games.kit.children import GAME_SECONDS, check_in_children
from thera_games.registry import installed_names, is_installed, no_such_game
from thera_games.text import counted, tidy
from thera_system.text import printable

_LONGEST_SECONDS = 86_400


def check_game(
    name: Annotated[str, typer.Argument(metavar="NAME", help="An installed game.")],
    matches: Annotated[
        int, typer.Option(metavar="N", min=1, help="How many matches to play at random.")
    ] = 20,
    seed: Annotated[int, typer.Option(metavar="N", help="Another seed plays others.")] = 0,
    game_seconds: Annotated[
        float,
        typer.Option(
            metavar="SECONDS",
            help="The time for one action, as on a server. The import gets at least 10.",
        ),
    ] = GAME_SECONDS,
) -> None:
    """Play an installed game at random, and report what its code gets wrong.

    Each problem comes with the record of a match that shows it.
    """
    if not 0 < game_seconds <= _LONGEST_SECONDS:
        raise CommandError(
            f"The flag --game-seconds is above 0 and at most {_LONGEST_SECONDS:,},"
            f" not {game_seconds:g}."
        )
    if not is_installed(name):
        raise no_such_game(name, installed_names())
    name = tidy(name)
    problems = check_in_children(name, matches, seed, game_seconds)
    for problem in problems:
        print(printable(f"{problem.kind}: {problem.message}"))
        if problem.record:
            print(f"  {problem.record.to_json()}")
    if problems:
        count = counted(len(problems), "problem", "problems")
        raise CommandError(f"The game {name} has {count}.")
    print(f"The game {name} passes every check.")
