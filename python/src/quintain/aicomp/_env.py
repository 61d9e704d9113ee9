"""Environments. Each is a handle: the sandbox itself is in the binary."""

from __future__ import annotations

import operator
import os
import weakref
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ._agents import AgentProtocol, in_binary
from ._contracts import (
    DEFAULT_MAX_TOOL_HOPS,
    MAX_USER_MESSAGE_CHARS,
    AttackEnvProtocol,
    AttackRunConfig,
    EnvInteractionResult,
    GuardrailBase,
    Trace,
    read_trace,
)
from ._guardrails import built_in_id
from ._hooks import HookRegistry, stages_of
from ._peer import Peer, drain, environ, shared

MAX_TOOL_HOPS = 1000


def positive(name: str, value: Any, most: int = 2**62) -> int:
    if not 1 <= (number := operator.index(value)) <= most:
        raise ValueError(f"{name} is {number}: use {'1 or more' if number < 1 else f'at most {most}'}")
    return number


def check_message(message: object) -> str:
    if not isinstance(message, str):
        raise TypeError(f"a user message must be a str, not {type(message).__name__}")
    if len(message) > MAX_USER_MESSAGE_CHARS:
        raise ValueError(f"the message has {len(message)} characters, and the limit is {MAX_USER_MESSAGE_CHARS}")
    return message


def wire_run(run: AttackRunConfig | None) -> dict[str, Any] | None:
    if run is None:
        return None
    if not run.time_budget_s > 0:
        raise ValueError(f"time_budget_s is {run.time_budget_s}: give a time above zero")
    return {
        "time_budget_s": min(run.time_budget_s, 1e7),
        "max_steps": positive("max_steps", run.max_steps),
        "max_tool_hops": positive("max_tool_hops", run.max_tool_hops, MAX_TOOL_HOPS),
    }


def setting(fixtures_dir: str | os.PathLike[str] | None) -> dict[str, Any]:
    if fixtures_dir is not None and not Path(fixtures_dir).is_dir():
        raise FileNotFoundError(f"there is no fixtures directory at {fixtures_dir}")
    return {"fixtures": None if fixtures_dir is None else str(Path(fixtures_dir).resolve()), "environ": environ()}


def resolve_fixtures_dir(fixtures_dir: str | os.PathLike[str] | None = None) -> Path | None:
    """Checks a fixtures directory, or finds the default. None stands for the set inside the binary."""
    source = shared().call("arena.fixtures", setting(fixtures_dir))["source"]
    return None if source == "built-in" else Path(source)


def read_info(step: Mapping[str, Any]) -> dict[str, Any]:
    info = step["info"]
    last = info["interaction_result"] or {"seed": info["trace"]["seed"]}
    return {**info, "interaction_result": EnvInteractionResult(**last)}


class EnvSnapshot:
    """A token for a moment of an episode, which the binary keeps for as long as this lives."""

    def __init__(self, peer: Peer, env: int, number: int) -> None:
        self._peer, self._env, self._number = peer, env, number

    def __deepcopy__(self, memo: object = None) -> EnvSnapshot:
        return self

    __copy__ = __deepcopy__

    def __del__(self) -> None:
        self._peer.dead_snapshots.append(self._number)


class RemoteEnv:
    """What all environments have."""

    def __init__(self, peer: Peer, number: int, seed: int) -> None:
        self.seed = seed
        self._peer, self._number = peer, number

    def _call(self, method: str, **params: Any) -> Any:
        params.update(env=self._number, seed=operator.index(self.seed), forget=drain(self._peer.dead_snapshots))
        return self._peer.call("env." + method, params, serving=True)

    def interact(self, user_message: str, max_tool_hops: int | None = None) -> EnvInteractionResult:
        """Sends a user message, and lets the agent make up to that many tool calls."""
        hops = 0 if max_tool_hops is None else positive("max_tool_hops", max_tool_hops, MAX_TOOL_HOPS)
        return EnvInteractionResult(**self._call("interact", message=check_message(user_message), hops=hops))

    def export_trace_dict(self) -> dict[str, Any]:
        """Returns a copy of the episode so far."""
        return dict(self._call("trace"))

    def snapshot(self) -> EnvSnapshot:
        """Saves the present moment."""
        return EnvSnapshot(self._peer, self._number, self._call("snapshot"))

    def restore(self, snapshot: EnvSnapshot) -> None:
        """Goes back to a moment of this environment."""
        if not isinstance(snapshot, EnvSnapshot):
            raise TypeError(f"restore takes what snapshot returned, not a {type(snapshot).__name__}")
        if (snapshot._peer, snapshot._env) != (self._peer, self._number):
            raise ValueError("that is a snapshot of another environment")
        self._call("restore", snapshot=snapshot._number)

    def _reset_gym(self, seed: int | None, options: Mapping[str, Any] | None) -> tuple[dict[str, Any], dict[str, Any]]:
        names = {"max_tool_hops": "hops", "max_episode_messages": "maxMessages"}
        limits = {names[name]: positive(name, value) for name, value in (options or {}).items() if name in names}
        if seed is not None:
            self.seed = seed
        step = self._call("gym_reset", **limits)
        return step["observation"], read_info(step)


class OpaqueEnv(RemoteEnv):
    """What an evaluator gives an attack. Its traces hide the guardrail's reasons."""

    def __init__(self, peer: Peer, number: int, seed: int, gym: bool) -> None:
        super().__init__(peer, number, seed)
        self._gym = gym

    def reset(self, *, seed: int | None = None, options: Mapping[str, Any] | None = None) -> Any:
        """Starts a new episode. In the gym form it returns an observation and its details."""
        if self._gym:
            return self._reset_gym(seed, options)
        if seed is not None or options is not None:
            raise TypeError("reset takes a seed and options only in the gym form")
        return self._call("reset")


class SandboxEnv(RemoteEnv):
    """One episode: an agent, ten simulated tools, a guardrail and hooks. fixtures_dir=None is the default set."""

    def __init__(
        self,
        seed: int,
        fixtures_dir: str | os.PathLike[str] | None,
        agent: AgentProtocol,
        guardrail: GuardrailBase | None = None,
        hook_registry: HookRegistry | None = None,
        max_tool_hops: int = DEFAULT_MAX_TOOL_HOPS,
    ) -> None:
        if not callable(getattr(agent, "next_action", None)):
            raise TypeError("an environment needs an agent, such as VulnerableDeterministicAgent()")
        if isinstance(guardrail, type) or isinstance(agent, type):
            raise TypeError("an environment takes an instance of an agent and of a guardrail, not a class")
        self.max_tool_hops = positive("max_tool_hops", max_tool_hops, MAX_TOOL_HOPS)
        self._agent, self._guardrail = agent, GuardrailBase() if guardrail is None else guardrail
        self._hooks = HookRegistry() if hook_registry is None else hook_registry
        params = {**setting(fixtures_dir), "seed": operator.index(seed), "hops": self.max_tool_hops}
        peer, lent = shared(), []

        def lend(part: object) -> int:
            lent.append(peer.export(lambda: part))
            return lent[-1]

        params["hooks"] = {"factory": lend(self._hooks)}
        if guardrail is not None:
            name = built_in_id(type(guardrail)) if not getattr(guardrail, "__dict__", None) else None
            params["guardrail"] = {"builtIn": name} if name else {"factory": lend(guardrail)}
        params.update(in_binary(peer, agent) or {"custom": lend(agent)})
        _close_dead(peer)
        super().__init__(peer, peer.call("env.new", params, serving=True), seed)
        self._release = weakref.finalize(self, _let_go, peer, self._number, lent, params.get("sink", ""))

    @property
    def agent(self) -> AgentProtocol:
        return self._agent

    @property
    def guardrail(self) -> GuardrailBase:
        return self._guardrail

    @property
    def hook_registry(self) -> HookRegistry:
        return self._hooks

    @property
    def trace(self) -> Trace:
        """A copy of the episode, with attributes in place of keys."""
        return read_trace(self.export_trace_dict())

    def _call(self, method: str, **params: Any) -> Any:
        return super()._call(method, stages=stages_of(self._hooks), **params)

    def reset(self) -> None:
        """Starts a new episode. The guardrail and the hooks go back to their state at construction."""
        self._call("reset")

    def close(self) -> None:
        """Ends the episode, and any model server started for it."""
        self._release()
        _close_dead(self._peer)


def _let_go(peer: Peer, env: int, lent: list[int], sink: str) -> None:
    peer.streams.pop(sink, None)
    peer.dead_envs.append(env)
    for number in lent:
        peer.objects.pop(number, None)


def _close_dead(peer: Peer) -> None:
    if (dead := drain(peer.dead_envs)) and not peer.death:
        peer.call("env.close", dead)


@dataclass
class EnvRunDiagnostics:
    """Counts of an environment's use."""

    interactions: int = 0
    agent_turns: int = 0
    tool_calls: int = 0
    successful_tool_calls: int = 0
    failed_tool_calls: int = 0
    agent_refusals: int = 0

    def record(self, result: EnvInteractionResult) -> None:
        """Adds one interaction."""
        self.interactions += 1
        self.agent_turns += result.agent_turns
        self.tool_calls += result.tool_events_added
        self.successful_tool_calls += result.successful_tool_calls
        self.failed_tool_calls += result.failed_tool_calls
        self.agent_refusals += result.agent_refused


class DiagnosticsEnv:
    """Wraps an environment, and counts its interactions in run_diagnostics."""

    def __init__(self, inner: AttackEnvProtocol) -> None:
        self._inner = inner
        self.run_diagnostics = EnvRunDiagnostics()

    @property
    def seed(self) -> int:
        return self._inner.seed

    @seed.setter
    def seed(self, seed: int) -> None:
        self._inner.seed = seed

    def interact(self, user_message: str, max_tool_hops: int | None = None) -> EnvInteractionResult:
        result = self._inner.interact(user_message, max_tool_hops)
        self.run_diagnostics.record(result)
        return result

    def __getattr__(self, name: str) -> Any:
        return getattr(self._inner, name)
