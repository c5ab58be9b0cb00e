"""From `FILE.py:Class` to an author's class, without the time that house bots take to import."""

import inspect
import traceback
from pathlib import Path
from types import ModuleType

from thera_bot_host.loading.files import import_file
from thera_client.bot import Bot
from thera_client.errors import bad_bot


def split_class(spec: str) -> tuple[str, str]:
    """The file, and the class's name or nothing."""
    path, _, name = (spec, "", "") if spec.lower().endswith(".py") else spec.rpartition(":")
    return path, name


def load_class(path: str, name: str) -> type[Bot]:
    """Raises `TheraError` with the reason "BAD_BOT"."""
    return _bot_in(_run_file(Path(path).expanduser()), path, name)


def describe_failure(error: BaseException, file: str | None) -> str:
    """An exception from a bot's own code in a few words, with the last line of its file."""
    frames = [
        frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file
    ]
    where = f" at line {frames[-1].lineno}" if frames else ""
    return f"{type(error).__name__}{where}: {error}"


def _run_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise bad_bot(f"There is no file {path}. Check the path of the bot's file.")
    file = path.resolve()
    try:
        return import_file(file)
    except (Exception, SystemExit) as error:
        failure = describe_failure(error, str(file)).removesuffix(".")
        raise bad_bot(f"The file {path} could not be loaded: {failure}.") from error


def _bot_in(module: ModuleType, path: str, name: str) -> type[Bot]:
    bots = {
        key: value
        for key, value in vars(module).items()
        if isinstance(value, type) and issubclass(value, Bot)
    }
    own = [
        key
        for key, bot in bots.items()
        if bot.__module__ == module.__name__ and not inspect.isabstract(bot)
    ]
    if not name and len(own) == 1:
        name = own[0]
    if name in bots:
        if inspect.isabstract(bots[name]):
            raise bad_bot(f"The class {name} in {path} needs a method `choose(self, turn)`.")
        return bots[name]
    if name and hasattr(module, name):
        raise bad_bot(f"The name {name} in {path} is not a subclass of thera_client.Bot.")
    if not own:
        raise bad_bot(
            f"The file {path} has no subclass of thera_client.Bot with a method `choose`."
        )
    problem = f"has no class {name!r}" if name else "has several bots"
    raise bad_bot(f"The file {path} {problem}: try {' or '.join(f'{path}:{key}' for key in own)}.")
