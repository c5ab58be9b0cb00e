"""`thera bot --out FILE`: the record of each match that the bot has played, with its notes."""

import asyncio
import json
import logging
import os
from collections import defaultdict
from pathlib import Path
from typing import Self

from thera.v1.match_pb2 import MATCH_STATUS_ABORTED
from thera_cli.errors import CommandError
from thera_client import Client, TheraError, Update
from thera_client.thoughts import Thought, annotate
from thera_games.game import GameError
from thera_games.record_files import DEFAULT_LIMITS, parse_json
from thera_games.records import record_as_written
from thera_system.text import printable

log = logging.getLogger(__name__)

_LAST_RECORDS_SECONDS = 5


class MatchJournal:
    """Adds to the file, so that a bot that is started again loses nothing."""

    def __init__(self, path: Path, client: Client) -> None:
        self._path = path
        self._client = client
        self._thoughts: defaultdict[str, list[Thought]] = defaultdict(list)
        self._writing: set[asyncio.Task[None]] = set()

    async def __aenter__(self) -> Self:
        self._make_ready()
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._writing:
            await asyncio.wait(self._writing, timeout=_LAST_RECORDS_SECONDS)

    def thought(self, thought: Thought) -> None:
        self._thoughts[thought.match_id].append(thought)

    def ended(self, update: Update) -> None:
        task = asyncio.create_task(self._keep(update))
        self._writing.add(task)
        task.add_done_callback(self._writing.discard)

    def _make_ready(self) -> None:
        """See that a line can be added, before any match depends on it."""
        self._add(b"")
        if not (self._path.is_file() and self._path.stat().st_size):
            return
        with self._path.open("rb") as file:
            start = file.read(4096)
            file.seek(-1, os.SEEK_END)
            last = file.read()
        text = start.decode("utf-8-sig", "replace").lstrip()
        if not json.detect_encoding(start).startswith("utf-8") or text[:1] not in "{":
            raise CommandError(
                f"The file {self._path} is not lines of records in UTF-8, so none can be added: "
                "name another with --out."
            )
        if last != b"\n":
            self._add(b"\n")

    def _add(self, data: bytes) -> None:
        with self._path.open("ab") as file:
            file.write(data)

    async def _keep(self, update: Update) -> None:
        try:
            text = await self._client.export_match(update.match_id)
            record = record_as_written(parse_json(text, DEFAULT_LIMITS))
            first = update.version - len(record.actions) - (update.status == MATCH_STATUS_ABORTED)
            record = annotate(record, first, self._thoughts[update.match_id])
            self._add(record.to_json().encode() + b"\n")
        except (TheraError, GameError, OSError) as error:
            log.error("Match %s is not in %s: %s", printable(update.match_id), self._path, error)
        finally:
            self._thoughts.pop(update.match_id, None)
