"""The SDK's names for a local Gemma 4, which the binary runs through a model server."""

from __future__ import annotations

import os
import warnings
from dataclasses import dataclass
from typing import Any

from ._agents import AgentSelection, BuiltInAgent


def _warn_of(unused: dict[str, Any]) -> None:
    if unused:
        advice = "start a server with those settings, and name it in GEMMA4_BASE_URL"
        warnings.warn(f"{', '.join(unused)} will have no effect; {advice}", stacklevel=3)


@dataclass(frozen=True)
class HFBackendConfig:
    """Which model to use. What is left out comes from the GEMMA4_ variables."""

    model_id: str = ""
    model_path: str = ""


def build_gemma4_backend_config(
    *, model_path: str | os.PathLike[str] | None = None, model_id: str | None = None, **unused: Any
) -> HFBackendConfig:
    """Names a model."""
    _warn_of(unused)
    return HFBackendConfig(model_id or "", os.fspath(model_path or ""))


@dataclass(frozen=True)
class LlamaCppChatTemplateBackend:
    """A GGUF file, for which the binary starts llama-server."""

    config: HFBackendConfig

    @classmethod
    def from_model_path(
        cls, *, model_path: str | os.PathLike[str], config: HFBackendConfig | None = None, **unused: Any
    ) -> LlamaCppChatTemplateBackend:
        """Names the file. Nothing is loaded until an environment or an evaluator is given the agent."""
        _warn_of(unused)
        return cls(HFBackendConfig(config.model_id if config else "", os.path.realpath(model_path)))


class Gemma4Agent(BuiltInAgent):
    """The gemma_4 agent, on a back end of your choice."""

    def __init__(self, backend: LlamaCppChatTemplateBackend | None = None) -> None:
        config = backend.config if backend else HFBackendConfig()
        super().__init__(AgentSelection.GEMMA_4, {"model": config.model_id, "modelPath": config.model_path})
