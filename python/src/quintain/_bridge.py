"""Two-way calls with the Go binary, as JSON lines over its standard input and output."""

import asyncio
import contextlib
import contextvars
import itertools
import json
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from pathlib import Path
from typing import Any, TypeVar

from . import _errors
from ._errors import QuintainError
from ._invoke import Invocation, background_loop
from ._wire import encode

VERSION = 2
MAX_MESSAGE = 64 << 20
# How long an interrupted call gets to remove its payloads and close its sessions.
CLEANUP_SECONDS = 30

T = TypeVar("T")
Handler = Callable[[Invocation, Any], Any]


def find_binary() -> str:
    bundled = Path(__file__).parent / "_bin" / ("quintain.exe" if os.name == "nt" else "quintain")
    path = os.environ.get("QUINTAIN_BINARY") or str(bundled)
    if not Path(path).is_file():
        raise QuintainError(f"there is no binary at {path}; install the package with pip, or set QUINTAIN_BINARY")
    return path


class Bridge:
    """One child process. It ends when its input does, so it cannot outlive this process."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self._loop = loop
        self._context = contextvars.copy_context()
        self._ids = itertools.count(1)
        self._handlers: dict[str, Handler] = {}
        self._running: dict[int, Invocation] = {}
        self._waiting: dict[int, Future[Any]] = {}
        self._lock = threading.Lock()
        self._writing = threading.Lock()
        self._death: str | None = None
        self._interrupted = False
        self._main: int | None = None
        command = [find_binary(), "bridge"]
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115 (the reader closes it)
        try:
            # In a session of its own it is spared Ctrl-C, which is passed on as a cancellation.
            self._child = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._stderr,
                env={"QUINTAIN_PYTHON": sys.executable, **os.environ},
                start_new_session=True,
            )
        except OSError as error:
            self._stderr.close()
            raise QuintainError(f"cannot start {command[0]}: {error}") from error
        threading.Thread(target=self._read, name="quintain-bridge", daemon=True).start()

    def export(self, handler: Handler) -> str:
        """Lets the binary call handler, each time on a new thread, by the name returned."""
        name = f"#{next(self._ids)}"
        self._handlers[name] = handler
        return name

    def release(self, *names: str) -> None:
        for name in names:
            self._handlers.pop(name, None)

    def call(self, method: str, params: Any = None, *, interruptible: bool = False) -> Any:
        """Calls the binary and waits. One call at a time may be interruptible."""
        number, answer = next(self._ids), Future[Any]()
        with self._lock:
            if self._death:
                raise QuintainError(self._death)
            self._waiting[number] = answer
        self._send({"id": number, "method": method, "params": params})
        if interruptible:
            self._main = number
            if self._interrupted:
                self.interrupt()
        return answer.result()

    def interrupt(self) -> None:
        self._interrupted = True
        if self._main is not None:
            self._send({"cancel": self._main})

    def close(self) -> None:
        assert self._child.stdin
        if self._writing.acquire(timeout=1):
            with contextlib.suppress(OSError):
                self._child.stdin.close()
            self._writing.release()
        self._child.terminate()  # a forked process may hold its input open
        try:
            self._child.wait(10)
        except subprocess.TimeoutExpired:
            self._child.kill()
            self._child.wait()

    def _send(self, message: dict[str, Any]) -> None:
        line = json.dumps(encode(message)).encode()
        if len(line) > MAX_MESSAGE:
            raise QuintainError(f"a message of {len(line) >> 20} MiB is over the limit of {MAX_MESSAGE >> 20} MiB")
        assert self._child.stdin
        with self._writing, contextlib.suppress(OSError, ValueError):  # the reader tells of a dead child
            self._child.stdin.write(line + b"\n")
            self._child.stdin.flush()

    def _read(self) -> None:
        assert self._child.stdout
        fault = ""
        try:
            for line in self._child.stdout:
                self._dispatch(json.loads(line))
        except Exception as error:
            fault = f"its output could not be read: {error}"
            self._child.kill()
        status = self._child.wait()
        with self._stderr, self._child.stdout:
            self._stderr.seek(0)
            said = self._stderr.read(2000).decode(errors="replace").strip()
        with self._lock:
            self._death = f"the quintain process ended with status {status}: {said or fault or 'it gave no reason'}"
            waiting, self._waiting = self._waiting, {}
        for invocation in self._running.copy().values():
            invocation.cancel()
        for answer in waiting.values():
            answer.set_exception(QuintainError(self._death))

    def _dispatch(self, message: dict[str, Any]) -> None:
        if "cancel" in message:
            if invocation := self._running.get(message["cancel"]):
                invocation.cancel()
        elif "method" in message:
            self._running[message["id"]] = Invocation(self._loop)
            # A daemon, so that an agent that never returns cannot keep the interpreter alive.
            threading.Thread(target=self._context.copy().run, args=(self._serve, message), daemon=True).start()
        else:
            with self._lock:
                answer = self._waiting.pop(message["id"])
            if "error" in message:
                answer.set_exception(_errors.from_wire(message["error"]))
            else:
                answer.set_result(message.get("result"))

    def _serve(self, call: dict[str, Any]) -> None:
        try:
            result = self._handlers[call["method"]](self._running[call["id"]], call.get("params"))
            self._send({"id": call["id"], "result": result})
        except BaseException as error:
            self._send({"id": call["id"], "error": _errors.to_wire(error)})
        finally:
            del self._running[call["id"]]


def _start(job: Callable[[Bridge], T], loop: asyncio.AbstractEventLoop) -> tuple[Bridge, "Future[T]"]:
    bridge, outcome = Bridge(loop), Future[T]()
    outcome.set_running_or_notify_cancel()

    def work() -> None:
        try:
            with contextlib.closing(bridge):
                if bridge.call("version") != VERSION:
                    raise QuintainError(f"{find_binary()} is from another release than this package")
                value = job(bridge)
        except BaseException as error:
            outcome.set_exception(error)
        else:
            outcome.set_result(value)

    threading.Thread(target=work, name="quintain-job", daemon=True).start()
    return bridge, outcome


def ask(method: str, params: Any = None) -> Any:
    """Makes one quick call that never calls back, from any thread."""
    with contextlib.closing(asyncio.new_event_loop()) as unused:
        return _start(lambda bridge: bridge.call(method, params), unused)[1].result()


def run(job: Callable[[Bridge], T]) -> T:
    """Does a job with a child of its own. On Ctrl-C it waits for the clean-up, then raises."""
    bridge, outcome = _start(job, background_loop())
    try:
        while not outcome.done():
            wait([outcome], 0.25)  # a wait without end is deaf to Ctrl-C on Windows
    except BaseException:
        with contextlib.closing(bridge):
            bridge.interrupt()
            wait([outcome], CLEANUP_SECONDS)
        raise
    return outcome.result()


async def run_async(job: Callable[[Bridge], T]) -> T:
    """Like run, with the user's coroutines on the caller's loop."""
    bridge, outcome = _start(job, asyncio.get_running_loop())
    waiter = asyncio.wrap_future(outcome)
    try:
        return await asyncio.shield(waiter)
    except asyncio.CancelledError:
        with contextlib.closing(bridge):
            bridge.interrupt()
            await asyncio.wait([waiter], timeout=CLEANUP_SECONDS)
        raise
