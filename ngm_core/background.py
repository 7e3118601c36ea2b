"""One event loop on a background thread, so that plain calls can run the asynchronous pipeline from anywhere."""

import asyncio
import os
import threading
from collections.abc import Coroutine
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")


@cache
def _loop(pid: int) -> asyncio.AbstractEventLoop:
    """Cached for each process, because a forked child does not inherit the thread."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="ngm", daemon=True).start()
    return loop


def run(coroutine: Coroutine[Any, Any, T]) -> T:
    future = asyncio.run_coroutine_threadsafe(coroutine, _loop(os.getpid()))
    try:
        return future.result()
    finally:
        future.cancel()  # Ctrl-C stops the work too


async def wait(coroutine: Coroutine[Any, Any, T]) -> T:
    """From another event loop. Cancelling the wait cancels the work."""
    return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(coroutine, _loop(os.getpid())))
