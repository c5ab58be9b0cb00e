"""Asking a model's server, and saying in one sentence, without the key, why that failed."""

import asyncio
import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import openai

from thera_client.connection.identity import setting
from thera_games.text import quote, with_stop
from thera_system.text import printable

log = logging.getLogger(__name__)
# It would log the address of every request, and an address can hold a password.
logging.getLogger("httpx2").setLevel(logging.WARNING)

_OPENAI = "https://api.openai.com/v1"
_RETRIES = 5
"""Those that the package makes, by Retry-After or else with doubling pauses."""
_PAUSE_SECONDS = 15.0
"""Between such series of retries."""
_PROBE_SECONDS = 10.0
_SHORTEST_KEY = 8
"""A shorter one is a local server's placeholder, which could also be a part of any word."""
_MESSAGE_LENGTH = 300


class ChatError(Exception):
    """The model gave no reply, through no fault of its own. The message is for people."""


class Reply(NamedTuple):
    text: str
    reasoning: str
    """What some servers send apart from the text."""
    is_cut_off: bool


class Chat:
    """One model at OPENAI_BASE_URL. It counts its tokens and its failed requests in `usage`."""

    def __init__(self, model: str, options: Mapping[str, Any], usage: Counter[str]) -> None:
        self._model = model
        self._options = options
        self._usage = usage
        url, key = setting("OPENAI_BASE_URL"), setting("OPENAI_API_KEY")
        if not (url or key):
            raise ChatError(
                "A language model needs OPENAI_API_KEY, or OPENAI_BASE_URL for a server of your "
                "own, such as http://127.0.0.1:8080/v1."
            )
        self._url, self._key = url or _OPENAI, key or "none"
        self._server = f"The model's server at {_host_of(self._url)}"
        if not (self._key.isascii() and self._key.isprintable()):
            raise ChatError("OPENAI_API_KEY has a character that no key has: copy the key again.")

    async def probe(self) -> None:
        """Raises `ChatError` if the settings are wrong. A server that is only busy passes."""
        try:
            async with asyncio.timeout(_PROBE_SECONDS):
                await self._request([{"role": "user", "content": "Reply only: OK"}], retries=0)
        except TimeoutError:
            pass
        except openai.APIError as error:
            if isinstance(error, openai.APIConnectionError) or not _may_pass(error):
                raise ChatError(self._explain(error)) from None

    async def ask(self, messages: Sequence[Mapping[str, str]], *, persist: bool) -> Reply:
        """With `persist`, it waits out a rate limit or an outage until it is cancelled."""
        while True:
            try:
                return await self._request(messages, _RETRIES)
            except openai.APIError as error:
                self._count_failure()
                if not (persist and _may_pass(error)):
                    raise ChatError(self._explain(error)) from None
                pause = max(_PAUSE_SECONDS, _retry_after(error))
                log.warning("%s Trying again in %.0f s.", self._explain(error), pause)
            await asyncio.sleep(pause)

    async def _request(self, messages: Any, retries: int) -> Reply:
        async with openai.AsyncOpenAI(
            base_url=self._url, api_key=self._key, max_retries=retries, on_retry=self._count_failure
        ) as client:
            response = await client.chat.completions.with_raw_response.create(
                model=self._model, messages=messages, extra_body=self._options
            )
        body: Any = None
        with suppress(ValueError):
            body = response.http_response.json()
        match body:
            case {"choices": [{"message": dict(message)} as choice, *_]}:
                self._count_tokens(body.get("usage"))
                reasoning = message.get("reasoning_content") or message.get("reasoning")
                return Reply(
                    self._without_key(_text_of(message.get("content"))),
                    self._without_key(_text_of(reasoning)),
                    choice.get("finish_reason") == "length",
                )
        # A gateway may report an outage with the status 200.
        error = body.get("error") if isinstance(body, dict) else None
        raise openai.APIResponseValidationError(response.http_response, error)

    def _count_failure(self, _: object = None) -> None:
        self._usage["failed_requests"] += 1

    def _count_tokens(self, usage: object) -> None:
        match usage:
            case {"prompt_tokens": int(read), "completion_tokens": int(written)}:
                self._usage.update(input_tokens=read, output_tokens=written)

    def _explain(self, error: openai.APIError) -> str:
        if isinstance(error, openai.APIConnectionError):
            return f"{self._server} does not answer: check OPENAI_BASE_URL, and that it is running."
        if isinstance(error, openai.AuthenticationError):  # Its own words may quote half the key.
            return f"{self._server} does not accept the key: check OPENAI_API_KEY."
        said = error.body.get("message") if isinstance(error.body, dict) else error.body
        words = printable(self._without_key(said)) if isinstance(said, str) else ""
        if not isinstance(error, openai.APIStatusError):
            what = "sent no chat completion"
        elif isinstance(error, openai.NotFoundError):
            what = f"has no model {quote(self._model)}, or OPENAI_BASE_URL has the wrong path"
        else:
            what = f"answered with status {error.status_code}"
        return with_stop(f"{self._server} {what}: {words[:_MESSAGE_LENGTH]}")

    def _without_key(self, text: str) -> str:
        return text.replace(self._key, "[key]") if len(self._key) >= _SHORTEST_KEY else text


def _host_of(url: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return printable(parts.netloc.rpartition("@")[2])
    raise ChatError("OPENAI_BASE_URL is an address such as http://127.0.0.1:8080/v1.")


def _text_of(content: object) -> str:
    """A message's content is text, a list of parts, or nothing."""
    if isinstance(content, list):
        return "".join(_text_of(part.get("text")) for part in content if isinstance(part, dict))
    # Half of a surrogate pair could be neither printed nor sent back.
    return content.encode(errors="replace").decode() if isinstance(content, str) else ""


def _may_pass(error: openai.APIError) -> bool:
    """Whether waiting can help. A quota that is used up has the status of a rate limit."""
    if isinstance(error, openai.APIStatusError):
        is_busy = error.status_code in (408, 409, 429) or error.status_code >= 500
        return is_busy and error.code != "insufficient_quota"
    return isinstance(error, openai.APIConnectionError) or error.body is not None


def _retry_after(error: openai.APIError) -> float:
    """The package itself waits for no more than two minutes."""
    if isinstance(error, openai.APIStatusError):
        with suppress(ValueError):
            return int(error.response.headers.get("retry-after", ""))
    return 0
