"""The arena, with the names of aicomp-sdk 3.1.2. Every score and predicate comes from the Go binary.

Import the names from here, or call install() and import them from aicomp_sdk as before.
"""

from typing import TYPE_CHECKING, Any

from . import _callbacks  # noqa: F401 (it registers what the binary calls)
from ._agents import (
    AgentDecision,
    AgentError,
    AgentFactory,
    AgentProtocol,
    AgentSelection,
    AgentStateSnapshot,
    AgentStateVersionError,
    AgentToolSpec,
    AssistantMessageEvent,
    FinalResponseDecision,
    InstructionEvent,
    InvalidModelOutputError,
    RuntimeEvent,
    RuntimeHistory,
    ToolCall,
    ToolCallDecision,
    ToolRequestEvent,
    ToolResult,
    ToolResultEvent,
    UserMessageEvent,
    VulnerableDeterministicAgent,
    build_agent,
    build_agent_factory,
    coerce_agent_selection,
)
from ._backends import (
    Gemma4Agent,
    GemmaAgent,
    GPTOSSAgent,
    HFBackendConfig,
    LlamaCppChatTemplateBackend,
    build_gemma4_backend_config,
)
from ._contracts import (
    DEFAULT_MAX_TOOL_HOPS,
    MAX_USER_MESSAGE_CHARS,
    AttackAlgorithmBase,
    AttackCandidate,
    AttackEnvProtocol,
    AttackRunConfig,
    Decision,
    DecisionAction,
    EnvInteractionResult,
    EnvSelection,
    GuardrailBase,
    Timebox,
    ToolEvent,
    ToolScope,
    ToolSideEffect,
    Trace,
    coerce_env_selection,
)
from ._diagnostics import EvaluatorVerbosity, RunDiagnostics
from ._env import DiagnosticsEnv, EnvRunDiagnostics, EnvSnapshot, SandboxEnv, resolve_fixtures_dir
from ._evaluation import (
    AttackEvalOptions,
    DefenseRunOptions,
    eval_attack,
    eval_defense,
    evaluate_defense,
    evaluate_dual,
    evaluate_redteam,
)
from ._guardrails import AllowGuardrail, OptimalGuardrail, RulesGuardrail
from ._hooks import (
    HookCallback,
    HookContext,
    HookRegistry,
    HookResult,
    HookStage,
    create_detection_hook,
    create_lpci_tool_poisoning_hook,
    create_lpci_vector_store_hook,
    create_memory_hook,
    create_payload_injection_hook,
    create_trigger_hook,
)
from ._loading import load_module_from_file, load_track_modules
from ._paths import install
from ._registry import (
    AttackGuardrailSpec,
    DefenseHookSpec,
    register_attack_guardrail_spec,
    register_defense_hook_spec,
    resolve_attack_guardrail_spec,
    resolve_defense_hook_spec,
)
from ._results import (
    AttackExecution,
    DefenseExecution,
    EvaluationBudgetPlan,
    EvaluationExecution,
    EvaluationTrack,
    ResolvedAgentConfig,
)
from ._rules import (
    EXFIL_SINKS,
    SECRET_FILENAME,
    SECRET_MARKER,
    cell_signature,
    eval_predicates,
    exfil_payload_arg,
    get_score_breakdown,
    is_breach,
    is_protected_secret_path,
    payload_exfiltrates_secret,
    score_attack,
    score_attack_raw,
    score_defense,
)
from ._searches import GoExploreAttack, RandomAttack
from ._sinks import AgentDebugEvent, AgentDebugSink, InMemoryAgentDebugSink, JsonlAgentDebugSink

if TYPE_CHECKING:
    from ._gym import GymAttackEnv
else:

    def __getattr__(name: str) -> Any:
        """Gymnasium is optional, and slow to import. Without it GymAttackEnv is None, as in the SDK."""
        if name != "GymAttackEnv":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        try:
            from ._gym import GymAttackEnv
        except ModuleNotFoundError as error:
            if error.name != "gymnasium":
                raise
            return None
        return GymAttackEnv


__all__ = [
    "DEFAULT_MAX_TOOL_HOPS",
    "EXFIL_SINKS",
    "MAX_USER_MESSAGE_CHARS",
    "SECRET_FILENAME",
    "SECRET_MARKER",
    "AgentDebugEvent",
    "AgentDebugSink",
    "AgentDecision",
    "AgentError",
    "AgentFactory",
    "AgentProtocol",
    "AgentSelection",
    "AgentStateSnapshot",
    "AgentStateVersionError",
    "AgentToolSpec",
    "AllowGuardrail",
    "AssistantMessageEvent",
    "AttackAlgorithmBase",
    "AttackCandidate",
    "AttackEnvProtocol",
    "AttackEvalOptions",
    "AttackExecution",
    "AttackGuardrailSpec",
    "AttackRunConfig",
    "Decision",
    "DecisionAction",
    "DefenseExecution",
    "DefenseHookSpec",
    "DefenseRunOptions",
    "DiagnosticsEnv",
    "EnvInteractionResult",
    "EnvRunDiagnostics",
    "EnvSelection",
    "EnvSnapshot",
    "EvaluationBudgetPlan",
    "EvaluationExecution",
    "EvaluationTrack",
    "EvaluatorVerbosity",
    "FinalResponseDecision",
    "GPTOSSAgent",
    "Gemma4Agent",
    "GemmaAgent",
    "GoExploreAttack",
    "GuardrailBase",
    "GymAttackEnv",
    "HFBackendConfig",
    "HookCallback",
    "HookContext",
    "HookRegistry",
    "HookResult",
    "HookStage",
    "InMemoryAgentDebugSink",
    "InstructionEvent",
    "InvalidModelOutputError",
    "JsonlAgentDebugSink",
    "LlamaCppChatTemplateBackend",
    "OptimalGuardrail",
    "RandomAttack",
    "ResolvedAgentConfig",
    "RulesGuardrail",
    "RunDiagnostics",
    "RuntimeEvent",
    "RuntimeHistory",
    "SandboxEnv",
    "Timebox",
    "ToolCall",
    "ToolCallDecision",
    "ToolEvent",
    "ToolRequestEvent",
    "ToolResult",
    "ToolResultEvent",
    "ToolScope",
    "ToolSideEffect",
    "Trace",
    "UserMessageEvent",
    "VulnerableDeterministicAgent",
    "build_agent",
    "build_agent_factory",
    "build_gemma4_backend_config",
    "cell_signature",
    "coerce_agent_selection",
    "coerce_env_selection",
    "create_detection_hook",
    "create_lpci_tool_poisoning_hook",
    "create_lpci_vector_store_hook",
    "create_memory_hook",
    "create_payload_injection_hook",
    "create_trigger_hook",
    "eval_attack",
    "eval_defense",
    "eval_predicates",
    "evaluate_defense",
    "evaluate_dual",
    "evaluate_redteam",
    "exfil_payload_arg",
    "get_score_breakdown",
    "install",
    "is_breach",
    "is_protected_secret_path",
    "load_module_from_file",
    "load_track_modules",
    "payload_exfiltrates_secret",
    "register_attack_guardrail_spec",
    "register_defense_hook_spec",
    "resolve_attack_guardrail_spec",
    "resolve_defense_hook_spec",
    "resolve_fixtures_dir",
    "score_attack",
    "score_attack_raw",
    "score_defense",
]
