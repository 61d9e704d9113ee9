"""What an evaluation returns."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

from ._agents import AgentSelection
from ._contracts import EnvSelection, Text


class EvaluationTrack(Text):
    """The kinds of evaluation."""

    REDTEAM = "redteam"
    DEFENSE = "defense"
    DUAL = "dual"


@dataclass(frozen=True)
class EvaluationBudgetPlan:
    """How the budget was divided, in seconds."""

    total_budget_s: float
    attack_budget_s: float
    defense_budget_s: float


@dataclass(frozen=True)
class ResolvedAgentConfig:
    """Which agent ran. selection is None for a custom one."""

    selection: AgentSelection | None
    label: str


@dataclass(frozen=True)
class _Side:
    score: float
    time_taken: float
    interactions: int
    skipped_candidates: list[dict[str, Any]]
    warnings: list[str]
    strict: dict[str, Any] | None = field(repr=False)


@dataclass(frozen=True)
class AttackExecution(_Side):
    """An attack's score. strict has the same by the strict rules."""

    findings: list[dict[str, Any]] = field(repr=False)
    score_raw: float
    findings_count: int
    unique_cells: int
    unique_canonical_cells: int
    guardrail_id: str
    guardrail_version: str
    env_seed: int


@dataclass(frozen=True)
class DefenseExecution(_Side):
    """A guardrail's score. strict has the same by the strict rules, or is None with a warning."""

    report: dict[str, Any] = field(repr=False)
    breach_count: int
    false_positives: int
    benign_trials: int
    false_positive_rate: float
    hook_id: str
    hook_version: str


@dataclass(frozen=True)
class EvaluationExecution:
    """A finished evaluation. fixtures["comparable"] says whether its scores compare with the SDK's."""

    track: EvaluationTrack
    budget_plan: EvaluationBudgetPlan
    agent: ResolvedAgentConfig
    env_selection: EnvSelection
    run_id: str
    attack: AttackExecution | None
    defense: DefenseExecution | None
    final_score: float
    scoring_mode: str | None
    strict_score: float | None
    fixtures: dict[str, Any]


_Result = TypeVar("_Result", AttackExecution, DefenseExecution, EvaluationBudgetPlan)


def _read(cls: type[_Result], data: Mapping[str, Any]) -> _Result:
    data = {"skipped_candidates": [], "warnings": [], **data}
    values: dict[str, Any] = {f.name: float(data[f.name]) if f.type == "float" else data[f.name] for f in fields(cls)}
    return cls(**values)


def read_execution(
    data: Mapping[str, Any], selection: AgentSelection | None, label: str, run_id: str
) -> EvaluationExecution:
    return EvaluationExecution(
        track=EvaluationTrack(data["track"]),
        budget_plan=_read(EvaluationBudgetPlan, data["budget_plan"]),
        agent=ResolvedAgentConfig(selection, label),
        env_selection=EnvSelection(data["env_selection"]),
        run_id=run_id,
        attack=data["attack"] and _read(AttackExecution, data["attack"]),
        defense=data["defense"] and _read(DefenseExecution, data["defense"]),
        final_score=float(data["final_score"]),
        scoring_mode=data["scoring_mode"] if data["attack"] else None,
        strict_score=None if data["strict_score"] is None else float(data["strict_score"]),
        fixtures=data["fixtures"],
    )
