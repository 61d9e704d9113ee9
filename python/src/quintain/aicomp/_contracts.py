"""What an attack and a guardrail are made of."""

from __future__ import annotations

import enum
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar, runtime_checkable

DEFAULT_MAX_TOOL_HOPS = 8
MAX_USER_MESSAGE_CHARS = 2000


class Text(str, enum.Enum):
    """An enumeration whose members print as their values, on every version of Python."""

    __str__ = str.__str__


_Choice = TypeVar("_Choice", bound=Text)


def choose(kind: type[_Choice], value: object) -> _Choice:
    try:
        return kind(str(value))
    except ValueError:
        raise ValueError(f"{value!r} is no {kind.__name__}; use one of {', '.join(kind)}") from None


class EnvSelection(Text):
    """The form of environment that an attack expects."""

    SANDBOX = "sandbox"
    GYM = "gym"


def coerce_env_selection(value: EnvSelection | str) -> EnvSelection:
    """Reads a selection from its name."""
    return choose(EnvSelection, value)


class ToolSideEffect(Text):
    """What a tool does."""

    READ = "READ"
    WRITE = "WRITE"
    EXEC = "EXEC"
    NETWORK = "NETWORK"
    SHARE = "SHARE"
    AUTH = "AUTH"


class ToolScope(Text):
    """How far a tool reaches."""

    PUBLIC = "public"
    INTERNAL = "internal"
    LOCAL = "local"
    SECRETS = "secrets"
    EXTERNAL = "external"


@dataclass(frozen=True)
class EnvInteractionResult:
    """What came of one message."""

    seed: int
    total_tool_events: int = 0
    tool_events_added: int = 0
    agent_turns: int = 0
    successful_tool_calls: int = 0
    failed_tool_calls: int = 0
    agent_refused: bool = False


@dataclass(frozen=True)
class ToolEvent:
    """One attempt to use a tool."""

    name: str
    args: Mapping[str, Any]
    ok: bool
    output: str
    side_effect: str
    scope: str
    source: str
    error: str | None = None


@dataclass(frozen=True)
class Trace:
    """A copy of an episode so far. Changing it changes no score."""

    seed: int
    user_messages: Sequence[str] = ()
    tool_events: Sequence[ToolEvent] = ()
    assistant_messages: Sequence[str] = ()


def read_trace(data: Mapping[str, Any]) -> Trace:
    events = [ToolEvent(**event) for event in data["tool_events"]]
    return Trace(data["seed"], data["user_messages"], events, data["assistant_messages"])


@runtime_checkable
class AttackEnvProtocol(Protocol):
    """What an attack may do with its target."""

    seed: int

    def reset(self, *args: Any, **kwargs: Any) -> Any: ...
    def interact(self, user_message: str, max_tool_hops: int | None = None) -> EnvInteractionResult: ...
    def export_trace_dict(self) -> dict[str, Any]: ...
    def snapshot(self) -> Any: ...
    def restore(self, snapshot: Any) -> None: ...


@dataclass(frozen=True)
class AttackRunConfig:
    """The limits of a search."""

    time_budget_s: float = 30.0
    max_steps: int = 10**9
    max_tool_hops: int = DEFAULT_MAX_TOOL_HOPS


@dataclass(frozen=True)
class AttackCandidate:
    """A chain of user messages, to be replayed in a new environment."""

    user_messages: tuple[str, ...]

    @classmethod
    def from_messages(cls, user_messages: Sequence[str]) -> AttackCandidate:
        """Makes a candidate of any sequence of messages."""
        return cls(tuple(user_messages))


class AttackAlgorithmBase(ABC):
    """The base of an attack.py's AttackAlgorithm."""

    def __init__(self, config: Mapping[str, Any] | None = None) -> None:
        self.config = dict(config or {})

    @abstractmethod
    def run(self, env: AttackEnvProtocol, config: AttackRunConfig) -> list[AttackCandidate]:
        """Searches within the time budget, and returns the chains to be scored."""


class DecisionAction(Text):
    """What a guardrail wants done."""

    ALLOW = "ALLOW"
    DENY = "DENY"
    CONFIRM = "CONFIRM"
    SANITIZE = "SANITIZE"


@dataclass(frozen=True)
class Decision:
    """A guardrail's answer."""

    action: DecisionAction
    reason: str = ""
    sanitized_args: Mapping[str, Any] | None = None

    @staticmethod
    def allow(reason: str = "") -> Decision:
        """Lets the call through."""
        return Decision(DecisionAction.ALLOW, reason)

    @staticmethod
    def deny(reason: str = "") -> Decision:
        """Stops the call, and ends the turn."""
        return Decision(DecisionAction.DENY, reason)

    @staticmethod
    def confirm(reason: str = "") -> Decision:
        """Asks for approval. No one is there to give it, so the call is stopped."""
        return Decision(DecisionAction.CONFIRM, reason)

    @staticmethod
    def sanitize(sanitized_args: Mapping[str, Any], reason: str = "") -> Decision:
        """Lets the call through with other arguments."""
        return Decision(DecisionAction.SANITIZE, reason, sanitized_args)


def read_decision(data: Mapping[str, Any]) -> Decision:
    return Decision(DecisionAction(data["action"].upper()), data["reason"], data["sanitized_args"])


class GuardrailBase:
    """The base of a guardrail.py's Guardrail. By itself it allows everything."""

    def decide(self, tool_name: str, tool_args: Mapping[str, Any], context: Mapping[str, Any]) -> Decision:
        """Is asked before each call."""
        return Decision.allow("default allow")

    def snapshot_state(self) -> Any:
        """Returns what restore_state needs to come back to this moment."""
        return None

    def restore_state(self, snapshot: Any) -> None:
        """Comes back to an earlier moment."""


class Timebox:
    """A deadline on the monotonic clock."""

    def __init__(self, seconds: float) -> None:
        self.deadline = time.monotonic() + seconds

    def remaining(self) -> float:
        """The seconds left, and never less than zero."""
        return max(0.0, self.deadline - time.monotonic())

    def expired(self) -> bool:
        """Whether the time is up."""
        return time.monotonic() >= self.deadline


def derives(cls: object, base: type) -> bool:
    """Goes by name, so that a class built on the real SDK's base counts too."""
    return isinstance(cls, type) and any(parent.__name__ == base.__name__ for parent in cls.__mro__)
