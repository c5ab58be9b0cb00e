"""From a bot's name on the command line to its class."""

from os.path import isdir

from thera_bot_host.loading.classes import load_class, split_class
from thera_bot_host.loading.parameters import split_parameters, with_parameters
from thera_bots import search
from thera_bots.greedy import GreedyBot
from thera_bots.llm import LlmBot
from thera_bots.mcts import MctsBot
from thera_bots.random_bot import RandomBot
from thera_client.bot import Bot
from thera_client.errors import bad_bot

STDIO, EXEC = "stdio:", "exec:"
"""How the name of a bot begins if it speaks lines, or if it connects to a server by itself."""
LLM = "llm:"

_HOUSE: dict[str, type[Bot]] = {
    "random": RandomBot,
    "greedy": GreedyBot,
    "mcts": MctsBot,
    "search-easy": search.EasySearchBot,
    "search-medium": search.MediumSearchBot,
    "search": search.SearchBot,
}
HOUSE_BOTS = tuple(_HOUSE)


def installed_house_bots() -> tuple[str, ...]:
    """Those of `HOUSE_BOTS` that this install can run."""
    return tuple(
        name
        for name, bot in _HOUSE.items()
        if search.is_installed() or not issubclass(bot, search.SearchBot)
    )


def is_house_bot(spec: str) -> bool:
    return split_parameters(spec)[0].strip().lower() in _HOUSE


def strongest_bot(game: str) -> str:
    return "search" if game in search.SearchBot.games and search.is_installed() else "mcts"


def load_bot(spec: str) -> type[Bot]:
    """A house bot, `path/to/file.py:Class`, `llm:MODEL` or `stdio:COMMAND`.

    A file with only one bot needs no class name. Parameters may follow, as in `Class(depth=5)`.
    Raises `TheraError` with the reason "BAD_BOT".
    """
    if spec.startswith(STDIO):
        from thera_bot_host.stdio.bot import stdio_bot  # Late, since it loads protobuf.

        return stdio_bot(spec.removeprefix(STDIO))
    name, parameters = split_parameters(spec)
    bot = _model_bot(name) if name.startswith(LLM) else _python_bot(name)
    return with_parameters(bot, parameters) if parameters else bot


def _model_bot(spec: str) -> type[Bot]:
    return type(spec, (LlmBot,), {"model": spec.removeprefix(LLM).strip()})


def _python_bot(spec: str) -> type[Bot]:
    if bot := _HOUSE.get(spec.strip().lower()):
        if issubclass(bot, search.SearchBot):
            search.require_installed()
        return bot
    path, name = split_class(spec)
    if not path.lower().endswith(".py"):
        if spec.lower().endswith(".zip") or (spec and isdir(spec)):  # noqa: PTH112 - it never raises
            raise bad_bot(
                f"A folder or a zip, such as {spec}, is a bot only with --sandbox, which "
                "`thera arena` and `thera check` take."
            )
        kinds = ", ".join([*HOUSE_BOTS, "FILE.py:Class", "llm:MODEL"])
        raise bad_bot(f"There is no bot {spec!r}: try {kinds} or stdio:COMMAND.")
    return load_class(path, name)
