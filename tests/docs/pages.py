"""Reads the project's Markdown.

A comment on the line before a fenced block says how the tests treat it:

    <!-- not run: WHY -->   it is only checked for commands and flags that do not exist
    <!-- keeps running -->  it runs in the background, and must bring a bot online
    <!-- fails -->          it must end with a status other than 0
    <!-- output -->         it is what the block before printed, with ... for anything

Otherwise an `sh` or `python` block is run, and must succeed. A block whose first line is a comment
that holds only a file's name is saved as that file. Blocks in other languages are left alone.
"""

import os
import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

_FENCE = re.compile(
    r"^(?:[ ]*<!-- (?P<mark>[^\n]*?) -->\n)?(?P<indent>[ ]*)```(?P<language>\w*)\n"
    r"(?P<text>.*?)^(?P=indent)```$",
    re.MULTILINE | re.DOTALL,
)
_FILE_NAME = re.compile(r"(?:#|//) ([\w-]+\.(?:py|ts))\n")
_NOT_OURS = {"node_modules", "generated", "dist", "stubs", "target", "build", "thera-data"}


@dataclass(frozen=True)
class Block:
    place: str
    mark: str
    language: str
    text: str

    @property
    def file_name(self):
        return (found := _FILE_NAME.match(self.text)) and found[1]


def all_pages():
    pages = []
    for folder, folders, files in os.walk(ROOT):
        folders[:] = [name for name in folders if name[0] != "." and name not in _NOT_OURS]
        pages += [Path(folder, name) for name in files if name.endswith(".md")]
    return sorted(pages)


def blocks(page):
    source = page.read_text(encoding="utf-8")
    for found in _FENCE.finditer(source):
        line = source.count("\n", 0, found.start("text"))
        text = re.sub(f"(?m)^{found['indent']}", "", found["text"])
        mark = (found["mark"] or "").partition(":")[0]
        yield Block(f"{page.name}:{line}", mark, found["language"], text)


def prose(page):
    return _FENCE.sub("", page.read_text(encoding="utf-8"))


def links(page):
    text = re.sub(r"`[^`\n]*`", "", prose(page))
    return re.findall(r"\]\(([^)\s]+)", text) + re.findall(r'(?:src|href)="([^"]+)"', text)


def anchors(page):
    """The anchors that GitHub gives the page's headings."""
    found = []
    for heading in re.findall(r"(?m)^#+ (.*)", prose(page)):
        words = re.sub(r"\]\([^)]*\)", "", heading).strip().lower()
        found.append(re.sub(r"[^\w -]", "", words).replace(" ", "-"))
    repeats = (f"{name}-{count}" for name in found for count in range(1, found.count(name)))
    return {*found, *repeats}
