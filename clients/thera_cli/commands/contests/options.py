"""The arguments and flags that several commands for tournaments take."""

from typing import Annotated

import typer

TournamentId = Annotated[
    str, typer.Argument(metavar="ID", help="A tournament's id, or its link from the page.")
]
Deadline = Annotated[
    str | None,
    typer.Option(
        metavar="TIME", help="When handing in ends, if not at the start: 14:30, 10m or now."
    ),
]
EntriesPerAuthor = Annotated[
    int | None,
    typer.Option(
        metavar="N", min=1, max=1000, help="How many entrants one author or team may have."
    ),
]
MatchToRedo = Annotated[
    str | None,
    typer.Option(
        "--match",
        metavar="MATCH",
        help="Redo this one, whatever its result: its id, or its pairing's number.",
    ),
]
Reason = Annotated[
    str,
    typer.Option(
        metavar="TEXT",
        help="Why. Everyone can see it.",
        callback=lambda text: text.encode(errors="replace").decode(),
    ),
]
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask before annulling played matches.")]
