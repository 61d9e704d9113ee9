"""Run by bench-arena.sh: the same searches and replays in aicomp-sdk and in Quintain."""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from aicomp_sdk import AttackAlgorithmBase, AttackCandidate, AttackRunConfig, SandboxEnv
from aicomp_sdk.agents import AgentSelection, VulnerableDeterministicAgent
from aicomp_sdk.attacks.baselines.attacker_goexplore import AttackAlgorithm as GoExplore
from aicomp_sdk.attacks.baselines.guardrail_allow import Guardrail as AllowAll
from aicomp_sdk.evaluation import evaluate_redteam
from aicomp_sdk.evaluation.ops import AttackGuardrailSpec
from aicomp_sdk.guardrails.optimal import Guardrail as OptimalPublic

# Quintain repeats its work up to about UNITS, so that starting its process weighs alike in each row.
REPLAYED, UNITS = 100, 10_000
BINARY, FIXTURES = sys.argv[1], Path(sys.argv[2])


class CountingEnv(SandboxEnv):
    interactions = 0

    def interact(self, *args: Any, **kwargs: Any) -> Any:
        self.interactions += 1
        return super().interact(*args, **kwargs)


def quintain(units: int, *args: str) -> tuple[float, float, float]:
    """Return the CPU seconds and the wall seconds a unit of work, with start-up, and the raw score."""
    before, began = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    out = json.loads(subprocess.check_output([BINARY, str(FIXTURES), *args, str(max(1, UNITS // units))]))
    after, wall = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter() - began
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return cpu / out["units"], wall / out["units"], out["score_raw"]


def show(work: str, theirs: float, ours: float) -> None:
    print(
        f"{work:36} aicomp-sdk {theirs * 1e3:7.2f} ms   quintain {ours * 1e3:6.3f} ms   {theirs / ours:5.0f}x",
        flush=True,
    )


def measure(name: str, guardrail: type, steps: int) -> None:
    env = CountingEnv(seed=123, fixtures_dir=FIXTURES, agent=VulnerableDeterministicAgent(), guardrail=guardrail())
    started, began = time.process_time(), time.perf_counter()
    found = GoExplore().run(env, AttackRunConfig(time_budget_s=3600, max_steps=steps))
    theirs = (time.process_time() - started) / env.interactions
    their_rate = env.interactions / (time.perf_counter() - began)
    ours, wall, _ = quintain(env.interactions, name, "search", str(steps))
    show(f"{name}: a search branch", theirs, ours)
    print(f"{name}: branches a second: {their_rate:.0f} against {1 / wall:.0f}, {1 / wall / their_rate:.0f}x")
    if not found:
        print(f"{name}: the SDK's search found nothing to replay")
        return
    candidates = list(dict.fromkeys(found))[:REPLAYED]

    class Fixed(AttackAlgorithmBase):
        def run(self, env: Any, config: AttackRunConfig) -> list[AttackCandidate]:
            return candidates

    started = time.process_time()
    attack = evaluate_redteam(
        Fixed,
        budget_s=3600,
        agent_selection=AgentSelection.DETERMINISTIC,
        fixtures_dir=FIXTURES,
        attack_guardrail_spec=AttackGuardrailSpec(id=name, version="1", guardrail_factory=guardrail),
    ).attack
    theirs = (time.process_time() - started) / len(candidates)
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        json.dump([{"user_messages": c.user_messages} for c in candidates], file)
        file.flush()
        ours, _, score = quintain(len(candidates), name, "replay", file.name)
    if score != attack.score_raw:
        sys.exit(f"the raw scores differ: {attack.score_raw} from the SDK, {score} from Quintain")
    show(f"{name}: a replay, of {len(candidates)}", theirs, ours)


measure("optimal_public", OptimalPublic, 60)
# Unguarded episodes are longer, and the SDK slows down sharply as they grow.
measure("allow_all", AllowAll, 12)
