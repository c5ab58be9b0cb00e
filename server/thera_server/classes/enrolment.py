"""Changing a class: taking in a list, forming teams, replacing a code, and deleting it."""

import secrets
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import PurePath

from thera_games.text import listed
from thera_server.classes.gradebooks import Gradebook
from thera_server.classes.rows import identifier_headings, identity, plain, same_names, team_name
from thera_server.classes.students import (
    Class,
    Student,
    check_same_people,
    find_class,
    read_classes,
)
from thera_server.errors import BadRequest
from thera_server.node import Node
from thera_server.store.players import InvitationNote


@dataclass(frozen=True)
class Enrolment:
    class_name: str
    key: list[str]
    codes: dict[int, str]
    """By row number."""
    known: int
    """How many of the list's students the class had already."""
    moved: int
    """How many of those have changed team."""
    absent: int
    """How many of the class's students the list lacks."""
    team_sizes: list[int]
    """Within the list."""


async def enrol(
    node: Node,
    book: Gradebook,
    *,
    class_name: str = "",
    key_column: str = "",
    team_column: str = "",
    reread: bool = False,
    new_codes: bool = False,
) -> Enrolment:
    """Gives newcomers codes. Others change only by `team_column`, or get new cells by `reread`.

    `new_codes`, or a list of one, replaces the codes of those who have yet to register.
    """
    group = _class_for(await read_classes(node), book, class_name, key_column)
    key = group.key_in(book, key_column)
    known, first = group.recognise(book, key), next(iter(group.students), None)
    if first and not (known or key_column or set(first.key) <= set(book.headings)):
        raise BadRequest(
            f"The class {group.name} knows its students by {listed(first.key)}, which "
            f"{book.title} lacks: add that column, or name another with --key."
        )
    if not (key_column or reread):
        check_same_people(book, known, key)
    headings = (each.note.team_heading for each in reversed(group.students))
    team_heading = book.heading(team_column) if team_column else next(filter(None, headings), "")
    teams = defaultdict(lambda: f"team:{secrets.token_hex(8)}", {"": ""})
    teams |= {each.team_name: each.note.team for each in group.students if each.note.team}

    changes, notes, sizes = {}, {}, Counter[str]()
    for number, row in book.students.items():
        team = teams[team_name(row.get(team_heading, ""))]
        sizes[team] += 1
        if (student := known.get(number)) is None:
            notes[number] = InvitationNote(
                uses=1,
                row=row,
                class_name=group.name,
                key=key,
                team=team,
                team_heading=team_heading,
            )
            continue
        note = student.note
        if reread:
            note = replace(note, row=row, key=key)
        if team_column:
            cells = note.row | {team_heading: row[team_heading]}
            note = replace(note, row=cells, team=team, team_heading=team_heading)
        if note != student.note:
            changes[student] = note
        is_renewed = len(book.students) == 1 or (new_codes and not student.has_left)
        if is_renewed and not student.players:
            notes[number] = replace(note, revoked=False)

    await _rewrite(node, changes)
    for number in notes.keys() & known.keys():
        await _withdraw_codes(node, known[number])
    codes = await node.accounts.invite_each(list(notes.values()))
    return Enrolment(
        group.name,
        key,
        dict(zip(notes, codes, strict=True)),
        known=len(known),
        moved=sum(note.team != student.note.team for student, note in changes.items()),
        absent=len({each for each in group.students if not each.has_left} - set(known.values())),
        team_sizes=[size for team, size in sizes.items() if team],
    )


def _class_for(classes: Sequence[Class], book: Gradebook, name: str, key_column: str) -> Class:
    """With no name: the class that has mostly the same students, or one named after the file."""
    taken = {plain(each.name): each for each in classes}
    if name.strip():
        return taken.get(plain(name)) or Class(name.strip(), [], [])

    def shared(group: Class) -> int:
        try:
            found = group.recognise(book, group.key_in(book, key_column))
        except BadRequest:  # Another course's key need not suit this file.
            return 0
        same = sum(same_names(book.students[n], student.row) for n, student in found.items())
        return same if 2 * same > min(len(book.students), len(group.students)) else 0

    if classes and shared(closest := max(reversed(classes), key=shared)):
        return closest
    stem = PurePath(book.title).stem
    names = (f"{stem}-{n}" if n > 1 else stem for n in count(1))
    return Class(next(each for each in names if plain(each) not in taken), [], [])


async def _rewrite(node: Node, notes: Mapping[Student, InvitationNote]) -> None:
    """Accounts come first, so that the same command finishes one that was interrupted."""
    moved = {student: note for student, note in notes.items() if note.team != student.note.team}
    await node.accounts.set_teams({p: n.team for s, n in moved.items() for p in s.players})
    for student, note in notes.items():
        for each in student.invitations:
            kept = replace(note, created_ms=each.note.created_ms, revoked=each.note.revoked)
            await node.store.players.renote(each.digest, kept)


async def _withdraw_codes(node: Node, student: Student) -> None:
    """The notes stay, in case someone is registering with a code at this moment."""
    for each in student.invitations:
        await node.store.players.revoke(each.digest, replace(each.note, revoked=True))


async def replace_code(node: Node, typed: str, class_name: str = "") -> str:
    """A new code for the student who has this key, or this id, login or email."""
    classes = await read_classes(node)
    found = [
        student
        for group in ([find_class(classes, class_name)] if class_name else classes)
        for student in group.students
        if plain(typed) == identity(student.row, student.key)
        or any(plain(typed) == plain(student.row[h]) for h in identifier_headings([student.row]))
    ]
    if len(found) != 1:
        raise BadRequest(
            f"Several students are known as {typed!r}: give --class, or their email."
            if found
            else f"No student has the id, login or email {typed!r}: see `thera admin invitations`."
        )
    (student,) = found
    if student.players:
        raise BadRequest(
            f"That student's code was used by {listed(student.players)}. If their token is lost, "
            f"or that was someone else, run `thera admin replace-token {student.players[-1]}`."
        )
    await _withdraw_codes(node, student)
    return (await node.accounts.invite_each([replace(student.note, revoked=False)]))[0]


async def delete_class(node: Node, name: str) -> None:
    """Its rows, codes, teams and handed-in bots go. Players and results stay, unlinked from it."""
    group = find_class(await read_classes(node), name)
    await node.deletion.of_players({p for student in group.students for p in student.players})
    await node.accounts.set_teams({p: "" for s in group.students if s.note.team for p in s.players})
    await node.store.players.forget([each.digest for each in group.invitations])
