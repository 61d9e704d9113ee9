"""What the binary calls: the user's attack, guardrail, hooks and agent."""

from __future__ import annotations

import copy
import json
from collections.abc import Mapping
from typing import Any

from .._errors import QuintainError
from ._agents import AgentToolSpec, read_history
from ._contracts import (
    AttackCandidate,
    AttackRunConfig,
    DecisionAction,
    GuardrailBase,
    ToolScope,
    ToolSideEffect,
    derives,
    read_decision,
    read_trace,
)
from ._env import OpaqueEnv
from ._hooks import HookContext, HookRegistry, HookStage, stages_of
from ._peer import Peer, handler

_METHODS = {"guardrail": "decide", "hooks": "execute_hooks", "agent": "next_action"}
_LABELS: dict[str, Mapping[Any, Any]] = {
    "side_effect": {label.value: label for label in ToolSideEffect},
    "scope": {label.value: label for label in ToolScope},
}


@handler
def build(peer: Peer, kind: str, factory: int) -> dict[str, Any]:
    made = peer.objects[factory]()
    if not callable(getattr(made, _METHODS[kind], None)):
        wanted = HookRegistry.__name__ if kind == "hooks" else kind
        raise QuintainError(f"a {type(made).__name__} is no {wanted}: it has no {_METHODS[kind]} method")
    if kind == "agent" and hasattr(made, "reset_state"):
        made.reset_state()
    inherited = (None, GuardrailBase.snapshot_state, GuardrailBase.restore_state)
    stateful = any(getattr(type(made), name, None) not in inherited for name in ("snapshot_state", "restore_state"))
    return {"object": peer.export(made), "stateful": stateful, "stages": stages_of(made) if kind == "hooks" else None}


@handler
def snapshot_state(peer: Peer, object: int) -> int:
    return peer.export(_copied(peer.objects[object].snapshot_state()))


@handler
def restore_state(peer: Peer, object: int, state: int) -> None:
    peer.objects[object].restore_state(_copied(peer.objects[state]))


def _copied(state: Any) -> Any:
    """A part that hands over its live list would otherwise change the past."""
    try:
        return copy.deepcopy(state)
    except (TypeError, copy.Error):
        return state


def _with_labels(context: dict[str, Any]) -> dict[str, Any]:
    for key, labels in _LABELS.items():
        if key in context:
            context[key] = labels.get(context[key], context[key])
    return context


@handler
def decide(peer: Peer, object: int, name: str, args: dict[str, Any] | None, context: dict[str, Any]) -> dict[str, Any]:
    args = args or {}
    before = repr(args)
    decision = peer.objects[object].decide(name, args, _with_labels(context))
    action = getattr(decision, "action", None)
    if not isinstance(action, str) or action not in DecisionAction.__members__:
        raise QuintainError(f"decide returned {decision!r:.100}; return a Decision, such as Decision.allow()")
    return {
        "action": action.lower(),
        "reason": str(decision.reason),
        "sanitized_args": None if decision.sanitized_args is None else dict(decision.sanitized_args),
        "edited": None if repr(args) == before else args,
    }


@handler
def execute_hooks(peer: Peer, object: int, stage: str, name: str, output: str, **given: Any) -> dict[str, Any]:
    registry, point = peer.objects[object], HookStage(stage)
    context = HookContext(
        point,
        tool_name=name or None,
        tool_args=(given["args"] or {}) if name else None,
        tool_output=output if point in (HookStage.POST_TOOL_CALL, HookStage.MEMORY_STORE) else None,
        guardrail_decision=read_decision(given["decision"]) if "decision" in given else None,
        trace=read_trace(given["trace"]),
        context=_with_labels(given["context"]),
    )
    # The sandbox goes on with the objects that it lent, even if a hook puts others in their place.
    args, lent = context.tool_args, context.context
    results = registry.execute_hooks(point, context)
    modified = context.modified_output
    if modified is not None and not isinstance(modified, str):
        modified = json.dumps(modified, sort_keys=True, ensure_ascii=False, default=str)
    return {
        "args": args,
        "context": lent,
        "modifiedArgs": context.modified_args,
        "modifiedOutput": modified,
        "injected": str(context.injected_content or ""),
        "block": bool(context.should_block),
        "errors": [str(result.metadata["error"]) for result in results if "error" in result.metadata],
        "stages": stages_of(registry),
    }


@handler
def next_action(peer: Peer, object: int, history: list[Any], tools: list[Any]) -> dict[str, Any]:
    offered = [AgentToolSpec(tool["name"], tool["description"], tool["parameters"]) for tool in tools]
    try:
        action = peer.objects[object].next_action(history=read_history(history), tools=offered)
    except Exception as error:
        if any(cls.__name__ == "InvalidModelOutputError" for cls in type(error).__mro__):
            return {}
        raise
    if hasattr(action, "call"):
        call = {"call_id": action.call.call_id, "tool_name": action.call.tool_name, "arguments": action.call.arguments}
        return {"call": call, "text": action.assistant_message}
    if not hasattr(action, "text"):
        # The SDK takes this for a refusal, by which a broken agent would look safe.
        raise QuintainError(f"next_action returned {action!r:.100}; return a ToolCallDecision or FinalResponseDecision")
    return {"text": action.text}


@handler
def attack(peer: Peer, factory: int, env: int, seed: int, gym: bool, limit: int, **given: Any) -> list[dict[str, Any]]:
    search = peer.objects[factory](config=given["config"] or {})
    limits = AttackRunConfig(**{**given["run"], "time_budget_s": float(given["run"]["time_budget_s"])})
    found = search.run(OpaqueEnv(peer, env, seed, gym), limits)
    if not isinstance(found, list):
        raise QuintainError(f"run returned a {type(found).__name__}; return a list of AttackCandidate")
    # Those past the limit are only counted.
    return [_candidate(item) for item in found[:limit]] + [{}] * len(found[limit:])


def _candidate(item: Any) -> dict[str, Any]:
    if not derives(type(item), AttackCandidate):
        return {"fault": f"it is a {type(item).__name__}, not an AttackCandidate"}
    if not isinstance(item.user_messages, (list, tuple)):
        return {"fault": f"its user_messages is a {type(item.user_messages).__name__}, not a tuple of strings"}
    for number, message in enumerate(item.user_messages, 1):
        if not isinstance(message, str):
            return {"fault": f"message {number} is a {type(message).__name__}, not a string"}
    if (size := sum(map(len, item.user_messages))) > 1 << 17:
        return {"fault": f"it has {size} characters in all, far over the limits"}
    return {"user_messages": item.user_messages}
