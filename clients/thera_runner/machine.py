"""What work a machine can take."""

import psutil

from thera.v1.game_pb2 import Rules
from thera_client.errors import TheraError
from thera_client.runner.game_versions import installed_versions
from thera_games.parts import BUILT_IN

_found_games: set[tuple[str, int]] = set()


def usable_slots(wanted: int | None) -> int:
    """One for each core that this process may use, or fewer if fewer are wanted."""
    cores = len(psutil.Process().cpu_affinity())
    if wanted and wanted > cores:
        raise TheraError(
            "BAD_SETTING",
            f"Each match needs a core of its own, so this machine can play {cores} at once, "
            f"not {wanted}.",
        )
    return wanted or cores


async def check_game(rules: Rules) -> None:
    """A bot that looks ahead would crash without the server's game, through no fault of its own."""
    name, version = rules.game, rules.game_version
    if name in BUILT_IN or (name, version) in _found_games:
        return
    if (await installed_versions([name])).get(name) != version:
        raise TheraError(
            "BAD_SETTING", f"The runner lacks version {version} of the game {name}: install it."
        )
    _found_games.add((name, version))
