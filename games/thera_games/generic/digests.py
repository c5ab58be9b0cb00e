"""Digests that tell whether two copies of a game play alike. Stored matches depend on them."""

import ast
import hashlib
import inspect
import json
import sys
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache

from thera_games.game import Deal
from thera_games.generic.state import GenericState
from thera_games.generic.structs import pack_struct

_NO_RULES = frozenset(
    {"title", "summary", "seat_labels", "starting_seat"}
    | {"picture", "cells", "other_notations", "features", "sample"}
)
"""Members of a game's class that cannot change how a match goes."""


@cache
def code_digest(kind: type) -> str:
    """Of the modules that define a game's class and its bases, other than Thera's own.

    Comments, layout, docstrings and the members that hold no rules do not count.
    """
    digest = hashlib.sha256()
    for name in dict.fromkeys(base.__module__ for base in kind.__mro__):
        if name.partition(".")[0] not in ("thera_games", *sys.stdlib_module_names):
            with suppress(OSError, TypeError, KeyError):  # A compiled module has no source.
                tree = ast.parse(inspect.getsource(sys.modules[name]))
                digest.update(ascii(list(_words(tree))).encode())
    return digest.hexdigest()[:12]


def packed_views(state: GenericState) -> list[bytes]:
    """The spectators' view and then, in a game with secrets, each seat's, as `Struct`s."""
    seats = range(state.rules.seats) if state.game.has_secrets else ()
    return [pack_struct(state.data(seat)) for seat in (None, *seats)]


def first_check(deal: Deal) -> int:
    """What `position_check` takes as `previous` for the first position of a match."""
    return zlib.crc32(json.dumps(deal, sort_keys=True).encode())


def position_check(
    previous: int, notation: str, state: GenericState, views: Sequence[bytes], legal: Iterable[str]
) -> int:
    """32 bits of a position and of all before it.

    `notation` is the record's entry that led to it, `views` its `packed_views`, and `legal` the
    notations of its legal actions. Action ids do not count, since a record has none.
    """
    outcome = state.outcome and (state.outcome.ranks, state.outcome.reason, state.outcome.scores)
    text = "\n".join([notation, f"{state.to_move} {outcome!a}", *sorted(legal)])
    return zlib.crc32(b"".join([text.encode(errors="replace"), *views]), previous)


def _words(node: ast.AST) -> Iterator[object]:
    """A syntax tree without its empty fields, in which releases of Python differ."""
    yield type(node).__name__
    for field, value in ast.iter_fields(node):
        for item in value if isinstance(value, list) else [value]:
            if not isinstance(item, ast.AST):
                yield from () if item is None else (field, item)
            elif not _holds_no_rules(item, node):
                yield from (field, *_words(item), ")")


def _holds_no_rules(node: ast.AST, parent: ast.AST) -> bool:
    match node:
        case ast.Expr(ast.Constant()):
            return True
        case ast.FunctionDef(name) | ast.Assign([ast.Name(name)]):
            return isinstance(parent, ast.ClassDef) and name in _NO_RULES
    return False
