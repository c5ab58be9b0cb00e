"""The floor: a gRPC server, on the same event loop as Thera's, that returns what it is sent."""

from typing import Any

import grpc
import uvloop


async def _unary(request: bytes, _: Any) -> bytes:
    return request


async def _stream(_: Any, context: Any) -> None:
    while isinstance(request := await context.read(), bytes):
        await context.write(request)


async def _serve() -> None:
    methods: dict[str, Any] = {
        "Unary": grpc.unary_unary_rpc_method_handler(_unary),
        "Stream": grpc.stream_stream_rpc_method_handler(_stream),
    }
    server = grpc.aio.server(handlers=[grpc.method_handlers_generic_handler("bench.Echo", methods)])
    port = server.add_insecure_port("127.0.0.1:0")
    await server.start()
    print(f"Listening on 127.0.0.1:{port}", flush=True)
    await server.wait_for_termination()


if __name__ == "__main__":
    uvloop.run(_serve())
