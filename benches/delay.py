"""Forwards a port to one on loopback, with a delay each way. It stands in for netem, which not every kernel has.

Usage: delay.py MILLISECONDS HOST PORT LOOPBACK_PORT
"""

import asyncio
import contextlib
import sys


async def forward(source: asyncio.StreamReader, target: asyncio.StreamWriter, seconds: float) -> None:
    loop = asyncio.get_running_loop()
    with contextlib.suppress(ConnectionError):
        while data := await source.read(1 << 20):
            loop.call_later(seconds, target.write, data)
    loop.call_later(seconds, target.close)


async def serve(seconds: float, host: str, port: int, loopback_port: int) -> None:
    async def connect(from_client: asyncio.StreamReader, to_client: asyncio.StreamWriter) -> None:
        from_server, to_server = await asyncio.open_connection("127.0.0.1", loopback_port)
        await asyncio.gather(forward(from_client, to_server, seconds), forward(from_server, to_client, seconds))

    server = await asyncio.start_server(connect, host, port)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(serve(float(sys.argv[1]) / 1000, sys.argv[2], int(sys.argv[3]), int(sys.argv[4])))
