"""Who may be a runner. A runner sees every author's code, so its token is the host's to give."""

import hmac
import time

from thera.v1.error_pb2 import ERROR_REASON_BAD_TOKEN
from thera_server.errors import Refused
from thera_server.players.accounts import new_token, secret_digest
from thera_server.store.submissions.runner_tokens import RunnerTokenHashes

_TRUSTED_SECONDS = 1.0


class RunnerTokens:
    def __init__(self, hashes: RunnerTokenHashes) -> None:
        self._hashes = hashes
        self.own = new_token()
        """For the runner that this node starts. It is stored nowhere, so no other takes it."""
        self._trusted_until: dict[str, float] = {}

    async def issue(self) -> str:
        await self._hashes.add(secret_digest(token := new_token()))
        return token

    async def revoke_all(self) -> None:
        await self._hashes.clear()

    async def check(self, token: str | None) -> None:
        if token and hmac.compare_digest(token.encode(), self.own.encode()):
            return
        digest, now = secret_digest(token or ""), time.monotonic()
        if self._trusted_until.get(digest, 0) > now:
            return
        if not await self._hashes.has(digest):
            raise Refused(
                ERROR_REASON_BAD_TOKEN,
                "This call needs a runner's token: `thera admin runner-token` makes one.",
            )
        self._trusted_until[digest] = now + _TRUSTED_SECONDS
