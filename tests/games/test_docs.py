"""The pages on the games and on records say what the code does."""

import re
from pathlib import Path

from thera_games.records import Record, RecordLimits
from thera_games.registry import GAMES

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)


def run_examples(page):
    names = {}
    for block in blocks(page, "python"):
        exec(block, names)
    return names


def test_santorinis_listing_of_ids():
    assert run_examples("santorini.md")["actions"] == list(map(str, GAMES["santorini"].actions))


def test_akrotiris_table_of_ids():
    rows = re.findall(r"\| `(\S+)` \| (\d+) \|\n", (DOCS / "akrotiri.md").read_text("utf-8"))
    assert len(rows) == 9
    assert all(str(GAMES["akrotiri"].action(int(number))) == text for text, number in rows)


def test_the_records_pages_examples_and_limits():
    assert Record.from_json(blocks("records.md", "json")[0]).replay().outcome.reason == "resign"
    assert run_examples("records.md")["state"].view(None).levels[7] == 1
    page, limits = (DOCS / "records.md").read_text("utf-8"), RecordLimits()
    for limit in (limits.max_file_size, limits.max_record_size, limits.max_depth):
        assert f"| {limit:,} |" in page
