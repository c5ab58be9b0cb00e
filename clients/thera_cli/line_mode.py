"""Playing and watching in plain lines, from a terminal or a pipe."""

import asyncio
import sys
from contextlib import aclosing, suppress
from typing import Any

from thera.v1.match_pb2 import Update
from thera_cli import boards, pairing, wording
from thera_cli.connect import Login
from thera_cli.following import Following
from thera_cli.pairing import Ticket, Wish
from thera_cli.typed_lines import TypedLines
from thera_client import Client, TheraError
from thera_client.text import printable
from thera_games.game import GameError

_COMMANDS = """\
  moves       list what you may do now
  board       draw the board again
  resign      give up the match
  quit        leave the match as it stands, to come back later"""

_OVERTAKEN = ("STALE_VERSION", "MATCH_OVER", "OUT_OF_TIME", "NOT_YOUR_TURN")
_REFUSALS = (*_OVERTAKEN, "ILLEGAL_ACTION", "UNREADABLE_ACTION", "RATE_LIMITED")


def say(text: str = "", *, end: str = "\n") -> None:
    print(text, end=end, flush=True)


def remark(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


async def find_opponent(client: Client, wish: Wish, lines: TypedLines) -> Ticket:
    """Seek; in a terminal, until the person asks for a house bot."""
    bots = await pairing.house_bots(client, wish.rules)
    remark(f"Looking for an opponent at {wording.rule_set(wish.rules)}. Ctrl-C stops.")
    if bots:
        how = "type its name" if lines.is_terminal else "run this again with --against NAME"
        remark(f"To play a house bot at once, {how}: {wording.listed(bots, 'or')}.")
    if not (bots and lines.is_terminal):
        return await pairing.seek(client, wish)

    async def chosen_bot() -> str | None:
        while (line := await lines.read()) is not None:
            if (name := line.strip().lower()) in bots:
                return name
            remark(f"Still looking. The house bots are {wording.listed(bots)}.")
        return None

    seeking = asyncio.create_task(pairing.seek(client, wish))
    choosing = asyncio.create_task(chosen_bot())
    try:
        await asyncio.wait((seeking, choosing), return_when=asyncio.FIRST_COMPLETED)
        if seeking.done() or not (bot := choosing.result()):
            return await seeking
    finally:
        seeking.cancel()
        choosing.cancel()
    return await pairing.create(client, wish, pairing.line_up(bot, bots, wish.rules.seats - 1))


async def watch(following: Following, *, from_start: bool) -> None:
    _introduce(following)
    present = following.update.version
    if not from_start:
        _show(following)
    async with aclosing(following.updates(with_past=from_start)) as updates:
        async for update in updates:
            _report(update, following)
            if update.version >= present:
                _show(following)


class Dialogue:
    """A seated person's side of a match. From a pipe it reads only when it is their turn."""

    def __init__(self, following: Following, login: Login, lines: TypedLines) -> None:
        self._following = following
        self._login = login
        self._lines = lines
        self._changed = asyncio.Event()
        self._prompting = False

    async def run(self) -> None:
        """Return when the match is over, or the person has gone."""
        following = self._following
        _introduce(following)
        if not following.is_over:
            say("Type help for the rules, moves for what you may do, or resign.")
        _show(following)
        if following.is_over:
            return
        self._prompt()
        talk = [asyncio.create_task(self._listen()), asyncio.create_task(self._answer())]
        tasks: list[asyncio.Task[Any]] = [*talk, asyncio.create_task(self._stay_online())]
        try:
            done, _ = await asyncio.wait(talk, return_when=asyncio.FIRST_COMPLETED)
            for task in done:
                task.result()
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            self._break_prompt()

    async def _listen(self) -> None:
        following = self._following
        async with aclosing(following.updates()) as updates:
            async for update in updates:
                self._break_prompt()
                _report(update, following)
                if following.is_my_turn or following.is_over or update.HasField("match"):
                    _show(following)
                self._prompt()
                self._changed.set()

    async def _stay_online(self) -> None:
        me, told = (await self._following.client.sign_in()).name, set()
        with suppress(TheraError):
            async for matches in self._following.client.watch_lobby():
                for match in matches:
                    if pairing.is_challenge(match, me) and match.id not in told:
                        told.add(match.id)
                        self._break_prompt()
                        accept = self._login.command("join", match.id)
                        remark(f"{match.creator} challenges you: `{accept}`.")
                        self._prompt()

    async def _answer(self) -> None:
        while True:
            await self._until_may_type()
            line = await self._lines.read()
            if line is None:
                return
            self._prompting = False
            if not self._lines.is_terminal:
                say(f"> {printable(line.strip()[:80])}")
            word = "".join(filter(str.isprintable, line)).strip().lower()
            if word in ("quit", "exit"):
                return
            try:
                await self._obey(word, line)
            except GameError as error:
                remark(wording.sentence(str(error)))
                self._prompt()

    async def _until_may_type(self) -> None:
        while not (self._lines.is_terminal or self._following.is_my_turn):
            await self._until_changed()

    async def _until_changed(self) -> None:
        self._changed.clear()
        await self._changed.wait()

    async def _obey(self, word: str, line: str) -> None:
        following = self._following
        if word in ("help", "?", "rules"):
            say(f"{boards.GUIDES.get(following.rules.game, '')}\n\n{_COMMANDS}")
        elif word == "board":
            _show(following)
        elif word == "resign" and following.is_waiting:
            remark("The match has not started: type quit to leave it.")
        elif word == "resign":
            await self._resign()
            return
        elif word and not following.is_my_turn:
            remark("It is not your turn.")
        elif word == "moves":
            say("\n".join(boards.list_actions(following.legal)))
        elif word:
            await self._act(line)
            return
        if self._lines.is_terminal or word:
            self._prompt()

    async def _resign(self) -> None:
        try:
            version = await self._following.client.resign(self._following.match.id)
        except TheraError as error:
            if error.reason not in _REFUSALS:
                raise
            remark(wording.sentence(error.message))
        else:
            while self._following.update.version < version:
                await self._until_changed()

    async def _act(self, line: str) -> None:
        following = self._following
        while following.is_my_turn and following.view:
            version = following.update.version
            try:
                await following.act(following.view.parse(line))
            except TheraError as error:
                if error.reason not in _REFUSALS:
                    raise
                if error.reason != "STALE_VERSION":
                    remark(wording.sentence(error.message))
                if error.reason not in _OVERTAKEN:
                    self._prompt()
                    return
                # If it was only that a third player went out, the same line is tried again.
                while following.update.version == version:
                    await self._until_changed()
            else:
                return

    def _prompt(self) -> None:
        following = self._following
        if following.is_my_turn and following.view:
            say(f"Your turn: {boards.ask(following.view, following.legal)}")
            if self._lines.is_terminal:
                say("> ", end="")
                self._prompting = True

    def _break_prompt(self) -> None:
        if self._prompting:
            say()
            self._prompting = False


def _introduce(following: Following) -> None:
    say(f"Match {printable(following.match.id)}: {following.heading()}")


def _report(update: Update, following: Following) -> None:
    if text := wording.event(update.event, following.names):
        say(text)


def _show(following: Following) -> None:
    if following.view:
        say(f"\n{boards.draw(following.view, following.names, following.legal)}\n")
        if clocks := following.clocks():
            say("Time: " + ", ".join(map(" ".join, zip(following.names, clocks, strict=False))))
    if following.is_over:
        say(wording.result(following.match))
    elif following.is_waiting:
        say(wording.awaited(following.match))
        if invitation := following.invitation():
            say(f"To join: {invitation}")
