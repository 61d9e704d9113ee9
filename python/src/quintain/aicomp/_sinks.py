"""Places for an agent of your own to log its requests and decisions."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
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
