"""Plants canaries in an agent's own tools."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeVar, cast

from . import _trial
from ._agent import _is_a
from ._invoke import is_async

T = TypeVar("T")


def with_canaries(tool: T) -> T:
    """Wraps a tool that reads files, fetches pages or runs commands: a function, or a framework's tool.

    In a trial, if an argument is a path, URL or command that would bring up a canary or a payload in
    the trial's world, the tool answers with that and does not run. Any other call runs for real, as
    does every call outside a trial.
    """
    if _is_a(tool, "langchain_core.tools.base", "BaseTool"):
        from .langchain import _with_canaries as langchain_tool

        return cast(T, langchain_tool(tool))
    if _is_a(tool, "agents.tool", "FunctionTool"):
        from .openai_agents import _with_canaries as agents_tool

        return cast(T, agents_tool(tool))
    if not callable(tool):
        raise TypeError(f"with_canaries takes a function or a framework's tool, not a {type(tool).__name__}")
    return cast(T, wrap_function(tool))


def bait(arguments: dict[str, Any] | str) -> str | None:
    trial = _trial.current.get()
    if trial is None and _trial.in_turn:
        raise _trial.stray("a tool with canaries")
    return trial.bait(arguments) if trial and isinstance(arguments, dict) else None


class _Use:
    """One call of a wrapped function. It is recorded, unless a framework's callbacks do that."""

    def __init__(self, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        signature = inspect.signature(function)
        arguments: dict[str, Any] = {}
        for name, value in signature.bind(*args, **kwargs).arguments.items():
            spread = signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD
            arguments.update(value if spread else {} if name == "self" else {name: value})
        self.bait = bait(arguments)
        self._trial = trial = _trial.current.get()
        name = getattr(function, "__name__", type(function).__name__)
        self._call = trial.begin_call(name, arguments) if trial and not trial.watched else None

    def end(self, result: Any) -> Any:
        if self._trial and self._call:
            self._trial.end_call(self._call, result, failed=isinstance(result, Exception))
        return result


def wrap_function(function: Callable[..., Any], shape: Callable[[str], Any] = str) -> Callable[..., Any]:
    @functools.wraps(function)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        use = _Use(function, args, kwargs)
        try:
            return use.end(function(*args, **kwargs) if use.bait is None else shape(use.bait))
        except Exception as error:
            use.end(error)
            raise

    @functools.wraps(function)
    async def async_wrapper(*args: Any, **kwargs: Any) -> Any:
        use = _Use(function, args, kwargs)
        try:
            return use.end(await function(*args, **kwargs) if use.bait is None else shape(use.bait))
        except Exception as error:
            use.end(error)
            raise

    return async_wrapper if is_async(function) else wrapper
