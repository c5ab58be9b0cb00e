"""A real Chromium, and visitors who each have a profile of their own."""

import pytest

from tests.rig import require_tool
from tests.web.remote import Line, Remote
from tests.web.visitor import Visitor, chromium


@pytest.fixture(scope="module")
def browser():
    # Playwright runs an event loop while it is open, so it must not outlive a test module.
    with chromium(require_tool("chromium-headless-shell")) as launched:
        yield launched


@pytest.fixture
def visit(browser):
    """`visit(server)` opens the lobby. A console error that is not expected fails the test."""
    visitors = []

    def open_lobby(server, **profile):
        visitors.append(Visitor(browser, server.web_url, **profile))
        return visitors[-1]

    yield open_lobby
    for visitor in visitors:
        visitor.context.close()
    assert [problem for visitor in visitors for problem in visitor.problems] == []


@pytest.fixture(scope="module")
def server(start_module_server):
    return start_module_server()


@pytest.fixture
def ann(server):
    return Remote(server)


@pytest.fixture
def bob(server):
    return Remote(server)


@pytest.fixture
def line(server):
    """`visit(line)` reaches the server through a relay that the test controls."""
    line = Line(server)
    yield line
    line.close()
