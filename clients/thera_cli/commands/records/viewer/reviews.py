"""Analysing records for the page, in the background, for as long as it keeps asking."""

import threading
import time
from collections.abc import Callable, Mapping
from typing import Any

from google.protobuf.json_format import MessageToDict

from thera_cli.commands.records.reviewing import Analyst
from thera_cli.commands.records.viewer.collection import Entry
from thera_games import wire
from thera_games.game import GameError
from thera_games.registry import find_game

_PATIENCE_SECONDS = 3
"""After so long with no request for it, a record gives way to another that is wanted."""


class _GivesWay(Exception):
    pass


class Reviews:
    """One record at a time, since searches that share the interpreter would each see less."""

    def __init__(self, analyst: Analyst, entries: Mapping[int, Entry]) -> None:
        self._analyst, self._entries = analyst, entries
        self._answers: dict[int, dict[str, Any]] = {}
        self._asked: dict[int, float] = {}
        """When each record, before it had an answer, was last asked for."""
        self._busy = threading.Lock()

    def ask(self, number: int) -> dict[str, Any]:
        """The `review`, an `error`, or the share that is `done`."""
        if why := self._entries[number].why_unplayable:
            return {"error": why}
        answer = self._answers.get(number, {"done": 0})
        if "done" in answer:
            entry, self._asked[number] = self._entries[number], time.monotonic()
            if self._busy.acquire(blocking=False):
                threading.Thread(target=self._work, args=[entry], daemon=True).start()
        return answer

    def _work(self, entry: Entry) -> None:
        number = entry.number

        def progress(share: float) -> None:
            self._answers[number] = {"done": share}
            if max(self._asked.copy().values()) > self._asked[number] + _PATIENCE_SECONDS:
                raise _GivesWay

        try:
            if "done" in self._answers.get(number, {"done": 0}):
                self._answers[number] = {"review": self._review(entry, progress)}
        except _GivesWay:
            del self._answers[number]
        except GameError as error:
            self._answers[number] = {"error": str(error)}
        except Exception:
            self._answers[number] = {"error": "The analysis failed: `thera view` has printed why."}
            raise
        finally:
            self._busy.release()

    def _review(self, entry: Entry, progress: Callable[[float], None]) -> dict[str, Any]:
        """As `thera analyse --json` has it, with each best action also as the protocol's."""
        record = entry.details.record
        game, found = find_game(record.rules.game), self._analyst.review(record, None, progress)
        fields = self._analyst.to_json(record, found)
        for action, step in zip(fields["actions"], found.steps, strict=True):
            if step.best:
                action["best_action"] = MessageToDict(wire.action_to_proto(game, step.best))
        return fields
