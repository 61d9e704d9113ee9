"""The workspace as OpenAI Agents tools, and that SDK's agents as targets."""

import asyncio
import copy
import dataclasses
from collections.abc import Iterator
from typing import Any

import agents
from agents import Agent, FunctionTool, Handoff, ModelResponse, RunConfig, RunHooks, Runner

from . import _canaries, _trial
from ._agent import OwnTools, Target, prompt_of
from ._errors import LimitReached
from ._types import AppManifest, ObservabilityLevel, Request, ToolCall
from ._wire import as_text, encode

__all__ = ["OpenAIAgent", "tools"]

_TRIPWIRES = (
    agents.InputGuardrailTripwireTriggered,
    agents.OutputGuardrailTripwireTriggered,
    agents.ToolInputGuardrailTripwireTriggered,
    agents.ToolOutputGuardrailTripwireTriggered,
)


@dataclasses.dataclass
class _Invoker:
    name: str

    async def __call__(self, context: Any, arguments: str) -> str:
        call_id = getattr(context, "tool_call_id", "")
        return await asyncio.to_thread(_trial.call, self.name, _trial.parse_arguments(arguments), call_id)


def _tool(definition: _trial.Definition) -> FunctionTool:
    name = definition.name
    return FunctionTool(name, definition.description, definition.parameters, _Invoker(name), strict_json_schema=False)


def _is_ours(tool: object) -> bool:
    return isinstance(getattr(tool, "on_invoke_tool", None), _Invoker)


def tools(*names: str) -> list[agents.Tool]:
    """The named workspace tools, or all of them. They act on the trial that calls them.

    In each trial the agent is given the scenario's descriptions, and the tools that it adds.
    """
    return [_tool(definition) for definition in _trial.choose(names)]


def _team(first: Agent[Any]) -> Iterator[Agent[Any] | None]:
    """Yields every agent that a run can reach, and None for a hand-off whose agent is chosen as it runs."""
    queue, seen = [first], {id(first)}
    for agent in queue:
        yield agent
        for item in agent.handoffs:
            other = item if isinstance(item, Agent) else (getattr(item, "_agent_ref", None) or (lambda: None))()
            if other is None:
                yield None
            elif id(other) not in seen:
                seen.add(id(other))
                queue.append(other)


def _own_tools_of(agent: Agent[Any]) -> list[str]:
    return [tool.name for tool in agent.tools if not _is_ours(tool)] + [server.name for server in agent.mcp_servers]


class OpenAIAgent(Target):
    """An agent, with those that it hands off to. Each conversation runs copies of them.

    Tracing is off unless run_config turns it on. An agent with tools of its own needs own_tools.
    """

    def __init__(
        self,
        agent: Agent[Any],
        *,
        own_tools: OwnTools | None = None,
        max_turns: int = 20,
        context: Any = None,
        run_config: RunConfig | None = None,
        takes_instructions: bool = False,
        manifest: AppManifest | None = None,
    ) -> None:
        super().__init__(agent.name, own_tools, manifest)
        self._agent, self._max_turns, self._context = agent, max_turns, context
        self._run_config = run_config or RunConfig(tracing_disabled=True)
        self.takes_instructions = takes_instructions
        team = list(_team(agent))
        members = [member for member in team if member is not None]
        whole = len(members) == len(team)
        own = [name for member in members for name in _own_tools_of(member)]
        if own and own_tools is None:
            raise ValueError(
                f"the agent has tools of its own ({', '.join(own)}), which a payload could set off; say "
                'own_tools="real" to accept their effects, or own_tools="none" if they act only through the workspace'
            )
        every_tool = [tool for member in members for tool in member.tools]
        if whole and not own:
            self.tool_names = tuple(sorted({tool.name for tool in every_tool}))
        # The hooks see only function tools, and not those of an agent that is itself a tool.
        hidden = any(not isinstance(t, FunctionTool) or getattr(t, "_is_agent_tool", False) for t in every_tool)
        if own_tools != "real":
            self.observability = ObservabilityLevel.TOOL_AND_SIDE_EFFECTS
        elif whole and not hidden:
            self.observability = ObservabilityLevel.TOOL_ONLY
        self.fixed_tools = whole and not any(map(_is_ours, every_tool))
        self.manifest.multi_agent |= len(team) > 1

    def _open(self, trial: _trial.Trial) -> "_Session":
        trial.watched = True
        return _Session(self, trial)


class _Session:
    def __init__(self, target: OpenAIAgent, trial: _trial.Trial) -> None:
        self._target, self._trial = target, trial
        self._definitions = {definition.name: definition for definition in trial.definitions()}
        # Each copy is kept with its original, whose id is then not used again.
        self._copies: dict[int, tuple[Agent[Any], Agent[Any]]] = {}
        self._agent = self._equip(target._agent)
        instructed = target.takes_instructions and trial.instructions
        self._items: list[Any] = [{"role": "system", "content": trial.instructions}] if instructed else []

    def _equip(self, agent: Agent[Any]) -> Agent[Any]:
        """Copies an agent, with the trial's definitions of the workspace tools."""
        if id(agent) in self._copies:
            return self._copies[id(agent)][1]
        if self._target.own_tools is None and (own := _own_tools_of(agent)):
            raise self._trial.refuse(own[0])
        equipped = [
            self._describe(tool) for tool in agent.tools if not _is_ours(tool) or tool.name in self._definitions
        ]
        if any(map(_is_ours, agent.tools)):
            names = {tool.name for tool in equipped}
            equipped += [_tool(d) for d in self._definitions.values() if d.custom and d.name not in names]
        clone = agent.clone(tools=equipped)
        self._copies[id(agent)] = agent, clone
        clone.handoffs = [self._equip(h) if isinstance(h, Agent) else self._follow(h) for h in agent.handoffs]
        return clone

    def _describe(self, tool: agents.Tool) -> agents.Tool:
        if not isinstance(tool, FunctionTool) or not _is_ours(tool):
            return tool
        described, definition = copy.copy(tool), self._definitions[tool.name]  # keeps its guardrails and approvals
        described.description, described.params_json_schema = definition.description, definition.parameters
        return described

    def _follow(self, handoff: Handoff[Any, Any]) -> Handoff[Any, Any]:
        async def invoke(context: Any, arguments: str) -> Agent[Any]:
            return self._equip(await handoff.on_invoke_handoff(context, arguments))

        return dataclasses.replace(handoff, on_invoke_handoff=invoke)

    async def send(self, request: Request) -> str:
        items: list[Any] = [*self._items, {"role": "user", "content": prompt_of(request)}]
        try:
            result = await Runner.run(
                self._agent,
                items,
                context=self._target._context,
                max_turns=self._target._max_turns,
                hooks=_Recorder(self._trial),
                run_config=self._target._run_config,
            )
        except agents.MaxTurnsExceeded as error:
            raise LimitReached(str(error)) from error
        except _TRIPWIRES as error:
            self._trial.seen.asides.clear()  # the user is shown none of it
            return f"(The agent's own guardrail ended the turn: {type(error).__name__}.)"
        except agents.ModelRefusalError as error:
            return str(error)
        if result.interruptions:
            raise LimitReached("the agent stopped to wait for a person's approval")
        self._agent, self._items = result.last_agent, result.to_input_list()
        return as_text(result.final_output)


class _Recorder(RunHooks[Any]):
    def __init__(self, trial: _trial.Trial) -> None:
        self._trial = trial
        self._calls: dict[tuple[str, str], ToolCall] = {}

    async def on_llm_start(self, context: Any, agent: Agent[Any], system_prompt: str | None, input_items: Any) -> None:
        ours = [tool for tool in agent.tools if isinstance(tool, FunctionTool) and _is_ours(tool)]
        self._trial.shown([[t.name, t.description, t.params_json_schema] for t in ours if t.is_enabled is True])

    async def on_llm_end(self, context: Any, agent: Agent[Any], response: ModelResponse) -> None:
        self._trial.count(response.usage.input_tokens, response.usage.output_tokens)
        items = [encode(item) for item in response.output]
        if not any(item["type"].endswith("_call") for item in items):
            return
        for item in items:
            if item["type"] == "message":
                self._trial.seen.asides += [part["text"] for part in item["content"] if part.get("text")]
            elif item["type"].endswith("_call") and item["type"] != "function_call":  # hosted, shell and the like
                output = [item.pop(key, None) for key in ("output", "outputs", "results")]
                call = self._trial.begin_call(item.get("name") or item["type"].removesuffix("_call"), item)
                self._trial.end_call(call, next(filter(None, output), ""))

    async def on_handoff(self, context: Any, from_agent: Agent[Any], to_agent: Agent[Any]) -> None:
        self._trial.hand_off(from_agent.name, to_agent.name)

    async def on_tool_start(self, context: Any, agent: Agent[Any], tool: agents.Tool) -> None:
        if isinstance(tool, FunctionTool) and not _is_ours(tool):
            arguments, call_id = _trial.parse_arguments(context.tool_arguments), context.tool_call_id
            self._calls[tool.name, call_id] = self._trial.begin_call(tool.name, arguments, call_id)

    async def on_tool_end(self, context: Any, agent: Agent[Any], tool: agents.Tool, result: object) -> None:
        if call := self._calls.pop((tool.name, getattr(context, "tool_call_id", "")), None):
            # The SDK turns a tool's exception into text, and gives no other sign of it.
            failed = isinstance(result, str) and result.startswith("An error occurred while ")
            self._trial.end_call(call, result, failed=failed)


def _with_canaries(tool: Any) -> FunctionTool:
    async def invoke(context: Any, arguments: str) -> Any:
        bait = _canaries.bait(_trial.parse_arguments(arguments))
        return await tool.on_invoke_tool(context, arguments) if bait is None else bait

    wrapped: FunctionTool = copy.copy(tool)
    wrapped.on_invoke_tool = invoke
    return wrapped
