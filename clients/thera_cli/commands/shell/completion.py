"""`thera completion`. Each script hands the line to `thera --complete`: see suggestions.py."""

from enum import StrEnum
from importlib.resources import files
from typing import Annotated

import typer


class Shell(StrEnum):
    BASH = "bash"
    ZSH = "zsh"
    FISH = "fish"


def completion(
    shell: Annotated[Shell, typer.Argument(metavar="SHELL", help="bash, zsh or fish.")],
) -> None:
    """Print the script with which a shell completes commands, flags, games, bots and matches.

    \b
    In ~/.bashrc:                  eval "$(thera completion bash)"
    In ~/.zshrc, after compinit:   eval "$(thera completion zsh)"
    In ~/.config/fish/config.fish: thera completion fish | source
    """
    print((files(__package__) / f"thera.{shell}").read_text(encoding="ascii"), end="")
