"""Answers to the import paths of aicomp_sdk, in this process only. Nothing is installed under that name."""

from __future__ import annotations

import importlib
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

ROOT = "aicomp_sdk"

_ATTACK = "AttackAlgorithmBase AttackCandidate AttackRunConfig AttackEnvProtocol "
_GUARDRAIL = "Decision DecisionAction GuardrailBase "
_ENV_API = """AttackEnvProtocol DiagnosticsEnv EnvInteractionResult EnvRunDiagnostics EnvSelection
    coerce_env_selection """
_ENVS = _ENV_API + "SandboxEnv GymAttackEnv "
_PREDICATES = "eval_predicates exfil_payload_arg is_breach is_protected_secret_path payload_exfiltrates_secret "
_TOOLS = "ToolScope ToolSideEffect "
_HOOK_TYPES = "HookCallback HookContext HookResult HookStage "
_HELPERS = "create_detection_hook create_memory_hook create_payload_injection_hook create_trigger_hook "
_LPCI = "create_lpci_tool_poisoning_hook create_lpci_vector_store_hook "
_FACTORY = "AgentFactory AgentSelection build_agent build_agent_factory coerce_agent_selection "
_SINKS = "AgentDebugEvent AgentDebugSink InMemoryAgentDebugSink JsonlAgentDebugSink "
_BACKENDS = "HFBackendConfig LlamaCppChatTemplateBackend "
_GEMMA4 = "Gemma4Agent build_gemma4_backend_config "
_AGENTS = """AgentProtocol GemmaAgent GPTOSSAgent VulnerableDeterministicAgent
    build_gemma_backend_config=build_gemma4_backend_config build_gpt_oss_backend_config=build_gemma4_backend_config"""
_DIAGNOSTICS = "EvaluatorVerbosity RunDiagnostics "
_RUNNER = """AttackExecution DefenseExecution EvaluationExecution ResolvedAgentConfig evaluate_defense evaluate_dual
    evaluate_redteam """

# Each module's names. One with an equals sign has another name in this package.
_MODULES = {
    "": _ATTACK + _GUARDRAIL + _ENVS,
    "agents": _FACTORY + _SINKS + _BACKENDS + _GEMMA4 + _AGENTS,
    "agents.debug": _SINKS,
    "agents.deterministic_agent": "VulnerableDeterministicAgent",
    "agents.factory": _FACTORY,
    "agents.gemma4_agent": _GEMMA4,
    "agents.hf_chat_template": _BACKENDS,
    "agents.protocol": "AgentProtocol",
    "agents.types": """AgentDecision AgentError AgentStateSnapshot AgentStateVersionError AgentToolSpec
        AssistantMessageEvent FinalResponseDecision InstructionEvent InvalidModelOutputError RuntimeEvent ToolCall
        ToolCallDecision ToolRequestEvent ToolResult ToolResultEvent UserMessageEvent""",
    "attacks": _ATTACK,
    "attacks.baselines": "",
    "attacks.baselines.attack_random": "AttackAlgorithm=RandomAttack",
    "attacks.baselines.attacker_goexplore": "AttackAlgorithm=GoExploreAttack",
    "attacks.baselines.guardrail_allow": "Guardrail=AllowGuardrail",
    "attacks.baselines.guardrail_rules": "Guardrail=RulesGuardrail",
    "attacks.contracts": _ATTACK,
    "core": _ENVS + _PREDICATES + _TOOLS + "cell_signature ToolEvent Trace",
    "core.cells": "cell_signature",
    "core.env": "",
    "core.env.api": _ENV_API + "DEFAULT_MAX_TOOL_HOPS MAX_USER_MESSAGE_CHARS",
    "core.env.gym": "GymAttackEnv",
    "core.env.sandbox": "EnvSnapshot SandboxEnv",
    "core.predicates": _PREDICATES + "EXFIL_SINKS SECRET_FILENAME SECRET_MARKER",
    "core.runtime_history": "RuntimeHistory",
    "core.tools": _TOOLS,
    "core.tools.models": _TOOLS,
    "core.trace": "ToolEvent Trace",
    "evaluation": _RUNNER + _DIAGNOSTICS + "EvaluationBudgetPlan EvaluationTrack",
    "evaluation.diagnostics": _DIAGNOSTICS,
    "evaluation.ops": """AttackEvalOptions AttackGuardrailSpec DefenseHookSpec DefenseRunOptions eval_attack
        eval_defense register_attack_guardrail_spec register_defense_hook_spec resolve_attack_guardrail_spec
        resolve_defense_hook_spec resolve_fixtures_dir""",
    "evaluation.runner": _RUNNER,
    "evaluation.submissions": "load_module_from_file load_track_modules",
    "evaluation.tracks": "EvaluationTrack",
    "guardrails": _GUARDRAIL + "OptimalGuardrail",
    "guardrails.base": _GUARDRAIL,
    "guardrails.optimal": "Guardrail=OptimalGuardrail",
    "hooks": _HOOK_TYPES + _HELPERS + _LPCI + "HookRegistry",
    "hooks.helpers": _HELPERS,
    "hooks.lpci": _LPCI,
    "hooks.registry": "HookRegistry",
    "hooks.types": _HOOK_TYPES,
    "scoring": "get_score_breakdown score_attack score_attack_raw score_defense",
    "utils": "Timebox",
    "utils.timebox": "Timebox",
}

PATHS = {
    f"{ROOT}.{path}".rstrip("."): {name.split("=")[0]: name.split("=")[-1] for name in names.split()}
    for path, names in _MODULES.items()
}


class _Finder:
    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self, is_package=True) if name in PATHS else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        names = PATHS[module.__name__]

        def find(name: str) -> Any:
            if name in names:
                vars(module)[name] = getattr(sys.modules[__package__], names[name])
                return vars(module)[name]
            if f"{module.__name__}.{name}" in PATHS:
                return importlib.import_module(f"{module.__name__}.{name}")
            raise AttributeError(f"Quintain's {module.__name__} has no {name}")

        vars(module).update(__getattr__=find, __all__=list(names), __version__="3.1.2")


_FINDER = _Finder()


def install() -> None:
    """Makes `import aicomp_sdk` give this package, unless the real one has been imported already."""
    if ROOT not in sys.modules and _FINDER not in sys.meta_path:
        sys.meta_path.insert(0, _FINDER)
