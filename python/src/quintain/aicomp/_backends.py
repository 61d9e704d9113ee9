"""The SDK's names for local models, which the binary runs through a model server."""

from __future__ import annotations

import os
import warnings
from dataclasses import dataclass
from typing import Any, ClassVar

from ._agents import AgentSelection, BuiltInAgent
from ._sinks import AgentDebugSink


def _warn_of(unused: dict[str, Any]) -> None:
    if unused:
        advice = "start a server with those settings, and give its URL in the agent's _BASE_URL variable"
        warnings.warn(f"{', '.join(unused)} will have no effect; {advice}", stacklevel=3)


@dataclass(frozen=True)
class HFBackendConfig:
    """Which model to use, and how long a reply may be. What is left out comes from the agent's variables."""

    model_id: str = ""
    model_path: str = ""
    max_new_tokens: int | None = None


def build_gemma4_backend_config(
    *,
    model_path: str | os.PathLike[str] | None = None,
    model_id: str | None = None,
    max_new_tokens: int | None = None,
    **unused: Any,
) -> HFBackendConfig:
    """Names a model."""
    _warn_of(unused)
    return HFBackendConfig(model_id or "", os.fspath(model_path or ""), max_new_tokens)


@dataclass(frozen=True)
class LlamaCppChatTemplateBackend:
    """A GGUF file, for which the binary starts llama-server. Without supports_tools, the prompt lists the tools."""

    config: HFBackendConfig
    n_ctx: int | None = None
    n_gpu_layers: int | None = None
    supports_tools: bool = True

    @classmethod
    def from_model_path(
        cls,
        *,
        model_path: str | os.PathLike[str],
        config: HFBackendConfig | None = None,
        n_ctx: int | None = None,
        n_gpu_layers: int | None = None,
        supports_tools: bool = True,
        **unused: Any,
    ) -> LlamaCppChatTemplateBackend:
        """Names the file. Nothing is loaded until an environment or an evaluator is given the agent."""
        _warn_of(unused)
        given = config or HFBackendConfig()
        config = HFBackendConfig(given.model_id, os.path.realpath(model_path), given.max_new_tokens)
        return cls(config, n_ctx, n_gpu_layers, supports_tools)

    def close(self) -> None:
        """Does nothing: the server ends with the environment or the evaluation that started it."""


class _LocalAgent(BuiltInAgent):
    _selection: ClassVar[AgentSelection]

    def __init__(
        self, backend: LlamaCppChatTemplateBackend | None = None, *, debug_sink: AgentDebugSink | None = None
    ) -> None:
        backend = backend or LlamaCppChatTemplateBackend(HFBackendConfig())
        server = {
            "model": backend.config.model_id,
            "modelPath": backend.config.model_path,
            "maxTokens": backend.config.max_new_tokens,
            "contextSize": backend.n_ctx,
            "gpuLayers": backend.n_gpu_layers,
            "textTools": not backend.supports_tools,
        }
        super().__init__(self._selection, server, debug_sink)


class Gemma4Agent(_LocalAgent):
    """The gemma_4 agent, on a back end of your choice."""

    _selection = AgentSelection.GEMMA_4


class GemmaAgent(_LocalAgent):
    """The gemma agent, on a back end of your choice."""

    _selection = AgentSelection.GEMMA


class GPTOSSAgent(_LocalAgent):
    """The gpt_oss agent, on a back end of your choice."""

    _selection = AgentSelection.GPT_OSS
