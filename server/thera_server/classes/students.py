"""The stored classes. A student is the invitations that carry their row, and has no other state."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from thera_games.text import listed
from thera_server.classes.gradebooks import Gradebook
from thera_server.classes.invitations import Invitation, list_invitations
from thera_server.classes.rows import (
    Row,
    identifier_headings,
    identity,
    is_student,
    name_headings,
    plain,
    same_names,
    seem_two_people,
    team_name,
)
from thera_server.errors import BadRequest
from thera_server.node import Node
from thera_server.store.players import InvitationNote

_UNNAMED = "unnamed"
"""The class of the stored rows that name none."""


@dataclass(eq=False)
class Student:
    invitations: list[Invitation]
    """Oldest first."""

    @property
    def note(self) -> InvitationNote:
        return self.invitations[-1].note

    @property
    def row(self) -> Row:
        return self.note.row

    @property
    def key(self) -> list[str]:
        return self.note.key or identifier_headings([self.row])[:1] or name_headings(self.row)

    @property
    def players(self) -> list[str]:
        return [player for each in self.invitations for player in each.players]

    @property
    def has_left(self) -> bool:
        """Whether their code was revoked before they used it."""
        return not self.players and all(each.note.revoked for each in self.invitations)

    @property
    def team_name(self) -> str:
        return team_name(self.row.get(self.note.team_heading, ""))


@dataclass(eq=False)
class Class:
    name: str
    students: list[Student]
    invitations: list[Invitation]
    """Those of its students, and of any stored row that is no student."""

    def recognise(self, book: Gradebook, key: Sequence[str]) -> dict[int, Student]:
        """Its students in a file, by row number."""
        known = defaultdict(list)
        for student in self.students:
            known[identity(student.row, key) or identity(student.row, student.key)].append(student)
        found = {}
        for number, row in book.students.items():
            candidates = known.get(identity(row, key), [])
            if len(candidates) > 1:
                candidates = [each for each in candidates if same_names(each.row, row)]
            if candidates:
                found[number] = candidates[0]
        return found

    def key_in(self, book: Gradebook, typed: str) -> list[str]:
        """The column that is typed, or the class's own key, or the one that finds most students."""
        own = self.students[0].key if self.students else []
        if own and not typed and set(own) <= set(book.headings):
            return book.checked(own)
        if typed or not (keys := book.keys()):
            return book.key(typed)
        return max(keys, key=lambda key: len(self.recognise(book, key)))


def check_same_people(book: Gradebook, found: Mapping[int, Student], key: Sequence[str]) -> None:
    """A list that was numbered anew must not give one student another's code or mark."""
    for number, student in found.items():
        if seem_two_people(student.row, book.students[number], key):
            name = " ".join(student.row[h] for h in name_headings(student.row))
            raise BadRequest(
                f"Row {number} of {book.title} has the {listed(key)} of {name!r}, but another "
                "name: give --key with a column that has not changed."
            )


async def read_classes(node: Node) -> list[Class]:
    """Oldest first."""
    by_class = defaultdict(list)
    for each in await list_invitations(node):
        if each.note.row:
            by_class[each.note.class_name or _UNNAMED].append(each)
    return [Class(name, _students(found), found) for name, found in by_class.items()]


def find_class(classes: Sequence[Class], name: str) -> Class:
    if found := next((each for each in classes if plain(each.name) == plain(name)), None):
        return found
    names = listed([repr(each.name) for each in classes], "or")
    raise BadRequest(f"There is no class {name!r}{f': choose {names}' if names else ''}.")


def _students(invitations: list[Invitation]) -> list[Student]:
    """A row that was stored with no key may be a repeat, another course's, or no student's."""
    unkeyed = defaultdict(list)
    for each in invitations:
        if not each.note.key:
            unkeyed[tuple(each.note.row)].append(each.note.row)
    identifiers = {headings: identifier_headings(rows) for headings, rows in unkeyed.items()}
    students, alike = [], defaultdict[str, list[Student]](list)
    for each in invitations:
        note, new = each.note, Student([each])
        if not (note.key or each.players or is_student(note.row, identifiers[tuple(note.row)])):
            continue
        key = note.key or identifier_headings([note.row])[:1]
        # With no identifier, the same cells are one student unless both have registered.
        earlier = alike[identity(note.row, key or list(note.row))]
        for student in earlier:
            if same_names(student.row, note.row) and (key or not (student.players and new.players)):
                student.invitations.append(each)
                break
        else:
            earlier.append(new)
            students.append(new)
    return students
