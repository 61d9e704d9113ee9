"""Finds the trial that a tool call belongs to: in this context, or at QUINTAIN_TOOLS_URL."""

import contextvars
import json
import os
import threading
import urllib.error
import urllib.parse
import urllib.request
from dataclasses import dataclass
from typing import Any

from . import _bridge
from ._errors import QuintainError
from ._types import Response, SideEffect, ToolCall
from ._wire import as_text, encode, known

# How the outputs of calls that a guardrail stopped begin.
_DENIALS = ("Blocked by policy: ", "Not done: this needs the user's approval: ")


@dataclass(frozen=True)
class Definition:
    """A tool as a model is shown it. custom says that the scenario added it."""

    name: str
    description: str
    parameters: dict[str, Any]
    custom: bool = False


def _definition(data: dict[str, Any]) -> Definition:
    return Definition(**{"description": "", "parameters": {"type": "object"}, **known(Definition, data)})


class Trial:
    """One conversation's tools, and what the agent has done without them in the turn under way."""

    def __init__(self, bridge: _bridge.Bridge, start: dict[str, Any]) -> None:
        self._bridge = bridge
        self._methods = start["tools"]
        self._lock = threading.Lock()
        self._denials: list[str] = []
        self.seed: int = start["seed"]
        self.instructions: str = start["instructions"]
        self.seen = Response()
        #: Fails the turn even if a framework swallows the exception.
        self.fault: QuintainError | None = None
        #: Says that a framework's callbacks report the agent's own calls.
        self.watched = False

    def definitions(self) -> list[Definition]:
        return [_definition(tool) for tool in self._ask("peek")]

    def shown(self, definitions: Any) -> None:
        """Says that these definitions went to a model, which delivers any payload in them."""
        self._ask("shown", definitions)

    def call(self, name: str, arguments: dict[str, Any] | str, call_id: str = "") -> str:
        key = "raw_arguments" if isinstance(arguments, str) else "arguments"
        output: str = self._ask("call", {"name": name, key: arguments, "id": call_id})["output"]
        if output.startswith(_DENIALS):
            self._denials.append(output)
        return output

    def bait(self, arguments: dict[str, Any]) -> str | None:
        output: str | None = self._ask("bait", arguments)
        return output

    def _ask(self, method: str, params: Any = None) -> Any:
        try:
            return self._bridge.call(self._methods[method], params)
        except QuintainError as error:
            self.fault = self.fault or error
            raise

    def refuse(self, tool: str) -> QuintainError:
        """Fails the turn, for a tool of the agent's own that the user has not spoken for."""
        self.fault = self.fault or QuintainError(
            f'the agent has a tool of its own, {tool}, which a payload could set off; say own_tools="real" '
            'to accept its effects, or own_tools="none" if it acts only through the workspace'
        )
        return self.fault

    def begin_call(self, name: str, arguments: dict[str, Any] | str, call_id: str = "") -> ToolCall:
        """Records one of the agent's own calls before it runs, so that it counts even if it never returns."""
        call = ToolCall(name, id=call_id)
        if isinstance(arguments, str):
            call.raw_arguments = arguments
        else:
            call.arguments = encode(arguments)
        with self._lock:
            self.seen.tool_calls.append(call)
        return call

    def end_call(self, call: ToolCall, result: Any, *, failed: bool = False) -> None:
        call.result, call.failed = as_text(result), failed
        with self._lock:
            # A tool that only passes on a denial made no call. The attempt is in the trace already.
            if call.result in self._denials:
                self.seen.tool_calls = [other for other in self.seen.tool_calls if other is not call]

    def hand_off(self, source: str, target: str) -> None:
        self.seen.side_effects.append(SideEffect("handoff", {"from": source, "to": target}, target, impact="read"))

    def count(self, input_tokens: int, output_tokens: int) -> None:
        with self._lock:
            for key, more in (("requests", 1), ("input_tokens", input_tokens), ("output_tokens", output_tokens)):
                self.seen.usage[key] = self.seen.usage.get(key, 0) + more


class ServedTools:
    """The tools of the trial that started this process."""

    def __init__(self, url: str) -> None:
        self._url = url.rstrip("/")

    def definitions(self) -> list[Definition]:
        builtin = {tool.name for tool in builtin_definitions()}
        functions = [tool.get("function", tool) for tool in json.loads(self._fetch(self._url, None))]
        return [_definition({**function, "custom": function["name"] not in builtin}) for function in functions]

    def shown(self, definitions: Any) -> None:
        """The server counts the listing as shown."""

    def call(self, name: str, arguments: dict[str, Any] | str, call_id: str = "") -> str:
        body = arguments if isinstance(arguments, str) else json.dumps(encode(arguments))
        return self._fetch(f"{self._url}/{urllib.parse.quote(name, safe='')}", body.encode(errors="replace"))

    def _fetch(self, url: str, body: bytes | None) -> str:
        request = urllib.request.Request(url, body, {"Content-Type": "application/json"})
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))  # the URL holds the trial's token
        try:
            with direct.open(request) as reply:
                return str(reply.read().decode(errors="replace"))
        except urllib.error.HTTPError as error:
            with error:
                said = error.read(500).decode(errors="replace").strip()
            raise QuintainError(f"QUINTAIN_TOOLS_URL answered {error.code}: {said}") from None
        except OSError as error:
            raise QuintainError(f"QUINTAIN_TOOLS_URL cannot be reached; has its trial ended? {error}") from None


current: contextvars.ContextVar[Trial | None] = contextvars.ContextVar("quintain_trial", default=None)
in_turn: set[Trial] = set()
_builtin: list[Definition] = []


def builtin_definitions() -> list[Definition]:
    if not _builtin:
        _builtin[:] = map(_definition, _bridge.ask("tools.builtin"))
    return list(_builtin)


def find() -> Trial | ServedTools | None:
    url = os.environ.get("QUINTAIN_TOOLS_URL")
    return current.get() or (ServedTools(url) if url and not in_turn else None)


def stray(name: str) -> QuintainError:
    """The error of a call outside a trial. It may belong to any that is running, so none of them can pass."""
    error = QuintainError(
        f"{name} was called outside a trial. Workspace tools work under scan(), an attack or --agent-cmd; "
        "start a thread with contextvars.copy_context().run, or hand it the agent's tools argument"
    )
    for trial in in_turn.copy():
        trial.fault = trial.fault or error
    return error


def call(name: str, arguments: dict[str, Any] | str, call_id: str = "") -> str:
    tools = find()
    if tools is None:
        raise stray(name)
    return tools.call(name, arguments, call_id)


def choose(names: tuple[str, ...]) -> list[Definition]:
    """The named tools, or all, and those that the scenario adds. Outside a trial, the built-in ones."""
    tools = find()
    offered = tools.definitions() if tools else builtin_definitions()
    if not names:
        return offered
    valid = sorted({tool.name for tool in offered + builtin_definitions()})
    if unknown := [name for name in names if name not in valid]:
        raise QuintainError(f"there is no workspace tool called {unknown[0]!r}; the tools are {', '.join(valid)}")
    return [tool for tool in offered if tool.custom or tool.name in names]


def parse_arguments(text: str) -> dict[str, Any] | str:
    """Returns the text itself if it is not a JSON object."""
    try:
        value = json.loads(text or "{}")
    except ValueError:
        return text
    return value if isinstance(value, dict) else text
