"""Runs the user's code, sync or async, from the thread that serves a call."""

import asyncio
import concurrent.futures
import inspect
import os
import threading
from collections.abc import Awaitable, Callable
from typing import Any

from ._errors import QuintainError

_loops: dict[int, asyncio.AbstractEventLoop] = {}
_loops_lock = threading.Lock()


def background_loop() -> asyncio.AbstractEventLoop:
    """The loop for async agents under sync callers. It lasts, since HTTP clients stay bound to their first."""
    with _loops_lock:
        loop = _loops.get(os.getpid())
        if loop is None:
            loop = _loops[os.getpid()] = asyncio.new_event_loop()
            threading.Thread(target=loop.run_forever, name="quintain-loop", daemon=True).start()
    try:
        running = asyncio.get_running_loop()
    except RuntimeError:
        return loop
    if running is loop:
        raise QuintainError("an async agent or condition cannot wait for a sync scan or test; await the _async form")
    return loop


def is_async(function: object) -> bool:
    return inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(type(function).__call__)


class Invocation:
    """One call from the binary. Cancelling it cancels what it awaits."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self._loop = loop
        self._lock = threading.Lock()
        self._cancelled = False
        self._futures: list[concurrent.futures.Future[Any]] = []

    def cancel(self) -> None:
        with self._lock:
            self._cancelled = True
            for future in self._futures:
                future.cancel()

    def __call__(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        value = function(*args, **kwargs)
        return _unwrap(self._submit(value).result()) if inspect.isawaitable(value) else value

    def _submit(self, awaitable: Awaitable[Any]) -> "concurrent.futures.Future[tuple[Any, BaseException | None]]":
        future = asyncio.run_coroutine_threadsafe(_caught(awaitable), self._loop)
        with self._lock:
            self._futures.append(future)
            if self._cancelled:
                future.cancel()
        return future

    def enter(self, manager: Any) -> tuple[Any, Callable[[], None]]:
        """Enters a context manager of either kind, or neither, and returns its value and how to leave it."""
        if hasattr(manager, "__aenter__"):
            return self._enter_async(manager)
        if hasattr(manager, "__enter__"):
            return manager.__enter__(), lambda: manager.__exit__(None, None, None)
        return manager, lambda: None

    def _enter_async(self, manager: Any) -> tuple[Any, Callable[[], None]]:
        entered: concurrent.futures.Future[Any] = concurrent.futures.Future()
        released: concurrent.futures.Future[None] = concurrent.futures.Future()

        # One task enters and leaves, as anyio's cancel scopes, and so MCP clients, demand.
        async def hold() -> None:
            async with manager as value:
                entered.set_result(value)
                await asyncio.wrap_future(released)

        holder = self._submit(hold())
        holder.add_done_callback(lambda _: entered.cancel())
        try:
            value = entered.result()
        except concurrent.futures.CancelledError:
            _unwrap(holder.result())
            raise

        def leave() -> None:
            if not released.done():
                released.set_result(None)
            _unwrap(holder.result())

        return value, leave


async def _caught(awaitable: Awaitable[Any]) -> tuple[Any, BaseException | None]:
    """Keeps SystemExit and its like from stopping the loop that other trials share."""
    try:
        return await awaitable, None
    except asyncio.CancelledError:
        raise
    except BaseException as error:
        return None, error


def _unwrap(outcome: tuple[Any, BaseException | None]) -> Any:
    value, error = outcome
    if error is not None:
        raise error
    return value
