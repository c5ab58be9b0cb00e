"""What could follow on a command line. A value is suggested by its parameter's metavar."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

# Typer's own scripts split HOST:PORT in bash, run the program twice in fish, and have zsh evaluate
# what a server said. So only its parser is used, for which it has no public name.
from typer._click.shell_completion import _resolve_context, _resolve_incomplete, split_arg_string

from thera_client.errors import TheraError
from thera_games.parts import BUILT_IN
from thera_system.text import printable

if TYPE_CHECKING:
    from thera_client import Client

Suggestions = Mapping[str, str]
"""Values, each with a few words about it, or none."""

_FILES = ":files"
"""The line that has the shell add the names of files."""
_PATHS = {"FILE", "DIR", "PATH", "BOT"}
_WORD = re.compile(r"[\w.+/-]+", re.ASCII)
"""A value goes on the command line as it is, so it may hold nothing that a shell would obey."""
_PATIENCE_SECONDS = 1
_MOST_MATCHES, _MOST_LISTED = 20, 200


def suggest(line: str, summaries: Suggestions, load: Callable[[str], Any]) -> Iterator[str]:
    """For the line up to the cursor, each value and its description, with a tab between."""
    # The mark keeps the last word, even if it is empty.
    *words, last = split_arg_string(f"{line}\0")[1:] or ["\0"]
    last = typed = last.removesuffix("\0")
    found, takes_files = {} if words and words != ["help"] else summaries, False
    if words and words[0] in summaries:
        with _resolve_context(load(words[0]), {}, "thera", words[1:]) as context:
            target, typed = _resolve_incomplete(context, words[1:], last)
            found = {each.value: each.help or "" for each in target.shell_complete(context, typed)}
            kinds = set(re.findall("[A-Z]+", getattr(target, "metavar", None) or ""))
            if {"--against", "--player", "--entrant"} & {*getattr(target, "opts", ())}:
                kinds = {"PLAYER"}
            found |= _values(kinds, words[0], context.params)
            takes_files = bool(kinds & _PATHS)
    flag = last.removesuffix(typed)
    for value, about in found.items():
        if value.startswith(typed) and _WORD.fullmatch(value):
            yield f"{flag}{value}\t{printable(about)}"
    if takes_files:
        yield _FILES


def _values(kinds: set[str], command: str, given: Mapping[str, Any]) -> Suggestions:
    if "GAME" in kinds:
        return dict.fromkeys(BUILT_IN, "") | _ask(given, _games)
    if "MATCH" in kinds:
        return _ask(given, lambda client: _own_matches(client, command))
    if "PLAYER" in kinds:
        return _ask(given, _online)
    if "ID" in kinds:
        return _ask(given, _tournaments)
    if "BOT" in kinds:
        from thera_cli.terminal.joining import HOUSE_ORDER

        return dict.fromkeys(HOUSE_ORDER, "")
    return {}


def _ask(
    given: Mapping[str, Any], fetch: Callable[["Client"], Awaitable[Suggestions]]
) -> dict[str, str]:
    """Nothing, unless the server that the line names answers soon. Nobody is registered."""
    from thera_cli.login import Login  # It loads gRPC, which commands and flags do without.

    async def soon(client: "Client") -> Suggestions:
        return await asyncio.wait_for(fetch(client), _PATIENCE_SECONDS)

    with suppress(TheraError, OSError):
        return dict(Login(given.get("server"), given.get("ca"), given.get("name")).run(soon))
    return {}


async def _games(client: "Client") -> Suggestions:
    return {game.name: game.title async for game in client.list_games()}


async def _online(client: "Client") -> Suggestions:
    from thera_cli.terminal import wording

    online = client.list_online_players(limit=_MOST_LISTED)
    return {each.player.name: wording.kind(each) async for each in online}


async def _tournaments(client: "Client") -> Suggestions:
    return {each.id: each.setup.title async for each in client.list_tournaments(limit=_MOST_LISTED)}


async def _own_matches(client: "Client", command: str) -> Suggestions:
    """The newest of those on which the command can act."""
    from thera.v1 import match_pb2 as pb
    from thera_cli.terminal import wording

    waiting, active = pb.MATCH_STATUS_WAITING, pb.MATCH_STATUS_ACTIVE
    statuses = {
        "join": [active, waiting],
        "resign": [active, waiting],
        "decline": [waiting],
        "rematch": [pb.MATCH_STATUS_FINISHED],
    }.get(command, [pb.MATCH_STATUS_UNSPECIFIED])
    if (me := await client.signed_in_as()) is None:
        return {}
    return {
        each.id: f"{' v '.join(wording.names(each))}, {each.rules.game}, {wording.status(each)}"
        for status in statuses
        async for each in client.list_matches(player=me.name, status=status, limit=_MOST_MATCHES)
    }
