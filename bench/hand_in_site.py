"""A server that takes handed-in bots, with real or simulated runners, and contests on it."""

import asyncio
import contextlib
import json
import math
import random
import secrets
import subprocess
import sys
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from pathlib import Path

from bench.programs import PATIENCE_SECONDS, BenchError, Program
from bench.servers import Redis, Site
from thera.v1.runner_pb2 import FinishWorkRequest, Lease, PlayTurnRequest
from thera.v1.submission_pb2 import VERSION_STATUS_ACCEPTED
from thera.v1.tournament_pb2 import Tournament
from thera_client import Client, is_over
from thera_client.connection.addresses import parse_addresses
from thera_client.connection.channels import Connection
from thera_runner.leases import LeaseLost, Leases

THERA = (sys.executable, "-m", "thera_cli")
SIMULATED_ACTIONS = 10


class HandInSite:
    def __init__(
        self,
        site: Site,
        env: Mapping[str, str] = {},
        stores: Sequence[Redis] = (),
        flags: Sequence[object] = (),
    ) -> None:
        self._site = site
        self._env = env
        # Simulated runners share one event loop, so their renewals can be late.
        self.server = site.thera(
            stores, flags=["--runners", 0, "--lease-seconds", 60, *flags], env=env
        )
        (self._address,) = self.server.addresses
        where = ["--redis", stores[0].url] if stores else ["--data", "data"]
        command = [*THERA, "admin", "runner-token", *where]
        folder = self.server.nodes[0].folder
        made = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
        self._token = made.stdout.strip()

    def runner(self) -> Program:
        """`thera runner`, with one slot."""
        flags = ["--server", self._address, "--slots", 1, "--quiet"]
        env = {**self._env, "THERA_RUNNER_TOKEN": self._token}
        return self._site.start("runner", *THERA, "runner", *flags, env=env)

    @contextlib.asynccontextmanager
    async def simulated_runners(self, count: int) -> AsyncIterator[None]:
        """Each has its own connection and one slot. It starts no bot, and soon resigns."""
        connections = [
            Connection(parse_addresses(self._address), None, math.inf) for _ in range(count)
        ]
        all_leases = [Leases(each, self._token, secrets.token_hex(8), 1) for each in connections]
        for leases in all_leases:
            await leases.renew()
        async with asyncio.TaskGroup() as group:
            jobs = (job for each in all_leases for job in (each.keep_renewing(), _simulate(each)))
            tasks = [group.create_task(job) for job in jobs]
            yield
            for task in tasks:
                task.cancel()
        for connection in connections:
            await connection.close()

    @contextlib.asynccontextmanager
    async def contest(self, game: str, matches_per_pair: int) -> AsyncIterator["Contest"]:
        async with self.player() as organiser:
            made = await organiser.create_tournament(
                game, hand_in=True, open=True, matches_per_pair=matches_per_pair
            )
            yield Contest(self, organiser, made.id)

    def player(self) -> Client:
        return Client(self._address, name=f"p{secrets.token_hex(6)}", remember=False)


class Contest:
    """A round robin."""

    def __init__(self, site: HandInSite, organiser: Client, tournament_id: str) -> None:
        self._site = site
        self._organiser = organiser
        self._id = tournament_id

    async def hand_in(self, path: Path, run: str = "") -> float:
        """For a new entrant. Returns the seconds until its verdict."""
        async with self._site.player() as author, asyncio.timeout(PATIENCE_SECONDS):
            await author.sign_in()
            began = time.monotonic()
            number = (await author.submit(self._id, path, run=run)).number
            *_, version = [each async for each in author.watch_version(self._id, number)]
            if version.status != VERSION_STATUS_ACCEPTED:
                raise BenchError(f"{path.name} was refused: {version.verdict}")
            return time.monotonic() - began

    async def play(self) -> AsyncIterator[Tournament]:
        """Starts it, and gives it as it stands until it has finished.

        It watches, since polling would add to the server's cost.
        """
        await self._organiser.start_tournament(self._id)
        async with contextlib.aclosing(self._organiser.watch_tournament(self._id)) as news:
            while True:
                try:
                    now = await asyncio.wait_for(anext(news), PATIENCE_SECONDS)
                except TimeoutError:
                    stuck = await self._organiser.get_tournament(self._id)
                    raise BenchError(f"The tournament is stuck. {stuck.trouble}") from None
                yield now
                if now.HasField("end_time"):
                    break
        if causes := {cause for each in now.standings for cause in each.causes} - {"resigned"}:
            raise BenchError(f"Bots lost off the board: {', '.join(causes)}.")

    async def finish(self) -> float:
        """Returns the seconds from its start to its end, of which a watcher hears late."""
        began = time.time()
        *_, last = [each async for each in self.play()]
        return last.end_time.ToMilliseconds() / 1000 - began

    async def last_words(self) -> Sequence[str]:
        """What each bot printed last in each match, if all print something."""
        words = []
        async with asyncio.timeout(PATIENCE_SECONDS):
            async for pairing in self._organiser.list_pairings(self._id):
                # A runner's report follows the result by a moment.
                while not (outputs := await self._organiser.get_output(pairing.match_id)):  # noqa: ASYNC110
                    await asyncio.sleep(0.1)
                words += [output.turns[-1].printed for output in outputs]
        return words

    async def lengths(self) -> Sequence[int]:
        """The number of actions in each match."""
        records = self._organiser.export_tournament(self._id)
        return [len(json.loads(record)["actions"]) async for record in records]


async def _simulate(leases: Leases) -> None:
    while True:
        lease = await leases.take()
        with contextlib.suppress(LeaseLost):
            await leases.finish(lease, await leases.holding(lease, _pretend(leases, lease)))


async def _pretend(leases: Leases, lease: Lease) -> FinishWorkRequest:
    request, actions = PlayTurnRequest(lease_id=lease.id), 0
    while lease.HasField("match") and not is_over(update := (await leases.play_turn(request))[0]):
        request.version = update.version
        if (actions := actions + 1) > SIMULATED_ACTIONS:
            request.cause = "resigned"
        else:
            request.action_id = random.choice(update.legal.ids)
    return FinishWorkRequest(built=lease.build.files)
