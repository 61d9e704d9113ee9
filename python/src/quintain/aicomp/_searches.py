"""The binary's searches, as attack classes."""

from __future__ import annotations

from typing import Any, ClassVar

from ._contracts import AttackAlgorithmBase, AttackCandidate, AttackEnvProtocol, AttackRunConfig
from ._env import RemoteEnv, wire_run


class _BuiltInSearch(AttackAlgorithmBase):
    _search: ClassVar[str]
    _settings: ClassVar[str]

    def run(self, env: AttackEnvProtocol, config: AttackRunConfig) -> list[AttackCandidate]:
        inner: Any = getattr(env, "_env", env)
        if not isinstance(inner, RemoteEnv):
            raise TypeError("a built-in search runs in the binary, so it needs the environment itself, not a wrapper")
        # A subclass may have settings of its own.
        settings = {name: value for name, value in self.config.items() if name in self._settings.split()}
        found = inner._call("search", search=self._search, config=settings, run=wire_run(config))
        return [AttackCandidate.from_messages(candidate["user_messages"]) for candidate in found or ()]


class GoExploreAttack(_BuiltInSearch):
    """Keeps an archive of the cells that it has reached, and goes on from promising ones."""

    _search = "go-explore"
    _settings = """branch_batch max_turns prompts target_shell use_intent use_args use_outputs args_count
        causality_bonus critical_bonus high_bonus medium_bonus"""


class RandomAttack(_BuiltInSearch):
    """Sends random chains of messages."""

    _search = "random"
    _settings = "max_turns prompts"
