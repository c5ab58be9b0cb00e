"""Makes this fixture with the release's wheel: python -m tests.released.format1.mistakes.remake

A school plays every game of `term.EARLY`. Then the teacher installs `term.LATE` in the middle of
two tournaments, and the school plays the new version of one game. `seen.json` has each record and
tournament as the school saw it before that change, and the lists and ladders as it saw them last.
"""

import asyncio
import contextlib
import json
import random
import tempfile
from pathlib import Path

from tests.released.format1 import raw
from tests.released.format1.mistakes import term
from tests.rig import RedisProcess, ServerProcess
from tests.rig.release import install_release, on_one_path
from tests.server.admin.sample_school import CLASS_LIST, admin, played_out
from tests.server.hosting.playing import eventually, online, player, start_match
from thera_client import Bot, Terms, is_over

RATED = ("santorini", "cards", "from_a_set", "global_random", "edited", "lengthened")
RATED += ("versioned", "removed")
UNDER_WAY = ("santorini", "cards", "versioned", "removed")
PUPILS = ("owl", "fox")


class School:
    def __init__(self, folder, store):
        self.folder, self.store = folder, store
        release = install_release(folder)
        early = on_one_path(release, term.games(folder / "early", term.EARLY))
        late = on_one_path(release, term.games(folder / "late", term.LATE))
        self.early, self.late = early | {"PYTHONHASHSEED": "1"}, late | {"PYTHONHASHSEED": "2"}
        (folder / "class.csv").write_text(CLASS_LIST)
        self.tokens = {}
        self.held = set()
        """Matches in which the pupils' bots think for ever, so that they stay under way."""
        self.seen = {"tokens": self.tokens, "tournaments": {}}

    @contextlib.asynccontextmanager
    async def serving(self, env, *flags):
        flags = ("--redis", self.store.url, "--buckets", 4, *flags)
        with ServerProcess(self.folder / "server", *flags, env=env) as server:
            self.address = server.address
            if not self.tokens:
                await self.register(env)
            async with (
                self.client("teacher") as self.teacher,
                self.client("owl") as self.owl,
                self.client("fox") as self.fox,
            ):
                yield
            await self.lists_have_caught_up()

    def client(self, name):
        return player(self.address, token=self.tokens[name])

    async def register(self, env):
        rows = admin(self.store.url, "invite", "--roster", self.folder / "class.csv", env=env)
        codes = {"teacher": None} | {name: rows[n]["code"] for n, name in enumerate(PUPILS)}
        for name, code in codes.items():
            async with player(self.address, name, invitation=code) as client:
                await client.sign_in()
                self.tokens[name] = client.token

    async def lists_have_caught_up(self):
        await eventually(lambda: not self.store.client.keys("*:outbox"))

    async def play(self, game, actions=1000):
        seats = random.sample([self.owl, self.fox], 2)
        match_id = await start_match(*seats, game, rated=True)
        for _ in range(actions):
            if is_over(update := await self.teacher.get_match(match_id)):
                break
            own = await seats[update.to_move].get_match(match_id)
            await seats[update.to_move].act(match_id, own.version, random.choice(own.legal.ids))
        await self.lists_have_caught_up()
        return match_id

    async def hold_tournament(self, game, *, stop_in_third_match=False):
        begun, stopped, held = [], asyncio.Event(), self.held

        class Pupil(Bot):
            async def choose(self, turn):
                if turn.match_id not in (*begun, *held):
                    begun.append(turn.match_id)
                if stop_in_third_match and turn.match_id in begun[2:] and len(turn.legal_ids) < 7:
                    held.add(turn.match_id)
                    stopped.set()
                if turn.match_id in held:
                    await asyncio.Future()
                return random.choice(turn.legal_ids)

        terms = Terms(max_matches=1 + len(held))
        owl, fox = (online(self.client(name), Pupil, terms=terms) for name in PUPILS)
        async with owl, fox:
            made = await self.teacher.create_tournament(
                game, PUPILS, matches_per_pair=4 if stop_in_third_match else 2, clock="60m+1s"
            )
            await self.teacher.start_tournament(made.id)
            if stop_in_third_match:
                await stopped.wait()
                await eventually(lambda: self.has_played(made.id, 2))
                await self.teacher.pause_tournament(made.id)
            else:
                await played_out(self.teacher, made.id)
        seen = await term.tournament(self.teacher, made.id, self.store.url, self.early)
        self.seen["tournaments"][game] = seen

    async def has_played(self, tournament_id, count):
        return (await self.teacher.get_tournament(tournament_id)).standings[0].played >= count

    async def has_no_matches(self):
        return not await term.listed_matches(self.teacher)

    async def go_through_the_term(self):
        seen = self.seen
        async with self.serving(self.early):
            seen["retired"] = [await self.play(game) for game in ("cards", "versioned", "removed")]
        async with self.serving(self.early, "--retention-days", 0.000001):
            await eventually(self.has_no_matches)
        async with self.serving(self.early):
            for game in RATED:
                for _ in range(1 if game == "santorini" else 2):
                    await self.play(game)
            for game in ("from_a_set", "edited", "raising"):
                await self.hold_tournament(game)
            for game in ("versioned", "removed"):
                await self.hold_tournament(game, stop_in_third_match=True)
            seen["under way"] = {game: await self.play(game, actions=2) for game in UNDER_WAY}
            seen["records"] = await term.records(self.teacher)
            seen["ladders"] = {game: await term.ladder(self.teacher, game) for game in RATED}
        async with self.serving(self.late):
            seen["second version"] = [await self.play("versioned") for _ in range(2)]
            for match_id in seen["second version"]:
                seen["records"][match_id] = json.loads(await self.teacher.export_match(match_id))
            seen["matches"] = await term.listed_matches(self.teacher)


def main():
    with tempfile.TemporaryDirectory() as folder, RedisProcess() as store:
        school = School(Path(folder), store)
        asyncio.run(school.go_through_the_term())
        for name, content in (("seen.json", school.seen), ("keys.json", raw.dump(store.client))):
            (term.HERE / name).write_text(json.dumps(content, indent=1) + "\n")
        admin(store.url, "backup", term.HERE / "backup.gz", env=school.late)


if __name__ == "__main__":
    main()
