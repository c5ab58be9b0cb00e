import asyncio
import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.rig import THERA, is_running, thera
from tests.server.hosting.playing import eventually, online, player, start_match, updates_of
from thera.v1 import match_pb2
from thera_client import TheraError
from thera_server.embedded.folder import DataFolder

BACKUP = Path(__file__).parents[2] / "released" / "format1" / "backup.gz"


@pytest.fixture(scope="module")
def server(start_module_server):
    return start_module_server("--registration", "invitation")


@pytest.fixture(scope="module")
def code(server):
    return thera("admin", "invite", "--uses", 100, "--data", server.data).stdout.strip()


@pytest.fixture
def admin(server):
    async def admin(*arguments):
        environment = {"THERA_DATA": str(server.data)}
        result = await asyncio.to_thread(thera, "admin", *arguments, env=environment)
        assert result.returncode == 0, result.stderr
        return result.stdout

    return admin


async def refusal_of(client):
    async with client:
        try:
            await client.sign_in()
        except TheraError as error:
            return error.reason
    return None


async def test_each_invitation_admits_one_player(server, admin):
    first, second = (await admin("invite", "--count", 2)).splitlines()
    attempts = [("a1", first), ("a2", first), ("a3", second), ("a4", None)]
    found = [await refusal_of(player(server.address, n, invitation=c)) for n, c in attempts]
    assert found == [None, "INVITATION_NEEDED", None, "INVITATION_NEEDED"]


async def test_a_ban_ends_streams_and_can_be_lifted(server, admin, code):
    client = player(server.address, "Mal", invitation=code)
    async with online(client) as bot:
        await admin("ban", "mal")
        await eventually(bot.done)
        assert bot.exception().reason == "BANNED"
    listed = map(json.loads, (await admin("players", "--json")).splitlines())
    assert [account["name"] for account in listed if account["banned"]] == ["Mal"]

    async def is_admitted():
        return not await refusal_of(player(server.address, token=client.token))

    await admin("unban", "mal")
    await eventually(is_admitted)


async def test_a_lost_token_is_replaced(server, admin, code):
    async def old_one_is_refused():
        return await refusal_of(player(server.address, token=old.token)) == "BAD_TOKEN"

    old = player(server.address, "lou", invitation=code)
    assert not await refusal_of(old)
    token = (await admin("replace-token", "lou")).strip()
    async with player(server.address, token=token) as new:
        assert (await new.sign_in()).name == "lou"
    await eventually(old_one_is_refused)


async def test_an_aborted_match_ends_for_its_watchers_with_no_result(server, admin, code):
    async with (
        player(server.address, "ann", invitation=code) as ann,
        player(server.address, "bob", invitation=code) as bob,
    ):
        match_id = await start_match(ann, bob, rated=True)
        watching = asyncio.create_task(updates_of(ann, match_id))
        await admin("abort", match_id)
        *_, last = await watching
        (listed,) = [match async for match in ann.list_matches(player="ann")]
    assert last.match.abort_reason == listed.abort_reason == match_pb2.ABORT_REASON_BY_HOST
    assert not last.HasField("outcome")


@pytest.mark.parametrize(
    ("arguments", "said"), [(("ban", "nobody"), "no player named"), (("abort", "x"), "no match")]
)
def test_a_mistake_gets_one_sentence(server, arguments, said):
    result = thera("admin", *arguments, "--data", server.data)
    assert (result.returncode, len(result.stderr.splitlines())) == (1, 1)
    assert said in result.stderr


def test_a_mistyped_folder_is_not_taken_for_an_empty_store(tmp_path):
    result = thera("admin", "backup", tmp_path / "backup.gz", "--data", tmp_path / "typo")
    assert "There is no store" in result.stderr
    assert (result.returncode, list(tmp_path.iterdir())) == (1, [])


def test_with_no_server_chores_take_turns_and_leave_no_store_running(tmp_path):
    def through_pipes(chore, data=b""):
        command = [*THERA, "admin", chore, "-", "--data", tmp_path]
        return subprocess.run(command, input=data, capture_output=True, check=True)

    restored = through_pipes("restore", BACKUP.read_bytes())
    with ThreadPoolExecutor() as pool:
        saved = list(pool.map(through_pipes, ["backup"] * 2))
    assert {each.stderr for each in saved} == {restored.stderr.replace(b"Restored", b"Backed up")}
    assert all(each.stdout.startswith(b"\x1f\x8b") for each in saved)
    assert not is_running(DataFolder(tmp_path).store_pid())

    if os.geteuid() == 0:
        os.chown(DataFolder(tmp_path).files, 12345, -1)
        assert "run this as that user" in thera("admin", "players", "--data", tmp_path).stderr
