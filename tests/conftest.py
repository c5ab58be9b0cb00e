"""Fixtures for every test. The processes behind them are in tests/rig."""

import contextlib
import itertools
import logging
import os
import signal
from pathlib import Path

import pytest

from tests.rig import ServerProcess
from thera_games import registry
from thera_games.parts import BUILT_IN

# Tests that go through every game mean Thera's own, whatever else is installed here.
registry._REGISTRY.entries = {name: registry._REGISTRY.entries[name] for name in BUILT_IN}


def pytest_configure():
    # A background job ignores Ctrl-C, and so would the programs to which tests send it.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    logging.getLogger("asyncio").addFilter(_is_of_a_living_loop)


def _is_of_a_living_loop(record):
    """All loops share gRPC's queue, so one may be handed the end of an earlier test's call."""
    error = record.exc_info and record.exc_info[1]
    return not ("PollerCompletionQueue" in str(record.msg) and "loop is closed" in str(error))


def _isolate(patch, config_folder):
    patch.setenv("XDG_CONFIG_HOME", str(config_folder))
    for name in list(os.environ):
        if name.startswith("THERA_") and not name.startswith("THERA_TEST_"):
            patch.delenv(name)


@pytest.fixture(scope="session", autouse=True)
def _isolated_session(tmp_path_factory):
    """Shields wider fixtures too, and gives embedded stores the engine in THERA_TEST_REDIS."""
    with pytest.MonkeyPatch.context() as patch:
        _isolate(patch, tmp_path_factory.mktemp("config"))
        if program := os.environ.get("THERA_TEST_REDIS"):
            folder = tmp_path_factory.mktemp("engine")
            (folder / "valkey-server").symlink_to(Path(program).absolute())
            patch.setenv("PATH", str(folder), prepend=os.pathsep)
        yield


@pytest.fixture(autouse=True)
def _isolated_user(monkeypatch, tmp_path_factory):
    """No test sees the settings or tokens of the person who runs it, or of another test."""
    _isolate(monkeypatch, tmp_path_factory.mktemp("config"))


@pytest.fixture(autouse=True)
def _isolated_logging():
    """A command that is run in this process sets up logging as if the process were its own."""
    root = logging.getLogger()
    handlers = root.handlers.copy()
    levels = {
        each: each.level for each in (root, *map(logging.getLogger, ("thera_server", "grpc")))
    }
    yield
    for added in set(root.handlers) - set(handlers):
        root.removeHandler(added)
    for logger, level in levels.items():
        logger.setLevel(level)
    logging.captureWarnings(False)


def _server_starter(tmp_path_factory):
    numbers = itertools.count(1)
    with contextlib.ExitStack() as servers:

        def start(*flags, env=None):
            server = ServerProcess(tmp_path_factory.mktemp("serve"), *flags, env=env)
            # Pytest shows this only for a test that fails.
            title = f"--- log of server {next(numbers)} ---"
            servers.callback(lambda: print(title, server.log, sep="\n"))
            return servers.enter_context(server)

        yield start


@pytest.fixture
def start_server(tmp_path_factory):
    """`start_server(*flags)` gives a running ServerProcess, which ends with the test."""
    yield from _server_starter(tmp_path_factory)


@pytest.fixture(scope="module")
def start_module_server(tmp_path_factory):
    """The same, for a server that the tests of a module share."""
    yield from _server_starter(tmp_path_factory)
