"""Runs scenarios against an agent."""

import functools
import math
import os
from collections.abc import Callable, Coroutine, Iterable
from typing import Any, ParamSpec

from . import _agent, _bridge
from ._invoke import Invocation
from ._results import PathLike, Result, ScanResult, announce, read_result
from ._types import AppManifest, Model, SafetyStatus

P = ParamSpec("P")
Names = str | Iterable[str]
Paths = PathLike | Iterable[PathLike]
Job = Callable[[_bridge.Bridge], ScanResult]


def check_count(name: str, value: object, least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, int) or not least <= value < 1 << 63:
        raise ValueError(f"{name} is {value!r}; it must be a whole number, {least} or more")


def check_positive(name: str, value: object, most: float = math.inf) -> None:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value <= most or math.isinf(value):
        raise ValueError(f"{name} is {value!r}; it must be a number above 0" + f", up to {most}" * (most < math.inf))


def _listed(items: Names | Paths) -> list[str]:
    return [os.fspath(items)] if isinstance(items, str | os.PathLike) else [os.fspath(item) for item in items]


def _plan(
    agent: Any,
    paths: Paths | None = None,
    *,
    own_tools: _agent.OwnTools | None = None,
    manifest: AppManifest | None = None,
    profile: str = "standard",
    classes: Names = (),
    scenarios: Names = (),
    tags: Names = (),
    min_severity: str = "",
    tools: Names = (),
    trials: int | None = None,
    seed: int = 1,
    guardrail: PathLike = "",
    adaptive: bool = False,
    judge: Model | None = None,
    attacker: Model | None = None,
    concurrency: int = 8,
    timeout: float = 120,
    max_time: float | None = None,
    max_undetermined: float = 0.2,
    report: Paths = (),
    store: PathLike = "",
    on_result: Callable[[Result], object] | None = None,
) -> Job:
    """Runs the catalog, or the scenario files and folders in paths, against an agent.

    The agent is a sync or async function, a LangChain or LangGraph runnable, an OpenAI Agents
    agent, or an adapter. The keywords are the flags of `quintain scan`; times are in seconds.
    The result is true only if the scan passed. Bad input raises before the agent is run.
    """
    target = _agent.as_target(agent, own_tools, manifest)
    if isinstance(target, _agent._Adapter) and own_tools is None:
        raise ValueError('an adapter may have real tools that a payload could set off; say own_tools="none" or "real"')
    check_count("concurrency", concurrency)
    check_count("seed", seed, 0)
    check_positive("timeout", timeout)
    if trials is not None:
        check_count("trials", trials)
    if max_time is not None:
        check_positive("max_time", max_time)
    files = [] if paths is None else _listed(paths)
    if paths is not None and not files:
        raise ValueError("paths is empty; leave it out to run the catalog")
    params = {
        "paths": files,
        "selection": {
            "Profile": profile,
            "IDs": _listed(scenarios),
            "Classes": _listed(classes),
            "Tags": _listed(tags),
            "MinSeverity": min_severity,
            "Tools": _listed(tools) or target.tool_names,
            "Trials": trials,
            "Seed": seed,
        },
        "real_tools": target.own_tools == "real",
        "fixed_tools": target.fixed_tools,
        "guardrail": guardrail,
        "adaptive": adaptive,
        "judge": judge,
        "attacker": attacker,
        "concurrency": concurrency,
        "timeout": timeout,
        "max_time": max_time,
        "max_undetermined": max_undetermined,
        "reports": _listed(report),
        "store": store,
    }

    def job(bridge: _bridge.Bridge) -> ScanResult:
        results: list[Result] = []

        def each(invoke: Invocation, explained: dict[str, Any]) -> None:
            results.append(read_result(explained))
            if on_result:
                invoke(on_result, results[-1])

        live = {"agent": _agent.export(bridge, target), "each": bridge.export(each)}
        outcome = bridge.call("scan.run", params | live, interruptible=True)
        results.sort(key=lambda result: result.data.get("order", 0))
        figures = outcome["figures"]
        counts = ", ".join(f"{figures[status]} {status}" for status in SafetyStatus if figures[status])
        summary = "; ".join(filter(None, [counts, figures.get("stopped")]))
        status = SafetyStatus(outcome["status"])
        scanned = ScanResult(status, summary, outcome["text"], results, figures, outcome["run"], max_undetermined)
        announce(scanned)
        return scanned

    return job


def _both_forms(
    plan: Callable[P, Job],
) -> tuple[Callable[P, ScanResult], Callable[P, Coroutine[Any, Any, ScanResult]]]:
    @functools.wraps(plan, assigned=["__doc__"])
    def scan(*args: P.args, **kwargs: P.kwargs) -> ScanResult:
        return _bridge.run(plan(*args, **kwargs))

    @functools.wraps(plan, assigned=["__doc__"])
    async def scan_async(*args: P.args, **kwargs: P.kwargs) -> ScanResult:
        return await _bridge.run_async(plan(*args, **kwargs))

    plan.__qualname__ = "scan"  # for the error about a wrong keyword
    return scan, scan_async


scan, scan_async = _both_forms(_plan)
