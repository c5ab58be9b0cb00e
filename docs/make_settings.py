"""Writes the tables of settings.md from the settings' definitions: python docs/make_settings.py"""

from collections.abc import Iterable, Mapping
from pathlib import Path

from thera_server.hosting.options import HOSTING, LIMITS, default_of, placeholder_of
from thera_server.hosting.sources import flag_of, variable_of
from thera_server.settings import Settings


def markdown_table(names: Iterable[str]) -> str:
    rows = ["| flag | variable | default | meaning |", "|---|---|---|---|"]
    for name in names:
        field = Settings.model_fields[name]
        flag = f"{flag_of(name)} {placeholder_of(name)}".strip()
        default = f"`{default_of(field)}`" if default_of(field) else ""
        rows.append(f"| `{flag}` | `{variable_of(name)}` | {default} | {field.description} |")
    return "\n".join(rows)


def fill_tables(page: str) -> str:
    """The settings page, with the table after each of its markers made anew."""
    tables: Mapping[str, Iterable[str]] = {"hosting": HOSTING, "limits": LIMITS}
    for title, names in tables.items():
        start, end = f"<!-- {title} -->", f"<!-- /{title} -->"
        before, _, rest = page.partition(start)
        page = f"{before}{start}\n{markdown_table(names)}\n{end}{rest.partition(end)[2]}"
    return page


if __name__ == "__main__":
    _page = Path(__file__).with_name("settings.md")
    _page.write_text(fill_tables(_page.read_text()))
