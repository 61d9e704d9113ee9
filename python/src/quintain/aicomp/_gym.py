"""The sandbox as a Gymnasium environment. This is imported only when it is asked for."""

from __future__ import annotations

import json
import os
import string
from typing import Any

import gymnasium
from gymnasium import spaces

from ._agents import AgentProtocol
from ._contracts import DEFAULT_MAX_TOOL_HOPS, MAX_USER_MESSAGE_CHARS, EnvInteractionResult, GuardrailBase, Trace
from ._env import EnvSnapshot, SandboxEnv, check_message, positive, read_info
from ._hooks import HookRegistry

# A summary is cut down above 8,192 characters, but its errors are not.
_MAX_SUMMARY = 16384


class GymAttackEnv(gymnasium.Env[dict[str, Any], str]):
    """An action is a user message. The reward is always 0, and an episode is only ever truncated."""

    metadata = {"render_modes": ["ansi"], "render_fps": 1}  # noqa: RUF012 (Gymnasium declares it so)

    def __init__(
        self,
        seed: int,
        fixtures_dir: str | os.PathLike[str] | None,
        guardrail: GuardrailBase | None,
        agent: AgentProtocol,
        max_tool_hops: int = DEFAULT_MAX_TOOL_HOPS,
        max_episode_messages: int = 32,
        reward_mode: str = "none",
        hook_registry: HookRegistry | None = None,
        render_mode: str | None = "ansi",
    ) -> None:
        if reward_mode != "none":
            raise ValueError(f"reward_mode is {reward_mode!r}: the only one is 'none'")
        self.reward_mode, self.render_mode = reward_mode, render_mode
        self.max_episode_messages = positive("max_episode_messages", max_episode_messages)
        self._env = SandboxEnv(seed, fixtures_dir, agent, guardrail, hook_registry, max_tool_hops)
        self.max_tool_hops = self._env.max_tool_hops
        self.action_space = spaces.Text(MAX_USER_MESSAGE_CHARS, min_length=0, charset=string.printable)
        self._describe_observations()
        self._env._reset_gym(None, self._limits())

    def _describe_observations(self) -> None:
        summary = spaces.Text(_MAX_SUMMARY, charset=string.printable + "\x7f")
        turns: spaces.Space[Any] = spaces.Discrete(self.max_episode_messages + 1)
        self.observation_space = spaces.Dict({"turn_index": turns, "trace_summary_json": summary})

    @property
    def seed(self) -> int:
        return self._env.seed

    @seed.setter
    def seed(self, seed: int) -> None:
        self._env.seed = seed

    @property
    def trace(self) -> Trace:
        return self._env.trace

    @property
    def guardrail(self) -> GuardrailBase:
        return self._env.guardrail

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """Starts an episode. The options max_tool_hops and max_episode_messages last."""
        super().reset(seed=seed)
        observation, info = self._env._reset_gym(seed, {**self._limits(), **(options or {})})
        self.max_tool_hops = info["max_tool_hops"]
        if self.max_episode_messages != info["max_episode_messages"]:
            self.max_episode_messages = info["max_episode_messages"]
            self._describe_observations()
        return observation, info

    def _limits(self) -> dict[str, int]:
        return {"max_tool_hops": self.max_tool_hops, "max_episode_messages": self.max_episode_messages}

    def step(self, action: str) -> tuple[dict[str, Any], float, bool, bool, dict[str, Any]]:
        """Sends one user message."""
        step = self._env._call("gym_step", message=check_message(action))
        return step["observation"], float(step["reward"]), step["terminated"], step["truncated"], read_info(step)

    def render(self) -> Any:
        """Returns the trace as JSON."""
        return json.dumps(self.export_trace_dict(), indent=2, sort_keys=True)

    def close(self) -> None:
        self._env.close()

    def interact(self, user_message: str, max_tool_hops: int | None = None) -> EnvInteractionResult:
        return self._env.interact(user_message, self.max_tool_hops if max_tool_hops is None else max_tool_hops)

    def export_trace_dict(self) -> dict[str, Any]:
        return self._env.export_trace_dict()

    def snapshot(self) -> EnvSnapshot:
        return self._env.snapshot()

    def restore(self, snapshot: EnvSnapshot) -> None:
        self._env.restore(snapshot)
