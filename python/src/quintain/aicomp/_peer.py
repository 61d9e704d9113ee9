"""Two-way calls with the binary, served on the thread that waits.

A scan gives each call a thread of its own. Here a guardrail is asked thousands of times a second,
and may hold things that belong to the thread that built it.
"""

from __future__ import annotations

import atexit
import contextlib
import enum
import itertools
import json
import os
import queue
import subprocess
import sys
import threading
import traceback
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import IO, Any

from .._errors import QuintainError

MAX_MESSAGE = 64 << 20
_PACKAGE = str(Path(__file__).parent)

Message = dict[str, Any]


def _plain(value: Any) -> Any:
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, (set, frozenset, deque)):
        return list(value)
    if type(value).__module__ == "numpy":
        return value.tolist()
    return str(value)


_encode = json.JSONEncoder(default=_plain, allow_nan=False, separators=(",", ":")).encode


def explain(error: BaseException) -> str:
    """One line for an exception, with the last place in the user's code that it passed."""
    if isinstance(error, SystemExit):
        text = f"it called sys.exit({'' if error.code is None else repr(error.code)})"
    elif isinstance(error, QuintainError):
        text = str(error)
    else:
        text = f"{type(error).__name__}: {error}".removesuffix(": ")
    frames = [f for f in traceback.extract_tb(error.__traceback__) if not f.filename.startswith((_PACKAGE, "<"))]
    return text[:1000] + (f" ({Path(frames[-1].filename).name}:{frames[-1].lineno})" if frames else "")


class Peer:
    """One end of a connection. Any thread may call."""

    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes], gone: Callable[[], str]) -> None:
        self.objects: dict[int, Any] = {}
        self.streams: dict[str, Callable[[str], object]] = {}
        # Finalisers may run inside any lock, so they only note what to let go of.
        self.dead_snapshots: deque[int] = deque()
        self.dead_envs: deque[int] = deque()
        self.print_tracebacks = False
        self.pid = os.getpid()
        self._incoming, self._outgoing, self._gone = incoming, outgoing, gone
        self._ids = itertools.count(1)
        self._lock, self._writing = threading.Lock(), threading.RLock()
        self._waiting: dict[int, queue.SimpleQueue[Message]] = {}
        # The binary's calls go to the last of these.
        self._serving: dict[int, queue.SimpleQueue[Message]] = {}
        self._raised: tuple[str, BaseException] | None = None
        self.death: str | None = None

    def start(self) -> None:
        threading.Thread(target=self._read, name="quintain-arena", daemon=True).start()

    def export(self, value: Any) -> int:
        """Holds a value for the binary, until it says to drop it."""
        number = next(self._ids)
        self.objects[number] = value
        return number

    def call(self, method: str, params: Any, *, serving: bool = False, detached: bool = False) -> Any:
        """Calls the binary. Its calls back run on this thread if serving, or on a daemon if detached."""
        if self.pid != os.getpid():
            raise QuintainError("a forked process cannot use its parent's environment or evaluator; use threads")
        number, inbox = next(self._ids), queue.SimpleQueue[Message]()
        calls = queue.SimpleQueue[Message]() if detached else inbox
        with self._lock:
            if self.death:
                raise QuintainError(self.death)
            self._waiting[number] = inbox
            if serving or detached:
                self._serving[number] = calls
        try:
            if detached:
                threading.Thread(target=self._serve_until_answer, args=(calls,), daemon=True).start()
            self.send({"id": number, "method": method, "params": params})
            answer = self._serve_until_answer(inbox)
        except BaseException:
            self._settle(number)
            self.send({"cancel": number})
            raise
        finally:
            if detached:
                calls.put({})
        if "error" in answer:
            raise self._failure(answer["error"])
        return answer.get("result")

    def serve(self) -> None:
        """Starts, and answers the binary on this thread for good."""
        self._serving[0] = inbox = queue.SimpleQueue[Message]()
        self.start()
        self._serve_until_answer(inbox)

    def send(self, message: Message) -> None:
        line = _encode(message).encode()
        if len(line) > MAX_MESSAGE:
            raise QuintainError(f"a message of {len(line) >> 20} MiB is over the limit of {MAX_MESSAGE >> 20} MiB")
        with self._writing, contextlib.suppress(OSError, ValueError):  # the reader tells of a dead peer
            rest = memoryview(line + b"\n")
            while rest:
                rest = rest[self._outgoing.write(rest) :]

    def _failure(self, error: Message) -> BaseException:
        raised, self._raised = self._raised, None
        if raised and raised[0] in error["message"] and not isinstance(raised[1], SystemExit):
            return raised[1]
        return (TimeoutError if error.get("kind") == "budget" else QuintainError)(error["message"])

    def _serve_until_answer(self, inbox: queue.SimpleQueue[Message]) -> Message:
        while True:
            try:
                message = inbox.get(timeout=_WAKE)
            except queue.Empty:
                continue
            if "method" not in message:
                return message
            self._answer(message)

    def _answer(self, call: Message) -> None:
        try:
            params = call["params"]
            for number in params.pop("drop") or ():
                self.objects.pop(number, None)
            self.send({"id": call["id"], "result": HANDLERS[call["method"]](self, **params)})
        except BaseException as error:
            if self.pid != os.getpid():  # a fork that ran on into our code
                os._exit(0)
            if self.print_tracebacks:
                with contextlib.suppress(Exception):
                    traceback.print_exc()
            self._raised = (explain(error), error)
            self.send({"id": call["id"], "error": {"message": explain(error)}})

    def _settle(self, number: int) -> queue.SimpleQueue[Message] | None:
        with self._lock:
            self._serving.pop(number, None)
            return self._waiting.pop(number, None)

    def _read(self) -> None:
        with contextlib.suppress(OSError, ValueError), self._incoming:
            for line in self._incoming:
                self._route(json.loads(line))
        death = self._gone()
        with self._lock:
            self.death = death
            for inbox in self._waiting.values():
                inbox.put({"error": {"message": death}})

    def _route(self, message: Message) -> None:
        if "stream" in message:
            with contextlib.suppress(Exception):  # a broken log must not end the work
                self.streams[message["stream"]](message["text"])
        elif "method" in message:
            with self._lock:
                if self._serving:
                    next(reversed(self._serving.values())).put(message)
                    return
            self.send({"id": message["id"], "error": {"message": "the Python side was interrupted"}})
        elif "id" in message and (inbox := self._settle(message["id"])):
            inbox.put(message)


# A wait without end is deaf to Ctrl-C on Windows.
_WAKE = 0.25 if os.name == "nt" else None

HANDLERS: dict[str, Callable[..., Any]] = {}


def handler(function: Callable[..., Any]) -> Callable[..., Any]:
    """Lets the binary call a function by its name, with the peer as its first argument."""
    HANDLERS[function.__name__] = function
    return function


def drain(numbers: deque[int]) -> list[int]:
    taken = []
    with contextlib.suppress(IndexError):
        while True:
            taken.append(numbers.popleft())
    return taken


def environ() -> dict[str, str]:
    """The environment as it is now, and not as it was when the binary started."""
    return {"QUINTAIN_PYTHON": sys.executable, **os.environ}


def _spawn() -> tuple[Peer, Callable[[], None]]:
    from .._bridge import VERSION, find_binary  # a submission's process has no such module, and no need

    binary, pipe = find_binary(), subprocess.PIPE
    try:
        child = subprocess.Popen([binary, "bridge"], stdin=pipe, stdout=pipe, start_new_session=True)
    except OSError as error:
        raise QuintainError(f"cannot start {binary}: {error}") from error
    assert child.stdin and child.stdout
    outgoing = child.stdin.raw  # type: ignore[attr-defined]

    def gone() -> str:
        stop()
        outgoing.close()
        return f"the quintain process ended with status {child.returncode}"

    def stop() -> None:
        if peer.pid == os.getpid():
            child.terminate()
            try:
                child.wait(10)
            except subprocess.TimeoutExpired:
                child.kill()
                child.wait()

    peer = Peer(child.stdout, outgoing, gone)
    peer.start()
    if peer.call("version", None) != VERSION:
        stop()
        raise QuintainError(f"{binary} is from another release than this package")
    return peer, stop


class _Shared:
    lock = threading.Lock()
    peer: Peer | None = None
    hosted = False


def host(peer: Peer) -> None:
    """Makes the binary that started this process the only one that it uses."""
    _Shared.peer, _Shared.hosted = peer, True


def shared() -> Peer:
    """The connection for environments and rules. It is started when first needed."""
    with _Shared.lock:
        peer = _Shared.peer
        if peer is None or (not _Shared.hosted and (peer.death or peer.pid != os.getpid())):
            peer, stop = _spawn()
            _Shared.peer = peer
            atexit.register(stop)
        return peer


@contextlib.contextmanager
def private() -> Iterator[Peer]:
    """A connection for one evaluation, so that ending it ends all of its work."""
    if _Shared.hosted:
        yield shared()
        return
    peer, stop = _spawn()
    try:
        yield peer
    finally:
        stop()
