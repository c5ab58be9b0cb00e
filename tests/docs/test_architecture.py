"""docs/architecture.md names what the source has."""

import re
from collections import Counter

from tests.docs.pages import ROOT

PAGE = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
SERVER = ROOT / "server/thera_server"


def test_path_of_an_action_names_real_functions():
    steps = re.findall(r"(?m)^\| \d+ \| `(.+?)` \| (.+?) \|", PAGE)
    assert len(steps) > 5
    for file, functions in steps:
        defined = re.findall(r"(?:def|class) (\w+)", (SERVER / file).read_text())
        assert set(re.findall(r"\w+", functions)) <= set(defined), file


def test_every_package_and_folder_of_the_server_is_described():
    folders = [*ROOT.glob("[!.]*/thera_*/__init__.py"), *SERVER.glob("*/__init__.py")]
    assert [each.parent for each in folders if f"{each.parent.name}/" not in PAGE] == []


def test_no_folder_of_source_is_a_heap():
    modules = ROOT.glob("[!.]*/thera_*/**/[!_]*.py")
    assert max(Counter(each.parent for each in modules).values()) <= 20
