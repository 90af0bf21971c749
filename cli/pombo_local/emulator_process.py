"""The emulator's process: serves ministack on the inherited socket that its argument names."""

import asyncio
import sys

from hypercorn.asyncio import serve
from hypercorn.config import Config
from ministack.app import app  # type: ignore[import-untyped]

from pombo_local.child_processes import exit_process_group, ignore_group_sigterm


async def main(descriptor: str) -> None:
    config = Config.from_mapping(
        bind=f"fd://{descriptor}",
        backlog=1024,
        loglevel="ERROR",
        keep_alive_timeout=3600,
        keep_alive_max_requests=sys.maxsize,
    )

    async def exit_with_parent() -> None:
        await asyncio.to_thread(sys.stdin.buffer.read)
        exit_process_group()

    await serve(app, config, shutdown_trigger=exit_with_parent)


if __name__ == "__main__":
    ignore_group_sigterm()
    asyncio.run(main(sys.argv[1]))
