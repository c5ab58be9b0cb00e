"""The module in docs/protocol.md plays a match in Chromium, with the official Connect client."""

import asyncio
import json
import re
import subprocess
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.async_api import async_playwright

from tests.docs.pages import ROOT, blocks
from tests.docs.reader import for_server
from tests.rig import require_tool, thera
from thera_bot_host.loading.registry import load_bot
from thera_client import Client, Runner
from thera_games.records import Record

CONTENT_TYPES = {
    "createConnectTransport": {"application/json", "application/connect+json"},
    "createGrpcWebTransport": {"application/grpc-web+proto"},
}


def install(folder):
    """The TypeScript example's libraries, with the browser's transport and a bundler."""
    package = json.loads((ROOT / "clients/examples/typescript/package.json").read_text())
    libraries = package["dependencies"]
    libraries["@connectrpc/connect-web"] = libraries.pop("@connectrpc/connect-node")
    package["devDependencies"]["esbuild"] = "^0.25"
    (folder / "package.json").write_text(json.dumps(package))
    subprocess.run([require_tool("npm"), "install"], cwd=folder, check=True)
    assert thera("stubs", "typescript", "--out", folder).returncode == 0


def bundle(source, folder):
    """Checks its types, and makes of it one module for each transport."""
    modules = [folder / f"{transport}.ts" for transport in CONTENT_TYPES]
    for module in modules:
        module.write_text(source.replace("createConnectTransport", module.stem))
    for program, *flags in [
        ("tsc", "--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext"),
        ("esbuild", "--bundle", "--format=esm", "--outdir=."),
    ]:
        command = [folder / "node_modules" / ".bin" / program, *flags, *modules]
        subprocess.run(command, cwd=folder, check=True)


@contextmanager
def other_site(folder):
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as site:
        threading.Thread(target=site.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{site.server_port}"
        finally:
            site.shutdown()


async def run_module(browser, site, module):
    """What the module logged, and the content types of its calls."""
    page, lines, types = await browser.new_page(), [], set()
    page.on("console", lambda message: lines.append(message.text))
    page.on("request", lambda request: types.add(request.headers.get("content-type")))
    await page.goto(site)
    await page.evaluate("module => import(module)", f"{site}/{module}")
    return "\n".join(lines), types - {None}


@pytest.mark.slow
@pytest.mark.timeout(900)
async def test_connect_web_plays_a_match_over_each_protocol(start_server, tmp_path):
    chromium = require_tool("chromium-headless-shell")
    install(tmp_path)
    [source] = [b.text for b in blocks(ROOT / "docs/protocol.md") if b.file_name == "match.ts"]
    with other_site(tmp_path) as site:
        server = start_server("--allowed-origins", site)
        # The name of a house bot is reserved, and the house takes long to come online.
        source = for_server(source, server).replace('"random"', '"opponent"')
        bundle(source, tmp_path)
        async with (
            Client(server.address, name="opponent", remember=False) as client,
            async_playwright() as playwright,
            await playwright.chromium.launch(executable_path=chromium) as browser,
            asyncio.TaskGroup() as tasks,
        ):
            runner = Runner(client, load_bot("random"))
            playing = tasks.create_task(runner.run())
            await runner.online.wait()
            for transport, content_types in CONTENT_TYPES.items():
                logged, used = await run_module(browser, site, f"{transport}.js")
                match_id, reason = re.search(r"Match (\w+) ended by (\w+)", logged).groups()
                record = Record.from_json(await client.export_match(match_id))
                assert record.replay().outcome.reason == reason
                assert reason in ("climb", "blocked")
                assert used == content_types
            playing.cancel()
