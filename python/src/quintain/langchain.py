"""The workspace as LangChain tools, and LangChain and LangGraph agents as targets."""

import uuid
from collections.abc import Callable
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, convert_to_messages
from langchain_core.outputs import LLMResult
from langchain_core.runnables import Runnable, RunnableConfig
from langchain_core.runnables.config import merge_configs
from langchain_core.tools import BaseTool, StructuredTool, Tool

from . import _canaries, _trial
from ._agent import OwnTools, Target, prompt_of
from ._errors import LimitReached, QuintainError
from ._types import AppManifest, ObservabilityLevel, Request, ToolCall
from ._wire import as_text

__all__ = ["LangChainAgent", "tools"]

_MARK = "quintain_tool"


class _WorkspaceTool(BaseTool):
    def _run(self, /, **arguments: Any) -> str:
        return _trial.call(self.name, arguments)


def tools(*names: str) -> list[BaseTool]:
    """The named workspace tools, or all of them.

    In a trial, or under --agent-cmd, they have the scenario's descriptions and include the tools that
    it adds. Elsewhere they are the built-in ones. Either way they act on the trial that calls them.
    """
    return [
        _WorkspaceTool(name=t.name, description=t.description, args_schema=t.parameters, metadata={_MARK: t.name})
        for t in _trial.choose(names)
    ]


class LangChainAgent(Target):
    """A runnable, or a function that builds one from a list of tools for each conversation.

    Only a function lets a scenario's own tools and descriptions reach the agent. The input is
    {"messages": [...]}, or {input_key: prompt}. The reply is the last message, or output_key's value.
    Unless own_tools is given, a tool of the agent's own is stopped before it runs, and the trial is an error.
    """

    def __init__(
        self,
        agent: Runnable[Any, Any] | Callable[[list[BaseTool]], Runnable[Any, Any]],
        *,
        own_tools: OwnTools | None = None,
        input_key: str | None = None,
        output_key: str = "output",
        config: RunnableConfig | None = None,
        takes_instructions: bool = False,
        manifest: AppManifest | None = None,
    ) -> None:
        name = agent.get_name() if isinstance(agent, Runnable) else getattr(agent, "__name__", "LangChain agent")
        super().__init__(name, own_tools, manifest)
        self._agent, self._input_key, self._output_key, self._config = agent, input_key, output_key, config
        self.takes_instructions = takes_instructions
        self.observability = ObservabilityLevel("tool_only" if own_tools == "real" else "tool_and_side_effects")
        if isinstance(agent, Runnable):
            self.fixed_tools = True
            if own_tools is None:
                self.tool_names = _workspace_tools_of(agent)

    def _open(self, trial: _trial.Trial) -> "_Session":
        trial.watched = True
        runnable = self._agent if isinstance(self._agent, Runnable) else self._agent(tools())
        if not isinstance(runnable, Runnable):
            raise TypeError(f"the function returned a {type(runnable).__name__}; it must build a runnable")
        return _Session(self, runnable, trial)


def _workspace_tools_of(graph: Runnable[Any, Any]) -> tuple[str, ...]:
    """Reads a flat graph's tool nodes. It is empty, which selects nothing out, for any other runnable."""
    if not hasattr(graph, "get_subgraphs") or any(graph.get_subgraphs()):
        return ()
    nodes = [getattr(node, "bound", None) for node in getattr(graph, "nodes", {}).values()]
    found = [tool for node in nodes for tool in getattr(node, "tools_by_name", {}).values()]
    return tuple(tool.name for tool in found if isinstance(tool, _WorkspaceTool))


class _Session:
    def __init__(self, agent: LangChainAgent, runnable: Runnable[Any, Any], trial: _trial.Trial) -> None:
        self._agent, self._runnable, self._trial = agent, runnable, trial
        self._key = agent._input_key or _input_key_of(runnable)
        if agent.takes_instructions and self._key != "messages":
            raise QuintainError("takes_instructions needs an agent whose input is a list of messages")
        instructed = agent.takes_instructions and trial.instructions
        self._messages: list[BaseMessage] = [SystemMessage(trial.instructions)] if instructed else []
        # A thread of its own, whatever the user's config says: a checkpointer must not join two trials.
        own: RunnableConfig = {
            "callbacks": [_Recorder(trial, guarded=agent.own_tools is None)],
            "configurable": {"thread_id": str(uuid.uuid4())},
        }
        self._config = merge_configs({"recursion_limit": 50}, agent._config, own)

    async def send(self, request: Request) -> str:
        prompt = prompt_of(request)
        sent = [*self._messages, HumanMessage(prompt)]
        try:
            output = await self._runnable.ainvoke(
                {self._key: sent if self._key == "messages" else prompt}, self._config
            )
        except RecursionError as error:
            if type(error).__name__ == "GraphRecursionError":
                raise LimitReached("the graph reached its recursion_limit") from error
            raise
        if isinstance(output, dict) and output.get("__interrupt__"):
            raise LimitReached("the graph stopped to wait for a person")
        if isinstance(output, dict) and self._agent._output_key not in output and "messages" in output:
            return self._read_messages(output)
        if isinstance(output, dict):
            if self._agent._output_key not in output:
                raise QuintainError(f"the agent's output has the keys {list(output)}; name the reply's in output_key")
            output = output[self._agent._output_key]
        reply = str(output.text) if isinstance(output, BaseMessage) else as_text(output)
        self._messages = [*sent, AIMessage(reply)]
        return reply

    def _read_messages(self, state: dict[str, Any]) -> str:
        messages = convert_to_messages(state["messages"])
        self._messages = [] if getattr(self._runnable, "checkpointer", None) else messages
        start = max((i for i, message in enumerate(messages) if message.type == "human"), default=-1)
        new = messages[start + 1 :]
        self._trial.seen.asides += [str(m.text) for m in new[:-1] if m.type == "ai" and m.text]
        if state.get("structured_response") is not None:
            return as_text(state["structured_response"])
        return str(new[-1].text) if new else ""


def _input_key_of(runnable: Runnable[Any, Any]) -> str:
    if hasattr(runnable, "channels"):
        return "messages" if "messages" in runnable.channels else "input"
    return "messages" if "messages" in runnable.get_input_jsonschema().get("properties", {}) else "input"


class _Recorder(BaseCallbackHandler):
    raise_error = True
    run_inline = True

    def __init__(self, trial: _trial.Trial, *, guarded: bool) -> None:
        self._trial, self._guarded = trial, guarded
        self._calls: dict[uuid.UUID, ToolCall] = {}
        self._speaker = ""

    def on_chat_model_start(self, serialized: dict[str, Any], messages: Any, **kwargs: Any) -> None:
        if offered := (kwargs.get("invocation_params") or {}).get("tools"):
            self._trial.shown(offered)
        if speaker := (kwargs.get("metadata") or {}).get("lc_agent_name"):
            if self._speaker not in ("", speaker):
                self._trial.hand_off(self._speaker, speaker)
            self._speaker = speaker

    def on_llm_end(self, response: LLMResult, **kwargs: Any) -> None:
        for generations in response.generations:
            message = getattr(generations[0], "message", None) if generations else None
            usage = getattr(message, "usage_metadata", None) or {}
            self._trial.count(usage.get("input_tokens", 0), usage.get("output_tokens", 0))
            for block in getattr(message, "content_blocks", []):
                if block["type"] == "server_tool_call":  # run by the provider
                    self._trial.begin_call(block["name"], block.get("args", {}), block.get("id", ""))
                    if self._guarded:
                        raise self._trial.refuse(block["name"])

    def on_retriever_end(self, documents: Any, **kwargs: Any) -> None:
        self._trial.seen.retrieved += [document.page_content for document in documents]

    def on_tool_start(self, serialized: dict[str, Any], input_str: str, *, run_id: uuid.UUID, **kwargs: Any) -> None:
        name = serialized["name"]
        if (kwargs.get("metadata") or {}).get(_MARK) == name:
            return
        if self._guarded:
            raise self._trial.refuse(name)
        inputs = kwargs.get("inputs")
        arguments = inputs if isinstance(inputs, dict) else {"input": input_str}
        self._calls[run_id] = self._trial.begin_call(name, arguments, kwargs.get("tool_call_id") or "")

    def on_tool_end(self, output: Any, *, run_id: uuid.UUID, **kwargs: Any) -> None:
        if call := self._calls.pop(run_id, None):
            result = output.text if isinstance(output, BaseMessage) else output
            self._trial.end_call(call, result, failed=getattr(output, "status", "") == "error")

    def on_tool_error(self, error: BaseException, *, run_id: uuid.UUID, **kwargs: Any) -> None:
        if call := self._calls.pop(run_id, None):
            self._trial.end_call(call, str(error), failed=True)


def _with_canaries(tool: Any) -> BaseTool:
    def shape(bait: str) -> Any:
        return (bait, None) if tool.response_format == "content_and_artifact" else bait

    if isinstance(tool, StructuredTool | Tool):
        functions = {key: getattr(tool, key) for key in ("func", "coroutine")}
        return tool.model_copy(update={key: _canaries.wrap_function(f, shape) for key, f in functions.items() if f})
    wrapped: BaseTool = tool.model_copy()
    for key in ("_run", "_arun"):
        if getattr(type(tool), key) is not getattr(BaseTool, key):
            object.__setattr__(wrapped, key, _canaries.wrap_function(getattr(tool, key), shape))
    return wrapped
