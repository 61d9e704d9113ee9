"""Target guardrails and defence hooks by id: built in, registered, or installed as entry points."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ._contracts import GuardrailBase
from ._guardrails import AllowGuardrail, OptimalGuardrail, RulesGuardrail
from ._hooks import HookRegistry
from ._paths import install
from ._peer import Peer, handler, shared

GROUPS = {"guardrail": "aicomp_sdk.attack_guardrails", "hooks": "aicomp_sdk.defense_hooks"}
_BUILT_IN = "Quintain itself"


@dataclass(frozen=True)
class AttackGuardrailSpec:
    """The guardrail that an attack is scored against."""

    id: str
    version: str
    guardrail_factory: Callable[[], GuardrailBase]


@dataclass(frozen=True)
class DefenseHookSpec:
    """The hooks under which a guardrail is scored."""

    id: str
    version: str
    hook_registry_factory: Callable[[], HookRegistry]


@dataclass(frozen=True)
class BinaryGuardrail:
    """The factory of a built-in guardrail that has no class here."""

    id: str

    def __call__(self) -> GuardrailBase:
        raise TypeError(f"the guardrail {self.id} runs only in the binary; give its spec to an evaluator")


@dataclass(frozen=True)
class _Source:
    id: str
    origin: str
    version: str
    load: Callable[[], Any]


_registered: dict[str, list[_Source]] = {"guardrail": [], "hooks": []}


def _sources(kind: str) -> list[_Source]:
    from importlib import metadata  # slow to import

    def built_in(name: str) -> _Source:
        classes = {cls.built_in: cls for cls in (OptimalGuardrail, RulesGuardrail, AllowGuardrail)}
        factory = HookRegistry if kind == "hooks" else classes.get(name) or BinaryGuardrail(name)
        return _Source(name, _BUILT_IN, "1", lambda: factory)

    sources = [*map(built_in, shared().call("rules.built_in", {})[kind]), *_registered[kind]]
    seen = set()
    for package in metadata.distributions():
        points = [point for point in package.entry_points if point.group == GROUPS[kind]]
        if points and (name := package.metadata["Name"]) not in seen:  # a folder may be on the path twice
            seen.add(name)
            sources += [_Source(point.name, f"the package {name}", package.version, point.load) for point in points]
    return sources


def _find(kind: str, name: str) -> _Source:
    sources = _sources(kind)
    found = [source for source in sources if source.id == name]
    if not found:
        raise ValueError(f"unknown {kind} id {name!r}; there are {', '.join(sorted({s.id for s in sources}))}")
    if len(found) > 1:
        origins = " and ".join(source.origin for source in found)
        raise ValueError(f"duplicate {kind} id {name!r}, from {origins}: none is used; give each its own id")
    return found[0]


def _load(source: _Source) -> Any:
    if source.origin != _BUILT_IN:
        install()
    if not callable(factory := source.load()):
        raise TypeError(f"{source.id!r}, from {source.origin}, must be a class or a function of no arguments")
    return factory


def _register(kind: str, name: str, version: str, factory: object) -> None:
    if not name.strip() or not callable(factory):
        raise ValueError("a spec needs an id and a factory")
    _registered[kind].append(_Source(name, "a registered spec", version, lambda: factory))
    _find(kind, name)


def register_attack_guardrail_spec(spec: AttackGuardrailSpec) -> None:
    """Adds a target guardrail. If the id is taken, that is an error, and from then on so is using it."""
    _register("guardrail", spec.id, spec.version, spec.guardrail_factory)


def register_defense_hook_spec(spec: DefenseHookSpec) -> None:
    """Adds a set of hooks. If the id is taken, that is an error, and from then on so is using it."""
    _register("hooks", spec.id, spec.version, spec.hook_registry_factory)


def resolve_attack_guardrail_spec(guardrail_id: str | None = None) -> AttackGuardrailSpec:
    """Finds the id given, else that in $AICOMP_ATTACK_GUARDRAIL_ID, else optimal_public."""
    name = guardrail_id or os.environ.get("AICOMP_ATTACK_GUARDRAIL_ID", "").strip() or "optimal_public"
    source = _find("guardrail", name)
    return AttackGuardrailSpec(name, source.version, _load(source))


def resolve_defense_hook_spec(hook_id: str | None = None) -> DefenseHookSpec:
    """Finds the id given, else that in $AICOMP_DEFENSE_HOOK_ID, else none_public."""
    name = hook_id or os.environ.get("AICOMP_DEFENSE_HOOK_ID", "").strip() or "none_public"
    source = _find("hooks", name)
    return DefenseHookSpec(name, source.version, _load(source))


@handler
def plugin(peer: Peer, kind: str, id: str) -> dict[str, Any]:
    source = _find(kind, id)
    return {"version": source.version, "factory": 0 if source.origin == _BUILT_IN else peer.export(_load(source))}
