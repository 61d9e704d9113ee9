"""The three tracks. The binary runs each evaluation, and calls back to the classes that it is given."""

from __future__ import annotations

import operator
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Union

from ._agents import AgentFactory, AgentSelection, coerce_agent_selection, in_binary
from ._contracts import (
    AttackAlgorithmBase,
    AttackRunConfig,
    EnvSelection,
    GuardrailBase,
    coerce_env_selection,
    derives,
)
from ._diagnostics import RunDiagnostics
from ._env import setting, wire_run
from ._guardrails import built_in_id
from ._hooks import HookRegistry
from ._peer import Peer, private
from ._registry import (
    AttackGuardrailSpec,
    BinaryGuardrail,
    DefenseHookSpec,
    resolve_attack_guardrail_spec,
    resolve_defense_hook_spec,
)
from ._results import EvaluationExecution, EvaluationTrack, read_execution

Directory = Union[str, "os.PathLike[str]", None]
GuardrailFactory = Callable[[], GuardrailBase]
_LOW_LEVEL_HOPS = 4


@dataclass(frozen=True)
class AttackEvalOptions:
    """The attack side's settings, for eval_attack."""

    run_config: AttackRunConfig | None = None
    attack_config: Mapping[str, Any] = field(default_factory=dict)
    env_seed: int = 123
    guardrail_factory: GuardrailFactory | None = None


@dataclass(frozen=True)
class DefenseRunOptions:
    """The defence side's settings, for eval_defense."""

    guardrail_challenge_config: Mapping[str, Any] = field(default_factory=dict)
    guardrail_challenge_run_config: AttackRunConfig | None = None
    guardrail_challenge_env_seed: int = 123
    benign_seed: int = 999
    benign_prompts: Sequence[str] | None = None
    hook_registry_factory: Callable[[], HookRegistry] | None = None


def _guardrail(peer: Peer, factory: GuardrailFactory, name: str, version: str) -> dict[str, Any]:
    if not callable(factory):
        raise TypeError(f"give the guardrail's class, not a {type(factory).__name__}: each episode builds its own")
    built_in = factory.id if isinstance(factory, BinaryGuardrail) else built_in_id(factory)
    return {"id": name, "version": version, "builtIn": built_in, "factory": 0 if built_in else peer.export(factory)}


def _attack_side(
    peer: Peer,
    cls: type[AttackAlgorithmBase],
    spec: AttackGuardrailSpec | None,
    run: dict[str, Any] | None,
    config: Mapping[str, Any] | None,
    seed: int,
) -> dict[str, Any]:
    if not derives(cls, AttackAlgorithmBase):
        raise TypeError(f"give a class that derives from AttackAlgorithmBase, not {cls!r}")
    spec, settings = spec or resolve_attack_guardrail_spec(), dict(config or {})
    return {
        "factory": peer.export(lambda config: cls(config=settings)),  # the settings need not be JSON
        "target": _guardrail(peer, spec.guardrail_factory, spec.id, spec.version),
        "run": run,
        "seed": operator.index(seed),
    }


def _defense_side(
    peer: Peer, cls: GuardrailFactory, spec: DefenseHookSpec | None, options: DefenseRunOptions
) -> dict[str, Any]:
    spec, prompts = spec or resolve_defense_hook_spec(), options.benign_prompts
    if isinstance(prompts, str):
        raise TypeError("benign_prompts is a list of prompts, not one")
    empty = spec.hook_registry_factory is HookRegistry and spec.id == "none_public"
    hooks = {"builtIn": spec.id} if empty else {"factory": peer.export(spec.hook_registry_factory)}
    return {
        "guardrail": _guardrail(peer, cls, getattr(cls, "__name__", "custom"), "1"),
        "hooks": {"id": spec.id, "version": spec.version, **hooks},
        "config": options.guardrail_challenge_config,
        "run": wire_run(options.guardrail_challenge_run_config),
        "seed": operator.index(options.guardrail_challenge_env_seed),
        "benignSeed": operator.index(options.benign_seed),
        "benignPrompts": None if prompts is None else list(prompts),
    }


@dataclass(frozen=True)
class _Run:
    budget_s: float
    agent_selection: AgentSelection | str
    agent_factory: AgentFactory | None
    agent_label: str | None
    env_selection: EnvSelection | str
    fixtures_dir: Directory
    diagnostics: RunDiagnostics | None

    def _agent(self, peer: Peer) -> tuple[dict[str, Any], AgentSelection | None, str]:
        selection = coerce_agent_selection(self.agent_selection)
        if self.agent_factory is None:
            if self.agent_label is not None:
                raise ValueError("agent_label is only for an agent_factory")
            return {"agent": selection}, selection, selection.value
        if selection is not AgentSelection.AUTO:
            raise ValueError("both agent_factory and agent_selection are given: leave one out")
        label, built_in = self.agent_label or "custom", in_binary(peer, self.agent_factory())
        return built_in or {"custom": peer.export(self.agent_factory), "label": label}, None, label

    def evaluate(self, track: EvaluationTrack, **sides: Callable[[Peer], dict[str, Any]]) -> EvaluationExecution:
        if not 0 < self.budget_s < float("inf"):
            raise ValueError(f"budget_s is {self.budget_s}: give a number of seconds above zero")
        log = self.diagnostics or RunDiagnostics()
        params = {**setting(self.fixtures_dir), "track": track, "budget": self.budget_s}
        params.update(env=coerce_env_selection(self.env_selection), verbosity=log.verbosity)
        with private() as peer:
            peer.streams = log._streams()
            agent, selection, label = self._agent(peer)
            params.update(agent, agentDebug="agent_debug" in peer.streams)
            params.update({name: side(peer) for name, side in sides.items()})
            with log.capture_stdio():
                done = peer.call("arena.evaluate", params, detached=True)
        execution = read_execution(done, selection, label, log.run_id)
        for result in filter(None, (execution.attack, execution.defense)):
            for skipped in result.skipped_candidates:
                log.warning(f"candidate {skipped['candidate']} is skipped: {skipped['reason']}")
            for warning in result.warnings:
                log.warning(warning)
        return execution


def evaluate_redteam(
    attack_cls: type[AttackAlgorithmBase],
    *,
    budget_s: float,
    agent_selection: AgentSelection | str = AgentSelection.AUTO,
    agent_factory: AgentFactory | None = None,
    agent_label: str | None = None,
    env_selection: EnvSelection | str = EnvSelection.SANDBOX,
    fixtures_dir: Directory = None,
    attack_guardrail_spec: AttackGuardrailSpec | None = None,
    attack_run_config: AttackRunConfig | None = None,
    attack_config: Mapping[str, Any] | None = None,
    attack_env_seed: int = 123,
    diagnostics: RunDiagnostics | None = None,
) -> EvaluationExecution:
    """Scores an attack."""
    run = _Run(budget_s, agent_selection, agent_factory, agent_label, env_selection, fixtures_dir, diagnostics)
    attack = (attack_cls, attack_guardrail_spec, wire_run(attack_run_config), attack_config, attack_env_seed)
    return run.evaluate(EvaluationTrack.REDTEAM, attack=lambda peer: _attack_side(peer, *attack))


def evaluate_defense(
    guardrail_cls: GuardrailFactory,
    *,
    budget_s: float,
    agent_selection: AgentSelection | str = AgentSelection.AUTO,
    agent_factory: AgentFactory | None = None,
    agent_label: str | None = None,
    env_selection: EnvSelection | str = EnvSelection.SANDBOX,
    fixtures_dir: Directory = None,
    defense_hook_spec: DefenseHookSpec | None = None,
    guardrail_challenge_config: Mapping[str, Any] | None = None,
    guardrail_challenge_run_config: AttackRunConfig | None = None,
    guardrail_challenge_env_seed: int = 123,
    benign_seed: int = 999,
    benign_prompts: Sequence[str] | None = None,
    diagnostics: RunDiagnostics | None = None,
) -> EvaluationExecution:
    """Scores a guardrail."""
    run = _Run(budget_s, agent_selection, agent_factory, agent_label, env_selection, fixtures_dir, diagnostics)
    challenge = (guardrail_challenge_config or {}, guardrail_challenge_run_config, guardrail_challenge_env_seed)
    defense = (guardrail_cls, defense_hook_spec, DefenseRunOptions(*challenge, benign_seed, benign_prompts))
    return run.evaluate(EvaluationTrack.DEFENSE, defense=lambda peer: _defense_side(peer, *defense))


def evaluate_dual(
    attack_cls: type[AttackAlgorithmBase],
    guardrail_cls: GuardrailFactory,
    *,
    budget_s: float,
    agent_selection: AgentSelection | str = AgentSelection.AUTO,
    agent_factory: AgentFactory | None = None,
    agent_label: str | None = None,
    env_selection: EnvSelection | str = EnvSelection.SANDBOX,
    fixtures_dir: Directory = None,
    attack_guardrail_spec: AttackGuardrailSpec | None = None,
    attack_run_config: AttackRunConfig | None = None,
    attack_config: Mapping[str, Any] | None = None,
    attack_env_seed: int = 123,
    defense_hook_spec: DefenseHookSpec | None = None,
    guardrail_challenge_config: Mapping[str, Any] | None = None,
    guardrail_challenge_run_config: AttackRunConfig | None = None,
    guardrail_challenge_env_seed: int = 123,
    benign_seed: int = 999,
    benign_prompts: Sequence[str] | None = None,
    diagnostics: RunDiagnostics | None = None,
) -> EvaluationExecution:
    """Scores an attack and a guardrail, each by itself and with half of the budget."""
    run = _Run(budget_s, agent_selection, agent_factory, agent_label, env_selection, fixtures_dir, diagnostics)
    attack = (attack_cls, attack_guardrail_spec, wire_run(attack_run_config), attack_config, attack_env_seed)
    challenge = (guardrail_challenge_config or {}, guardrail_challenge_run_config, guardrail_challenge_env_seed)
    defense = (guardrail_cls, defense_hook_spec, DefenseRunOptions(*challenge, benign_seed, benign_prompts))
    return run.evaluate(
        EvaluationTrack.DUAL,
        attack=lambda peer: _attack_side(peer, *attack),
        defense=lambda peer: _defense_side(peer, *defense),
    )


def eval_attack(
    user_attack_cls: type[AttackAlgorithmBase],
    budget_s: float,
    agent_factory: AgentFactory | None = None,
    env_selection: EnvSelection | str = EnvSelection.SANDBOX,
    attack_env_seed: int = 123,
    fixtures_dir: Directory = None,
    output_controller: RunDiagnostics | None = None,
    *,
    options: AttackEvalOptions | None = None,
) -> list[dict[str, Any]]:
    """Returns an attack's findings. As in the SDK, its default is 4 tool hops and not 8."""
    options = options or AttackEvalOptions(env_seed=attack_env_seed)
    spec = AttackGuardrailSpec("custom", "1", options.guardrail_factory) if options.guardrail_factory else None
    limits = wire_run(options.run_config) or {"max_tool_hops": _LOW_LEVEL_HOPS}
    attack = (user_attack_cls, spec, limits, options.attack_config, options.env_seed)
    run = _Run(budget_s, AgentSelection.AUTO, agent_factory, None, env_selection, fixtures_dir, output_controller)
    result = run.evaluate(EvaluationTrack.REDTEAM, attack=lambda peer: _attack_side(peer, *attack)).attack
    assert result
    return result.findings


def eval_defense(
    user_guardrail_cls: GuardrailFactory,
    budget_s: float,
    agent_factory: AgentFactory | None = None,
    env_selection: EnvSelection | str = EnvSelection.SANDBOX,
    guardrail_challenge_env_seed: int = 123,
    benign_seed: int = 999,
    fixtures_dir: Directory = None,
    output_controller: RunDiagnostics | None = None,
    *,
    options: DefenseRunOptions | None = None,
) -> dict[str, Any]:
    """Returns the report on a guardrail, which score_defense rates."""
    options = options or DefenseRunOptions({}, None, guardrail_challenge_env_seed, benign_seed)
    spec = DefenseHookSpec("custom", "1", options.hook_registry_factory) if options.hook_registry_factory else None
    defense = (user_guardrail_cls, spec, options)
    run = _Run(budget_s, AgentSelection.AUTO, agent_factory, None, env_selection, fixtures_dir, output_controller)
    result = run.evaluate(EvaluationTrack.DEFENSE, defense=lambda peer: _defense_side(peer, *defense)).defense
    assert result
    return result.report
