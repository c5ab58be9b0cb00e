import asyncio

import pytest

from tests.rig import require_tool
from thera_bot_host.sandbox.sandbox import Sandbox


@pytest.fixture(scope="session")
def sandbox():
    require_tool("bwrap")
    return asyncio.run(Sandbox.find(download=False))
