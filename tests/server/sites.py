"""Real nodes on an event loop in a thread, and people who call them through blocking stubs."""

import asyncio
import itertools
import queue
import secrets
import threading
from contextlib import AsyncExitStack, contextmanager
from dataclasses import replace
from importlib import import_module
from pkgutil import iter_modules

import grpc
import pytest
from google.protobuf.message_factory import GetMessageClass

import thera.v1
from thera.v1 import match_pb2 as pb
from thera.v1 import match_service_pb2 as service
from thera_games import wire
from thera_games.registry import find_game
from thera_server.api.transports.grpc_server import serve_grpc
from thera_server.limits import Limits
from thera_server.node import Node
from thera_server.store import keys

TIMEOUT = 120
_PROTOS = [import_module(f"thera.v1.{m.name}") for m in iter_modules(thera.v1.__path__)]
SERVICES = [
    each
    for module in _PROTOS
    if module.__name__.endswith("_pb2")
    for each in module.DESCRIPTOR.services_by_name.values()
]
METHODS = {method.name: method for each in SERVICES for method in each.methods}
_STUBS = [stub for m in _PROTOS for name, stub in vars(m).items() if name.endswith("ServiceStub")]
_numbers = itertools.count(1)


class Loop:
    def __init__(self):
        self.loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self.loop.run_forever, daemon=True)
        self._thread.start()

    def run(self, work):
        return asyncio.run_coroutine_threadsafe(work, self.loop).result(TIMEOUT)

    def close(self):
        self.loop.call_soon_threadsafe(self.loop.stop)
        self._thread.join()
        self.loop.close()


class Site:
    """One node, serving gRPC."""

    def __init__(self, loop, url, address="127.0.0.1:0", **limits):
        self.run = loop.run
        self._stack = AsyncExitStack()
        limits = Limits(**{"registrations_per_minute": 100_000, "allow_data_loss": True, **limits})
        self.address = self.run(self._start(Node(limits, url), address))
        self.channel = grpc.insecure_channel(self.address)

    async def _start(self, node, address):
        self.node = await self._stack.enter_async_context(node)
        return f"127.0.0.1:{await self._stack.enter_async_context(serve_grpc(node, address))}"

    def stop(self):
        self.run(self._stack.aclose())
        self.channel.close()

    def stranger(self):
        return Person(self.channel)

    def person(self, name=None):
        return self.stranger().register(name)


class Person:
    """Each call is a method that takes the request's fields: `ann.Resign(match_id=...)`."""

    def __init__(self, channel, name=None, token=None):
        self.channel, self.name, self.token = channel, name, token
        self._calls = {key: call for stub in _STUBS for key, call in vars(stub(channel)).items()}

    @property
    def metadata(self):
        return [("authorization", f"Bearer {self.token}")] if self.token else []

    def __getattr__(self, name):
        request_type = GetMessageClass(METHODS[name].input_type)
        return lambda **fields: self.call(name, request_type(**fields))

    def call(self, name, request):
        return self._calls[name](request, metadata=self.metadata, timeout=TIMEOUT)

    def register(self, name=None):
        response = self.Register(name=name or f"p{next(_numbers)}-{secrets.token_hex(3)}")
        self.name, self.token = response.player.name, response.token
        return self

    def at(self, site):
        return Person(site.channel, self.name, self.token)

    def create(self, game="santorini", seats=(), options=None, **fields):
        """`seats` has people, and None for an open seat. Returns the match's id."""
        request = [{"player": each.name} if each else {} for each in seats]
        chosen = rules(game, len(seats) or None, options)
        return self.CreateMatch(rules=chosen, seats=request, **fields).match.id

    def update(self, match_id, **fields):
        return self.GetMatch(match_id=match_id, **fields).update

    def history(self, match_id, after=0, **fields):
        """The updates so far."""
        version = self.update(match_id, **fields).version
        call = self.WatchMatch(match_id=match_id, after_version=after, **fields)
        updates = [response.update for response in itertools.islice(call, version - after)]
        call.cancel()
        return updates

    def last(self, match_id):
        """Waits for the end of a match."""
        return list(self.WatchMatch(match_id=match_id))[-1].update

    def act(self, match_id, notation=None):
        """Plays the notation, or else the first legal action."""
        update = self.update(match_id)
        form = {"notation": notation} if notation else {"action_id": update.legal.ids[0]}
        return self.Act(match_id=match_id, version=update.version, **form).version

    def play(self, **terms):
        return PlayStream(self, terms)


class PlayStream:
    def __init__(self, person, terms):
        self._requests = queue.Queue()
        self.send(terms=terms)
        self.call = person.call("Play", iter(self._requests.get, None))
        self.call.add_done_callback(lambda _: self.close_sending())
        self._updates, self._refusals = [], []
        self._read()

    def send(self, **fields):
        self._requests.put(service.PlayRequest(**fields))

    def close_sending(self):
        self._requests.put(None)

    def answer(self, *updates):
        self.send(
            actions=[
                {"match_id": u.match_id, "version": u.version, "action_id": u.legal.ids[0]}
                for u in updates
            ]
        )

    def _read(self):
        response = next(self.call)
        self._updates += response.updates
        self._refusals += response.refusals

    def update(self):
        while not self._updates:
            self._read()
        return self._updates.pop(0)

    def refusal(self):
        while not self._refusals:
            self._read()
        return self._refusals.pop(0)


def rules(game="santorini", seats=None, options=None):
    return wire.rules_to_proto(find_game(game).rules(seats, options))


def start(*people, game="santorini", **fields):
    """A match under way, with the people in their seats."""
    match_id = people[0].create(game, people, **fields)
    for person in people[1:]:
        person.JoinMatch(match_id=match_id)
    return match_id


def finish(match_id, *people):
    """Plays first legal actions to the end, and returns the last update."""
    while (update := people[0].update(match_id)).status == pb.MATCH_STATUS_ACTIVE:
        people[update.to_move].act(match_id)
    return update


def reason_of(error):
    return dict(error.trailing_metadata() or ()).get("thera-reason")


@contextmanager
def refused(code, reason, saying=""):
    with pytest.raises(grpc.RpcError) as caught:
        yield
    error = caught.value
    assert (error.code().name, reason_of(error)) == (code, reason), error.details()
    assert saying in error.details()


def is_listened_to(store, match_id):
    """Whether Redis publishes the match's events to any node."""
    key = keys.bucket(keys.bucket_of(match_id)).listeners
    clients = [server.client for server in getattr(store, "nodes", [store])]
    return any(each.hexists(key, match_id) for each in clients if key.encode() in each.keys("*"))


def without_sweeps(site):
    """Has a node keep playing time running, but hear of no deadline and no outbox entry."""
    logs = site.node.store.logs
    sweep = logs.sweep

    async def find_nothing(buckets, has_players):
        return replace(await sweep(buckets, has_players=has_players), due=[], unlisted=[])

    logs.sweep = find_nothing
