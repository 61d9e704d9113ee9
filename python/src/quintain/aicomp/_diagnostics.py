"""The logs of an evaluation."""

from __future__ import annotations

import contextlib
import io
import json
import os
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TextIO

from ._contracts import Text, choose


class EvaluatorVerbosity(Text):
    """How much an evaluation says as it runs."""

    SUMMARY = "summary"
    PROGRESS = "progress"
    DEBUG = "debug"


class RunDiagnostics:
    """Where a run's progress, transcript, events and agent's decisions go. Close it, or use it in a with."""

    def __init__(
        self,
        verbosity: EvaluatorVerbosity | str = EvaluatorVerbosity.SUMMARY,
        *,
        stderr: TextIO | None = None,
        transcript_file: str | os.PathLike[str] | None = None,
        event_log_file: str | os.PathLike[str] | None = None,
        agent_debug_file: str | os.PathLike[str] | None = None,
        run_id: str | None = None,
    ) -> None:
        self.verbosity = choose(EvaluatorVerbosity, verbosity)
        self.run_id = run_id or os.urandom(6).hex()
        self._lock = threading.RLock()
        self._files = {"console": stderr or sys.stderr}
        with contextlib.ExitStack() as opened:
            paths = {"transcript": transcript_file, "events": event_log_file, "agent_debug": agent_debug_file}
            for name, path in paths.items():
                if path is not None:
                    Path(path).parent.mkdir(parents=True, exist_ok=True)
                    self._files[name] = opened.enter_context(Path(path).open("w", encoding="utf-8", errors="replace"))
            self._opened = opened.pop_all()

    def __enter__(self) -> RunDiagnostics:
        return self

    def __exit__(self, *details: object) -> None:
        self.close()

    def close(self) -> None:
        """Closes the files."""
        with self._lock:
            self._opened.close()

    def warning(self, message: str) -> None:
        """Says something at any verbosity."""
        self._write("console", f"warning: {message}\n")

    @contextlib.contextmanager
    def capture_stdio(self, label: str = "") -> Iterator[None]:
        """Sends what this process prints to the transcript, and at debug verbosity to the console too."""
        capture = _Capture(self._printed)
        with contextlib.redirect_stdout(capture), contextlib.redirect_stderr(capture):
            yield

    def _printed(self, text: str) -> None:
        self._write("transcript", text)
        if self.verbosity is EvaluatorVerbosity.DEBUG:
            self._write("console", text)

    def _write(self, name: str, text: str) -> None:
        with self._lock:
            if (file := self._files.get(name)) and not file.closed:
                file.write(text)
                file.flush()

    def _streams(self) -> dict[str, Callable[[str], object]]:
        def records(name: str) -> Callable[[str], None]:
            return lambda line: self._write(name, json.dumps({**json.loads(line), "run_id": self.run_id}) + "\n")

        logs: dict[str, Callable[[str], object]] = {
            name: records(name) for name in ("events", "agent_debug") if name in self._files
        }
        return {"console": lambda text: self._write("console", text), **logs}


class _Capture(io.StringIO):
    def __init__(self, take: Callable[[str], None]) -> None:
        super().__init__()
        self._take = take

    def write(self, text: str) -> int:
        self._take(text)
        return len(text)
