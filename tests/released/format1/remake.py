"""Remakes this fixture: python -m tests.released.format1.remake

It stands for the stores that hosts have. Once format 1 is released, a change that needs it remade
is a new format: give that a fixture of its own, and keep this one opening.

keys.json     every stored key
backup.gz     a backup of the same store
seen.json     what its players saw, and their secrets, which open nothing else
"""

import asyncio
import json
import tempfile
from pathlib import Path

from tests.released.format1 import raw
from tests.rig import RedisProcess, ServerProcess, thera
from tests.server.admin import sample_store
from thera_server.store.keys import FORMAT

HERE = Path(__file__).parent


def write(name, content):
    (HERE / name).write_text(json.dumps(content, indent=1) + "\n")


def main():
    assert FORMAT == 1
    with tempfile.TemporaryDirectory() as folder, RedisProcess() as store:
        with ServerProcess(folder, "--redis", store.url, "--buckets", 2) as server:
            secrets = asyncio.run(sample_store.found(server.address, store.url))
            seen = asyncio.run(sample_store.survey(server.address, secrets))
        write("seen.json", {"secrets": secrets, "seen": seen})
        write("keys.json", raw.dump(store.client))
        thera("admin", "backup", HERE / "backup.gz", "--redis", store.url).check_returncode()


if __name__ == "__main__":
    main()
