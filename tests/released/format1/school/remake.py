"""Remakes this fixture: python -m tests.released.format1.school.remake

It has what the club's store in the folder above lacks, in files of the same names, and an arena's
Swiss. Once released, it too must keep opening as it is.
"""

import asyncio
import json
import tempfile
from pathlib import Path

from tests.released.format1 import raw
from tests.rig import RedisProcess, ServerProcess, thera
from tests.rig.games import EXAMPLES, installed
from tests.server.admin import sample_school

HERE = Path(__file__).parent
SWISS = ("santorini", "greedy", "random", "random", "--format", "swiss", "--rounds", 2, "--json")


def write(name, content):
    (HERE / name).write_text(json.dumps(content, indent=1) + "\n")


def main():
    with tempfile.TemporaryDirectory() as name, RedisProcess() as store:
        games = installed(folder := Path(name), EXAMPLES)
        with ServerProcess(folder, "--redis", store.url, env=games) as server:
            secrets = asyncio.run(sample_school.found(server.address, store.url, folder))
            seen = asyncio.run(sample_school.survey(server.address, store.url, games))
        write("keys.json", raw.dump(store.client))
        backup = thera("admin", "backup", HERE / "backup.gz", "--redis", store.url, env=games)
        backup.check_returncode()
        table = json.loads(thera("arena", *SWISS, "--out", folder / "arena.jsonl").stdout)
        (HERE / "arena.jsonl").write_text((folder / "arena.jsonl").read_text())
        write("seen.json", {"secrets": secrets, "seen": seen, "arena": table["standings"]})


if __name__ == "__main__":
    main()
