"""The docs agree with each other, with the command line and with the protos."""

import re
import shlex
from urllib.parse import unquote

import pytest

from docs.make_reference import render
from tests.docs.pages import ROOT, all_pages, anchors, blocks, links, prose
from thera_cli.main import COMMANDS, load_command

every_page = pytest.mark.parametrize("page", all_pages(), ids=lambda p: str(p.relative_to(ROOT)))


def broken_links(page):
    for link in links(page):
        if re.match(r"\w+:", link):
            continue
        path, _, anchor = unquote(link).partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (
            anchor and target.suffix == ".md" and anchor not in anchors(target)
        ):
            yield link


def commands(page, program):
    """The arguments of each use of a program, in the page's shell blocks and inline code."""
    scripts = [block.text for block in blocks(page) if block.language in ("sh", "bash", "shell")]
    scripts += re.findall(r"`([^`\n]+)`", prose(page))
    start = rf"(?m)(?:^|[|;&(])[ ]*(?:\w+=\S* )*(?:\S*/)?{program} ([^|;&\n)#]*)"
    for script in scripts:
        for found in re.findall(start, script.replace("\\\n", " ")):
            try:
                yield shlex.split(found)
            except ValueError:
                yield found.split()


def unknown_words(arguments):
    name, *rest = arguments
    if not re.fullmatch("[a-z-]+", name) or name in ("help", "--help", "--version"):
        return []
    if name not in COMMANDS:
        return [name]
    command = load_command(name)
    params = list(command.params)
    for word in rest:
        if word in getattr(command, "commands", ()):
            command = command.commands[word]
            params += command.params
        elif (
            word == rest[0] and hasattr(command, "commands") and re.fullmatch(r"[a-z][\w-]*", word)
        ):
            return [f"{name} {word}"]
    known = {"--help", *(flag for each in params for flag in (*each.opts, *each.secondary_opts))}
    flags = (found[0] for word in rest if (found := re.match(r"--[a-z-]+", word.strip("["))))
    return [f"{name} {flag}" for flag in flags if flag not in known]


@every_page
def test_links_resolve(page):
    assert list(broken_links(page)) == []


@every_page
def test_commands_and_flags_exist(page):
    uses = filter(None, commands(page, "thera"))
    assert [word for arguments in uses for word in unknown_words(arguments)] == []


@every_page
def test_no_placeholder_is_left(page):
    assert re.findall(r"(?m)^@?[A-Z_]{2,}@?$", prose(page)) == []


@every_page
def test_make_targets_exist(page):
    targets = re.findall(r"(?m)^([\w-]+):", (ROOT / "Makefile").read_text())
    words = (word for arguments in commands(page, "make") for word in arguments)
    assert [w for w in words if re.fullmatch(r"[a-z][\w-]*", w) and w not in targets] == []


def test_mistakes_in_a_page_are_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# A `good` page!\n[a](#a-good-page) [b](#bad) [c](page.md#a-good-page) [d](gone.md)\n"
        "Use `thera stub go`.\n```sh\nthera stubs go --out . \\\n  --in x | cat --all\n```\n"
    )
    assert list(broken_links(page)) == ["#bad", "gone.md"]
    assert [unknown_words(each) for each in commands(page, "thera")] == [["stubs --in"], ["stub"]]


def test_reference_is_current():
    written = (ROOT / "docs/reference.md").read_text(encoding="utf-8")
    assert written == render(), "run `python docs/make_reference.py`"


def test_every_error_reason_is_listed_under_its_status():
    proto = (ROOT / "protos/thera/v1/error.proto").read_text()
    defined = re.findall(r"// ([A-Z_]+)\. [^=]*?\n  ERROR_REASON_(\w+) =", proto)
    rows = re.findall(r"(?m)^\| `([A-Z_]+)` \| (.*?) \|", prose(ROOT / "docs/protocol.md"))
    listed = [(status, reason) for status, cell in rows for reason in re.findall(r"\w+", cell)]
    assert len(defined) == proto.count("\n  ERROR_REASON_") - 1
    assert sorted(listed) == sorted(defined)
