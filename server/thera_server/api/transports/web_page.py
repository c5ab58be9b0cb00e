"""The files of the browser client. They are read once, so no request ever names a path on disk."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.resources import files
from importlib.resources.abc import Traversable

_CONTENT_TYPES = {
    "html": "text/html; charset=utf-8",
    "css": "text/css; charset=utf-8",
    "js": "text/javascript; charset=utf-8",
    "mjs": "text/javascript; charset=utf-8",
    "txt": "text/plain; charset=utf-8",
    "svg": "image/svg+xml",
    "png": "image/png",
    "ico": "image/x-icon",
    "webmanifest": "application/manifest+json",
}


@dataclass(frozen=True)
class PageFile:
    content_type: str
    body: bytes
    etag: str


def content_security_policy(frame_ancestors: Sequence[str] = ()) -> str:
    framers = " ".join(frame_ancestors) or "'none'"
    return (
        "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'; "
        f"frame-ancestors {framers}"
    )


def load_page() -> dict[str, PageFile]:
    """Each file by the path of its URL."""
    page = dict(_walk(files("thera") / "web", "/"))
    if index := page.get("/index.html"):
        page["/"] = index
    return page


def _walk(folder: Traversable, prefix: str) -> Iterator[tuple[str, PageFile]]:
    for entry in folder.iterdir():
        # An editable install shows the development tools that a wheel leaves out.
        if entry.name.startswith((".", "node_modules", "eslint.")):
            continue
        if entry.is_dir():
            yield from _walk(entry, f"{prefix}{entry.name}/")
        elif content_type := _CONTENT_TYPES.get(entry.name.rpartition(".")[2]):
            body = entry.read_bytes()
            etag = f'"{hashlib.sha256(body).hexdigest()[:20]}"'
            yield prefix + entry.name, PageFile(content_type, body, etag)
