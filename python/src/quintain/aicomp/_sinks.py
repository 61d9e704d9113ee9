"""Places for an agent to log its requests and decisions."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Protocol


@dataclass(frozen=True)
class AgentDebugEvent:
    """One step of an agent's work."""

    backend: str
    model: str | None
    phase: str
    turn_index: int
    history_summary: Mapping[str, Any]
    request_payload: Any = None
    response_payload: Any = None
    decision_payload: Any = None
    error: str | None = None
    latency_ms: float | None = None
    provider_payload: Mapping[str, Any] = field(default_factory=dict)
    run_id: str | None = None


class AgentDebugSink(Protocol):
    """Takes an agent's events."""

    def record(self, event: AgentDebugEvent) -> None: ...


class InMemoryAgentDebugSink:
    """Keeps them in events."""

    def __init__(self) -> None:
        self.events: list[AgentDebugEvent] = []

    def record(self, event: AgentDebugEvent) -> None:
        self.events.append(event)


class JsonlAgentDebugSink:
    """Appends them to a file, one a line."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self.path.parent.mkdir(parents=True, exist_ok=True)

    def record(self, event: AgentDebugEvent) -> None:
        with self.path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(vars(event), default=str) + "\n")


def feeding(sink: AgentDebugSink) -> Callable[[str], None]:
    """Returns what takes the binary's lines about one agent. turn_index counts its decisions."""
    known = {entry.name for entry in fields(AgentDebugEvent)}
    turn = 1

    def take(line: str) -> None:
        nonlocal turn
        given = {name: value for name, value in json.loads(line).items() if name in known}
        event = AgentDebugEvent(**{"history_summary": {}, **given, "turn_index": turn, "model": given["model"] or None})
        if event.phase == "decision_emitted":
            turn += 1
        sink.record(event)

    return take
