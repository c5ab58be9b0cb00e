"""`thera check-game`."""

from typing import Annotated

import typer

from thera_cli.errors import CommandError
from thera_games.kit import check_game as find_problems
from thera_games.registry import find_game
from thera_games.text import counted
from thera_system.text import printable

app = typer.Typer(add_completion=False)


@app.command()
def check_game(
    name: Annotated[str, typer.Argument(metavar="NAME", help="An installed game.")],
    matches: Annotated[
        int, typer.Option(metavar="N", min=1, help="How many matches to play at random.")
    ] = 20,
    seed: Annotated[int, typer.Option(metavar="N", help="Another seed plays others.")] = 0,
) -> None:
    """Play an installed game at random, and report what its code gets wrong.

    Each problem comes with the record of a match that shows it.
    """
    game = find_game(name)
    problems = find_problems(game, matches, seed)
    for problem in problems:
        print(printable(f"{problem.kind}: {problem.message}"))
        if problem.record:
            print(f"  {problem.record.to_json()}")
    if problems:
        count = counted(len(problems), "problem", "problems")
        raise CommandError(f"The game {game.name} has {count}.")
    print(f"The game {game.name} passes every check.")
