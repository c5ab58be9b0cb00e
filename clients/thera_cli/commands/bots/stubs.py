"""`thera stubs`: client code for any language, from the protos in the installed package."""

import re
from pathlib import Path
from typing import Annotated

import typer

from thera_cli.commands.bots.stub_generators import (
    GO_IMPORT_PATH,
    Language,
    generate,
    runtime_needed,
    what_is_left_out,
)
from thera_cli.errors import CommandError

_GO_PATH = re.compile(r"\w[\w.~-]*(/\w[\w.~-]*)*", re.ASCII)
_GO_MODULE = re.compile(r'^\s*module\s+"?([^\s"]+)', re.MULTILINE)


def stubs(
    language: Annotated[
        Language, typer.Argument(help="The language, or proto for the .proto files themselves.")
    ],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Where to write. Its other files are left alone.")
    ],
    go_import_path: Annotated[
        str | None,
        typer.Option(
            metavar="PATH",
            help="The Go package's import path. The files go to DIR/PATH or, if DIR has a go.mod, "
            f"to PATH's place in that module. By default they go to DIR/{GO_IMPORT_PATH}.",
        ),
    ] = None,
) -> None:
    """Write client stubs, with the generators on this machine."""
    if out.exists() and not out.is_dir():
        raise CommandError(f"The flag --out needs a folder, and {out} is a file.")
    if go_import_path is not None and language is not Language.GO:
        raise CommandError("The flag --go-import-path is for `thera stubs go` only.")
    import_path, module = GO_IMPORT_PATH, None
    if language is Language.GO:
        module = _go_module(out)
        import_path = _go_import_path(go_import_path, module)

    files = generate(language, out, go_import_path=import_path, go_module=module)
    typer.echo(f"Wrote {len(files)} files to {files[-1].parent}")
    if language is Language.GO:
        typer.echo(f'Import them as "{import_path}".')
    if runtime := runtime_needed(language):
        typer.echo(f"They need {runtime}.")
    for sentence in what_is_left_out(language, out):
        typer.echo(sentence, err=True)


def _go_module(folder: Path) -> str | None:
    """The name of the Go module whose root is `folder`, if it is one."""
    file = folder / "go.mod"
    if not file.is_file():
        return None
    found = _GO_MODULE.search(file.read_text(encoding="utf-8-sig", errors="replace"))
    if not found or not _GO_PATH.fullmatch(found[1]):
        raise CommandError(f"The file {file} names no module.")
    return found[1]


def _go_import_path(wanted: str | None, module: str | None) -> str:
    if wanted is None:
        return f"{module}/{GO_IMPORT_PATH}" if module else GO_IMPORT_PATH
    if not _GO_PATH.fullmatch(wanted):
        raise CommandError(
            f"The text {wanted!r} is not a Go import path, such as example.com/bot/therav1."
        )
    if module and not f"{wanted}/".startswith(f"{module}/"):
        raise CommandError(f"The path {wanted} is outside {module}, the module that go.mod names.")
    return wanted
