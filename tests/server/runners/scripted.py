"""A runner that speaks the RPCs and runs no code, and a tournament for it to serve.

A bot's one file says what it does: "good", "unbuildable", or a cause for which it loses at once.
"""

import random
import secrets
from datetime import UTC, datetime, timedelta

from tests.rig import wait_until
from tests.server.sites import Person
from thera_server.store import keys

CAUSES = ("crashed", "illegal", "slow", "resigned")


class ScriptedRunner(Person):
    def __init__(self, site, slots=1, token=None):
        token = token or site.run(site.node.runner_tokens.issue())
        super().__init__(site.channel, f"runner-{secrets.token_hex(3)}", token)
        self.slots = slots

    def take(self, request_id=""):
        """Waits for a lease."""
        while True:
            response = self.TakeWork(request_id=request_id, runner=self.name, slots=self.slots)
            if response.HasField("lease"):
                return response.lease

    def renew(self, *leases):
        """Returns the ids of those that are lost."""
        ids = [lease.id for lease in leases]
        return list(self.RenewLeases(lease_ids=ids, runner=self.name, slots=self.slots).lost)

    def source(self, lease, bot):
        return self.FetchPiece(lease_id=lease.id, digest=bot.files[0].pieces[0]).data.decode()

    def do(self, lease):
        report = self.build(lease) if lease.HasField("build") else self.play(lease)
        self.FinishWork(lease_id=lease.id, **report)
        return lease

    def build(self, lease):
        if (source := self.source(lease, lease.build)) == "unbuildable":
            return {"build_fault": "Its build failed.", "build_log": "error: no such thing"}
        digest = self.StorePiece(lease_id=lease.id, data=f"built {source}".encode()).digest
        return {"built": [{"path": "bot.py", "pieces": [digest]}], "build_log": "compiled"}

    def turn(self, lease, version=0, **answer):
        while True:
            if updates := self.PlayTurn(lease_id=lease.id, version=version, **answer).updates:
                return updates[0]
            answer = {}

    def play(self, lease):
        """Plays to the end, and returns the report. A bot that fails "later" passes its trial."""
        bots = {seat: self.source(lease, bot).split() for seat, bot in lease.match.bots.items()}
        outputs = {seat: {"seat": seat, "start_up": "hello\n"} for seat in bots}
        update = self.turn(lease)
        while update.HasField("legal"):
            words = bots.get(update.seat, ())
            cause = next((word for word in words if word in CAUSES), None)
            if cause and not ("later" in words and lease.match.random_seats):
                outputs[update.seat]["fault"] = "It did as it was told."
                update = self.turn(lease, update.version, cause=cause)
            else:
                action_id = random.choice(update.legal.ids)
                update = self.turn(lease, update.version, action_id=action_id)
        return {"outputs": list(outputs.values())}


class Contest:
    def __init__(self, site, entrants=(), game="santorini", seats=2, organiser=None, **setup):
        self.site, self.organiser = site, organiser or site.person()
        setup = {"rules": {"game": game, "seat_count": seats}, "hand_in": {}, "open": True, **setup}
        self.id = self.organiser.CreateTournament(setup=setup, entrants=entrants).tournament.id

    def __getattr__(self, name):
        """The organiser's call on this tournament."""
        return lambda **fields: getattr(self.organiser, name)(tournament_id=self.id, **fields)

    def hand_in(self, person, source="resigned"):
        piece = person.PutPiece(tournament_id=self.id, data=source.encode()).digest
        files = [{"path": "bot.py", "pieces": [piece]}]
        return person.Submit(tournament_id=self.id, files=files).version

    def version(self, person, number=1):
        return person.GetVersion(tournament_id=self.id, number=number).version

    def accepted(self, runner, source="resigned", person=None):
        """Someone whose version the runner has built and tried."""
        self.hand_in(person := person or self.site.person(), source)
        runner.do(runner.take())
        runner.do(runner.take())
        return person

    def now(self):
        return self.GetTournament().tournament

    def until(self, condition=lambda tournament: tournament.HasField("end_time")):
        return wait_until(lambda: condition(tournament := self.now()) and tournament)

    def play_out(self, runner):
        """Does the work of one match after another, to the tournament's end."""
        while not self.until(lambda now: now.HasField("end_time") or self.has_work()).HasField(
            "end_time"
        ):
            runner.do(runner.take())
        return self.now()

    def has_work(self):
        """How much waits in the whole queue."""
        return self.site.run(self.site.node.store.redis.call("ZCARD", keys.WORK.waiting))

    def pairings(self):
        return list(self.ListPairings(page_size=200).pairings)

    def standing(self, person):
        return next(each for each in self.now().standings if each.player == person.name)


def duel(site, runner, source="resigned", **setup):
    """A tournament of two accepted bots that has started, and their authors."""
    contest = Contest(site, **{"matches_per_pair": 1, **setup})
    authors = [contest.accepted(runner, source) for _ in range(2)]
    contest.StartTournament()
    return contest, *authors


def in_seconds(seconds):
    return datetime.now(UTC) + timedelta(seconds=seconds)
