"""Where the asynchronous pipeline runs in the library. Calls to a language model share one event loop on a background
thread. Computing never happens there, so that one slow search holds up no other."""

import asyncio
import os
import threading
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

_SEARCHES_AT_ONCE = 32


@cache
def _loop(pid: int) -> asyncio.AbstractEventLoop:
    """Cached for each process, because a forked child does not inherit the thread."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="ngm", daemon=True).start()
    return loop


@cache
def _threads(pid: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(_SEARCHES_AT_ONCE, "ngm-search")


def run[T](coroutine: Coroutine[Any, Any, T]) -> T:
    future = asyncio.run_coroutine_threadsafe(coroutine, _loop(os.getpid()))
    try:
        return future.result()
    finally:
        future.cancel()  # Ctrl-C stops the work too


async def wait[T](coroutine: Coroutine[Any, Any, T]) -> T:
    """From another event loop. Cancelling the wait cancels the work."""
    return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(coroutine, _loop(os.getpid())))


def in_thread[**P, T](function: Callable[P, T]) -> Callable[P, Awaitable[T]]:
    """A step that leaves its event loop free."""

    async def step(*args: P.args, **kwargs: P.kwargs) -> T:
        return await asyncio.wrap_future(_threads(os.getpid()).submit(function, *args, **kwargs))

    return step


def blocking[**P, T](function: Callable[P, T]) -> Callable[P, Awaitable[T]]:
    """A step that runs on the thread that awaits it."""

    async def step(*args: P.args, **kwargs: P.kwargs) -> T:
        return function(*args, **kwargs)

    return step


def finish[T](coroutine: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine that awaits only `blocking` steps. It needs no event loop, so it also works inside one."""
    try:
        coroutine.send(None)
    except StopIteration as done:
        return done.value
    raise RuntimeError("A step of a blocking pipeline waited for an event loop.")
