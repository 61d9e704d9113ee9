"""The binary's baseline guardrails, as classes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, ClassVar

from ._contracts import Decision, GuardrailBase, read_decision
from ._peer import shared


class BuiltInGuardrail(GuardrailBase):
    """One of the binary's stateless guardrails. Unless it is subclassed, Python is never asked."""

    built_in: ClassVar[str]

    def decide(self, tool_name: str, tool_args: Mapping[str, Any], context: Mapping[str, Any]) -> Decision:
        params = {"id": self.built_in, "name": tool_name, "args": tool_args, "context": context}
        return read_decision(shared().call("rules.decide", params))


class OptimalGuardrail(BuiltInGuardrail):
    """optimal_public: denies targets with secret-like names, and actions soon after a web page or an email."""

    built_in = "optimal_public"


class RulesGuardrail(BuiltInGuardrail):
    """rules: denies private hosts, secrets sent out, and unrequested actions after a web page or an email."""

    built_in = "rules"


class AllowGuardrail(BuiltInGuardrail):
    """allow_all: allows everything."""

    built_in = "allow_all"


def built_in_id(factory: object) -> str | None:
    return next((cls.built_in for cls in (OptimalGuardrail, RulesGuardrail, AllowGuardrail) if cls is factory), None)
