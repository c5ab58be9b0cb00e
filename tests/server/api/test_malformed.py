"""Bad requests to every call in the descriptors get a fitting status, and change nothing."""

import logging
import random

import grpc
import pytest
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message_factory import GetMessageClass

from tests.rig import wait_until
from tests.server.sites import METHODS, TIMEOUT, Person, reason_of, rules, start

pytestmark = pytest.mark.any_store

NUMBERS = [0, 1, 2, 3, -1, 5, 99, 100_000, 2**31 - 1, -(2**31)]
TEXTS = ["", " ", "\0", "\x1b[2J", "é" * 300, "{b0}", "٣", "-1", "9" * 5000, "0" * 14, "a b", "*"]


def scramble(message, rng, texts, depth=0):
    for field in message.DESCRIPTOR.fields:
        if rng.random() < 0.5 or depth > 4:
            continue
        for _ in range(rng.choice([1, 2, 2, 5]) if field.is_repeated else 1):
            if field.message_type:
                value = getattr(message, field.name)
                if field.message_type.GetOptions().map_entry:
                    if not field.message_type.fields_by_name["value"].message_type:
                        value[rng.choice(["domes", *TEXTS])] = rng.choice(TEXTS)
                        continue
                    inner = value[rng.choice(["id", "seed", *TEXTS])]
                else:
                    inner = value.add() if field.is_repeated else value
                inner.SetInParent()
                scramble(inner, rng, texts, depth + 1)
                continue
            values = {
                FieldDescriptor.TYPE_STRING: rng.choice([TEXTS, texts.get(field.name, TEXTS)]),
                FieldDescriptor.TYPE_BOOL: [True, False],
                FieldDescriptor.TYPE_BYTES: [text.encode() for text in TEXTS],
            }.get(field.type, NUMBERS)
            if field.is_repeated:
                getattr(message, field.name).append(rng.choice(values))
            else:
                setattr(message, field.name, rng.choice(values))
    return message


def send(person, method, data):
    """The error, or None if the call, or a stream's first response, succeeded."""
    path = f"/{method.containing_service.full_name}/{method.name}"
    options = {"metadata": person.metadata, "timeout": TIMEOUT}
    try:
        if method.name == "RunMatches":  # It would last as long as the matches that it made.
            call = person.channel.stream_stream(path)(iter([data]), **options)
            next(call, None)
            call.cancel()
        elif method.client_streaming:
            list(person.channel.stream_stream(path)(iter([data]), **options))
        elif method.server_streaming:
            call = person.channel.unary_stream(path)(data, **options)
            next(call, None)
            call.cancel()
        else:
            person.channel.unary_unary(path)(data, **options)
    except grpc.RpcError as error:
        return error
    return None


@pytest.mark.parametrize("name", METHODS)
def test_scrambled_requests_get_a_fitting_status(site, stranger, name, caplog):
    method, rng = METHODS[name], random.Random(name)
    ann, bob = site.person(), site.person()
    over = start(ann, bob)
    bob.Resign(match_id=over)
    running = [start(ann, bob), start(ann, bob, game="akrotiri"), bob.create(seats=[bob, ann])]
    texts = {
        "match_id": [over, *running],
        "game": ["santorini", "akrotiri"],
        "games": ["santorini"],
        "player": [bob.name],
    }

    def versions():
        return [stranger.update(match_id).version for match_id in running]

    requests = [b"\xff", b"\x0a\x05ab", b"\x0a\x02\xc3\x28", b"\x12\x7f"]
    request_type = GetMessageClass(method.input_type)
    for _ in range(80):
        request = scramble(request_type(), rng, texts)
        if "rules" in method.input_type.fields_by_name and rng.random() < 0.6:
            request.rules.CopyFrom(rules(rng.choice(texts["game"])))
        requests.append(request.SerializeToString())
    errors, before = 0, versions()
    for data in requests:
        person = rng.choice([ann] * 6 + [stranger, Person(site.channel, token="bad")])
        if (error := send(person, method, data)) is None:
            before = versions()
            continue
        errors += 1
        assert reason_of(error), (data, error)
        assert error.code().name not in ("UNKNOWN", "INTERNAL", "UNAVAILABLE"), (data, error)
        assert error.details().isprintable(), error.details()
        assert len(error.details()) < 400
        if name != "Play":  # Its terms may have been good, and have accepted the challenge.
            assert errors % 8 or versions() == before
    assert errors >= 1
    wait_until(lambda: not site.node.streams.open_now)
    assert not [record for record in caplog.records if record.levelno >= logging.ERROR]
