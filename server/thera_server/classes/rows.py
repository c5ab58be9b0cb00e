"""What the cells of a class list's row mean: which are names, and which tell students apart."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

Row: TypeAlias = Mapping[str, str]
"""By heading."""

EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.\w+")

_IDENTIFIERS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"^(roster )?identifier$",  # GitHub Classroom
        r"^id$",  # Canvas
        r"^org ?defined ?id$",  # Brightspace
        r"^user ?name$",  # Blackboard
        r"\b(e-?)?mail|courriel|correo",  # Moodle and Google Classroom
        r"(?<!group )(?<!team )\b(id|login|user ?name|student ?(id|number|no))\b|matri[ck]",
    )
]
"""The likeliest to last a term come first."""
_NAME = re.compile(
    r"(?i)(student'?s? )?((first|last|full|given|family|sur|vor|nach|voor|achter) ?)?"
    r"(names?|naam)|students?|pupils?|players?|(pré)?nom|nombre|apellidos?|(cog)?nome|navn"
)
_LABEL = re.compile(
    r"(?i)(points( possible)?|(due )?date|muted|manual posting|(class |overall )?(average|mean)"
    r"|(grand )?totals?|sum|count|(generated|exported|printed)( .*)?)\s*([:(\d].*)?"
)
# Canvas, Blackboard and Brightspace each add a student for the teacher to try the course as.
_TEST_STUDENT = re.compile(r"(?i)student, test|test student|.*_previewuser|zzstudent")
_NO_TEAM = re.compile(r"[-–—?.]+|n/?a|none|no (team|group)|tb[ad]|solo|unassigned")
_WHOLE_NUMBER = re.compile(r"0*([1-9][0-9]*|0)(\.0)?")
_TEST_LOGIN = re.compile(r"[0-9a-f]{40}")


def plain(text: str) -> str:
    """Without what an export or a spreadsheet may change: case, a # before it, padding zeros."""
    text = " ".join(unicodedata.normalize("NFKC", text).casefold().split()).lstrip("#'")
    return number[1] if (number := _WHOLE_NUMBER.fullmatch(text)) else text


def identity(row: Row, key: Sequence[str]) -> str:
    return " ".join(filter(None, (plain(row.get(heading, "")) for heading in key)))


def name_headings(headings: Iterable[str]) -> list[str]:
    return [heading for heading in headings if _NAME.fullmatch(heading.replace("_", " "))]


def identifier_headings(rows: Sequence[Row]) -> list[str]:
    """The columns of ids, logins and emails that have any value, the likeliest key first."""
    filled = [heading for heading in rows[0] if any(row[heading] for row in rows)]
    named = [h for pattern in _IDENTIFIERS for h in filled if pattern.search(h.replace("_", " "))]
    emails = [h for h in filled if all(EMAIL.fullmatch(row[h]) for row in rows if row[h])]
    return list(dict.fromkeys(named + emails))


def same_names(one: Row, other: Row) -> bool:
    """Two lists may each number their students from 1, so a key alone does not link them."""
    shared = [h for h in name_headings(one) if one[h] and other.get(h)]
    return identity(one, shared) == identity(other, shared)


def seem_two_people(one: Row, other: Row, key: Sequence[str]) -> bool:
    """Whether rows with the same key have other names, and no id or email vouches for them."""
    shared = [h for h in identifier_headings([one]) if other.get(h)]
    telling = [h for h in shared if h not in key or EMAIL.fullmatch(one[h])]
    vouched = bool(telling) and identity(one, telling) == identity(other, telling)
    return not (vouched or same_names(one, other))


def team_name(cell: str) -> str:
    """Empty for the ways in which a list says that a student has no team."""
    return "" if _NO_TEAM.fullmatch(name := plain(cell)) else name


def is_student(row: Row, identifiers: Sequence[str]) -> bool:
    """`identifiers` are the list's `identifier_headings`."""
    cells = list(filter(None, row.values()))
    lowered = {heading.lower(): cell for heading, cell in row.items()}
    if not cells or _TEST_LOGIN.fullmatch(lowered.get("sis login id", "")):
        return False
    # In a list that is no platform's, a teacher may well invite a test student on purpose.
    exported = not lowered.keys().isdisjoint({"section", "last access", "end-of-line indicator"})
    if exported and any(map(_TEST_STUDENT.fullmatch, cells)):
        return False
    # Date and Sum are also surnames, but a student has an id.
    names = [row[heading] for heading in name_headings(row)]
    if any(map(_LABEL.fullmatch, [cells[0], *names])) and (len(cells) == 1 or identifiers):
        return len(cells) > 1 and bool(row[identifiers[0]])
    if not identifiers or identity(row, identifiers):
        return True
    return bool(names) and all(names)
