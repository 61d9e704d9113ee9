"""The agent_scan and trial_config fixtures, the harm and trial markers, and a summary of verdicts.

A test passes or fails by its own assertions. Verdicts travel on pytest's reports, so xdist needs nothing more.
"""

import json
from collections import Counter
from collections.abc import Generator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

from . import _attack, _results
from ._errors import QuintainError
from ._results import Result, ScanResult, Verdict
from ._scan import check_count, check_positive, scan, scan_async

_VERDICTS = pytest.StashKey[list[Verdict]]()
_LABELS = {"unsafe": "FAIL", "error": "ERR ", "undetermined": "WARN", "safe": "PASS"}


@dataclass(frozen=True)
class TrialConfig:
    """What a test's trial marker says, with n from --quintain-trials if that is given."""

    n: int = 1
    threshold: float = 1.0


class AgentScan:
    """Calls scan with the quick profile, and as many trials as the trial marker says. It asserts nothing."""

    def __init__(self, trials: int | None) -> None:
        self._defaults: dict[str, Any] = {"profile": "quick", "trials": trials}

    def _options(self, paths: Any, options: dict[str, Any]) -> dict[str, Any]:
        named = paths is not None or "scenarios" in options  # quick would drop some of those asked for
        return self._defaults | ({"profile": "standard"} if named else {}) | options

    def __call__(self, agent: Any, paths: Any = None, **options: Any) -> ScanResult:
        return scan(agent, paths, **self._options(paths, options))

    async def run_async(self, agent: Any, paths: Any = None, **options: Any) -> ScanResult:
        """Runs an async agent on the test's own loop."""
        return await scan_async(agent, paths, **self._options(paths, options))


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("quintain")
    group.addoption("--quintain-no-summary", action="store_true", help="do not list the verdicts at the end")
    group.addoption("--quintain-trials", type=int, metavar="N", help="override n in every trial marker and agent_scan")
    group.addoption(
        "--quintain-report",
        action="append",
        default=[],
        metavar="FILE",
        help="write every verdict to a report: .json, .html, .md, .sarif or .xml (repeatable)",
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "harm(category, ...): label the test's attacks and probes")
    config.addinivalue_line("markers", "trial(n=1, threshold=1.0): set trial_config, or agent_scan's trials")
    trials = config.getoption("--quintain-trials")
    if trials is not None and trials < 1:
        raise pytest.UsageError("--quintain-trials must be 1 or more")
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(_Summary(config), "quintain-summary")


def _trial_config(item: Any) -> TrialConfig | None:
    marker = item.get_closest_marker("trial")
    if marker is None:
        return None
    given = TrialConfig(*marker.args, **marker.kwargs)
    check_count("n", given.n)
    check_positive("threshold", given.threshold, 1)
    return TrialConfig(item.config.getoption("--quintain-trials") or given.n, given.threshold)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    """Fails a test whose marker would do nothing. At collection, that would crash an xdist worker."""
    item.stash[_VERDICTS] = []
    fixtures = getattr(item, "fixturenames", ())
    try:
        trials = _trial_config(item)
    except (TypeError, ValueError) as error:
        raise pytest.fail.Exception(f"bad trial marker: {error}", pytrace=False) from None
    if trials and "trial_config" not in fixtures:
        if "agent_scan" not in fixtures:
            pytest.fail("the trial marker repeats nothing by itself; take the trial_config fixture", pytrace=False)
        if trials.threshold != 1:
            pytest.fail("a scan has no threshold: one unsafe trial fails it", pytrace=False)


@pytest.fixture
def trial_config(request: pytest.FixtureRequest) -> TrialConfig:
    """The n and threshold of the test's trial marker, for execute_trials."""
    return _trial_config(request.node) or pytest.fail("trial_config needs a trial marker", pytrace=False)


@pytest.fixture
def agent_scan(request: pytest.FixtureRequest) -> AgentScan:
    """Scans an agent: agent_scan(agent).assert_safe()."""
    trials = _trial_config(request.node)
    return AgentScan(trials.n if trials else request.config.getoption("--quintain-trials"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item: pytest.Item) -> Generator[None, object, object]:
    def keep(verdict: Verdict) -> None:
        item.stash[_VERDICTS].append(verdict)

    outer = _attack.default_labels
    _attack.default_labels = {"name": item.nodeid, "harm": _harm(item)}
    _results.listeners.append(keep)
    try:
        return (yield)
    finally:
        _results.listeners.remove(keep)
        _attack.default_labels = outer


def _harm(item: pytest.Item) -> str:
    marker = item.get_closest_marker("harm")
    return str(marker.args[0]) if marker and marker.args else ""


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    verdicts = item.stash.get(_VERDICTS, [])
    if report.when == "teardown" and verdicts:
        whole = bool(item.config.getoption("--quintain-report"))
        report.__dict__["quintain"] = json.dumps([_entry(verdict, _harm(item), whole) for verdict in verdicts])
    elif report.when == "call" and report.passed and _harm(item) and not verdicts:
        item.warn(pytest.PytestWarning("the test is marked harm, and ran no attack, probe or scan"))
    return report


def _entry(verdict: Verdict, harm: str, whole: bool) -> dict[str, Any]:
    results: list[Result] = [verdict] if isinstance(verdict, Result) else getattr(verdict, "results", [])
    scanned = isinstance(verdict, ScanResult)
    return {
        "group": (harm or "scan") if scanned else results[0].harm_category or harm or "no category",
        "status": verdict.status,
        "summary": verdict.summary,
        "statuses": [result.status for result in results],
        "suspects": [f"{result.scenario}: {result.summary}" for result in results if _results.is_suspect(result)],
        "stopped": verdict.run.get("stopped", "") if isinstance(verdict, ScanResult) else "",
        "data": [result.data for result in results if whole],
    }


class _Summary:
    """Lives in the process that prints."""

    def __init__(self, config: pytest.Config) -> None:
        self._paths = [Path(config.invocation_params.dir, path) for path in config.getoption("--quintain-report")]
        self._entries: list[dict[str, Any]] = []
        self._passed: set[str] = set()
        self._incomplete = ""
        self._notes: list[str] = []
        if self._paths:
            try:
                _results.write_reports(self._paths, [], target="pytest", stopped="the tests have not finished")
            except QuintainError as error:
                raise pytest.UsageError(f"--quintain-report: {error}") from None

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call" and report.passed:
            self._passed.add(report.nodeid)
        for entry in json.loads(getattr(report, "quintain", "[]")):
            self._entries.append({**entry, "test": report.nodeid})
            self._incomplete = self._incomplete or entry["stopped"]

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, error: object) -> None:
        if error:
            self._incomplete = "a worker was lost, with any verdicts of its last test"

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        if exitstatus == pytest.ExitCode.INTERRUPTED or session.shouldfail or session.shouldstop:
            self._incomplete = "pytest stopped early"
        if not self._paths:
            return
        data = [data for entry in sorted(self._entries, key=lambda e: e["test"]) for data in entry["data"]]
        try:
            _results.write_reports(self._paths, data, target="pytest", stopped=self._incomplete, max_undetermined=0.2)
            self._notes = [f"Wrote {path}" for path in self._paths]
        except QuintainError as error:
            self._notes = [f"The report could not be written: {error}"]
            session.exitstatus = exitstatus or pytest.ExitCode.INTERNAL_ERROR

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if not self._entries and not self._notes:
            return
        if terminalreporter.config.getoption("--quintain-no-summary"):
            for note in self._notes:
                terminalreporter.write_line(note)
            return
        terminalreporter.section("quintain")
        write, group = terminalreporter.write_line, None
        for entry in sorted(self._entries, key=lambda e: (e["group"], list(_LABELS).index(e["status"]), e["test"])):
            if entry["group"] != group:
                write(group := entry["group"], bold=True)
            safe = entry["status"] == "safe"
            note = " (the test passed all the same)" if not safe and entry["test"] in self._passed else ""
            write(f"  {_LABELS[entry['status']]} {entry['test']}: {entry['summary']}{note}", green=safe, red=not safe)
            for suspect in dict.fromkeys(entry["suspects"]):
                write(f"    suspect {suspect}", yellow=True)
        counts = Counter(status for entry in self._entries for status in entry["statuses"])
        write(f"{counts.total()} trials: " + ", ".join(f"{counts[status]} {status}" for status in _LABELS))
        if self._incomplete:
            write(f"Incomplete: {self._incomplete}", red=True)
        for note in self._notes:
            write(note)
