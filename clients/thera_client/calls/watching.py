"""Following one match through broken connections, and through a store that has lost its end."""

from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing

from thera.v1.match_pb2 import Update
from thera.v1.match_service_pb2 import GetMatchRequest, WatchMatchRequest
from thera_client.connection.channels import ATTEMPT_SECONDS, Connection, Node, bearer, log
from thera_client.errors import TheraError


class _WentBack(Exception):
    pass


async def watch(
    connection: Connection, request: WatchMatchRequest, token: Callable[[], str | None]
) -> AsyncGenerator[Update, None]:
    """See `Client.watch`."""
    ask = GetMatchRequest(
        match_id=request.match_id,
        invitation_code=request.invitation_code,
        legal_forms=request.legal_forms,
        text=request.text,
    )
    last, broken = Update(version=request.after_version), False

    def differs(update: Update) -> bool:
        return last.HasField("event") and update.event.time != last.event.time

    async def resume(node: Node) -> None:
        nonlocal broken
        broken = True
        got = await node.matches.GetMatch(ask, metadata=bearer(token()), timeout=ATTEMPT_SECONDS)
        if got.update.version == last.version and differs(got.update):
            raise _WentBack
        # If there are later updates, the last one is asked for again, to see that it still stands.
        request.after_version = last.version - (got.update.version > last.version > 0)

    while True:
        stream = connection.stream(lambda n: n.matches.WatchMatch, request, token, resume)
        try:
            async with aclosing(stream):
                async for response, _ in stream:
                    if response.update.version > last.version:
                        yield (last := response.update)
                    elif response.update.version == last.version and differs(response.update):
                        raise _WentBack
            return
        except TheraError as error:
            if error.reason != "VERSION_AHEAD" or not broken:
                raise
        except _WentBack:
            pass
        last = (await connection.call(lambda n: n.matches.GetMatch, ask, token())).update
        request.after_version = last.version
        log.warning("The match went back, since the server's store lost its newest actions.")
        yield last
