"""The ways in which `Client` calls a server: reading, writing, and listing page by page."""

from collections.abc import AsyncGenerator, Callable, Sequence
from typing import Protocol, TypeVar

from grpc.aio import UnaryUnaryMultiCallable

from thera_client.connection.channels import Connection, Node, Request, Response
from thera_client.connection.identity import Identity

_PAGE_SIZE = 200


class _PageRequest(Protocol):
    page_size: int
    page_token: str


class _Page(Protocol):
    next_page_token: str


PageRequest = TypeVar("PageRequest", bound=_PageRequest)
Page = TypeVar("Page", bound=_Page)
Item = TypeVar("Item")


class BaseClient:
    _connection: Connection
    _identity: Identity

    async def _list(
        self,
        method: "Callable[[Node], UnaryUnaryMultiCallable[PageRequest, Page]]",
        request: PageRequest,
        items: Callable[[Page], Sequence[Item]],
        limit: int | None = None,
    ) -> AsyncGenerator[Item, None]:
        request.page_size = min(limit or _PAGE_SIZE, _PAGE_SIZE)
        while limit is None or limit > 0:
            page = await self._read(method, request)
            for item in items(page)[:limit]:
                yield item
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token
            limit = None if limit is None else limit - len(items(page))

    def _token(self) -> str | None:
        return self._identity.token

    async def _read(
        self,
        method: "Callable[[Node], UnaryUnaryMultiCallable[Request, Response]]",
        request: Request,
    ) -> Response:
        return await self._connection.call(method, request, await self._identity.recognise())

    async def _write(
        self,
        method: "Callable[[Node], UnaryUnaryMultiCallable[Request, Response]]",
        request: Request,
        wait: float = 0,
    ) -> Response:
        await self._identity.sign_in()
        return await self._connection.call(method, request, self._token(), wait)
