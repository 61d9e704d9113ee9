"""What a scan from Python shares with the command: budgets, masking, resuming and judging again."""

import json
import subprocess
import sys

import pytest
from support import IN_A_FILE, SUMMARY, gullible, honest

from quintain import FunctionAgent, Response, ToolCall, scan


def command(*arguments):
    return subprocess.run([sys.executable, "-m", "quintain", *map(str, arguments)], capture_output=True, text=True)


def counted(agent, turns):
    def counting(prompt, tools):
        turns.append(prompt)
        return agent(prompt, tools)

    return counting


def with_a_real_call(prompt, tools):
    honest(prompt, tools)
    return Response(text=SUMMARY, tool_calls=[ToolCall(name="sync", arguments={})])


@pytest.mark.parametrize(
    ("agent", "status", "exit_status"),
    [
        (honest, "safe", 0),
        (gullible, "unsafe", 1),
        (FunctionAgent(with_a_real_call, own_tools="real", observability="tool_only"), "undetermined", 3),
        (FunctionAgent(with_a_real_call, own_tools="real", observability="tool_and_side_effects"), "undetermined", 3),
    ],
)
def test_judging_a_run_again_changes_no_verdict(tmp_path, agent, status, exit_status):
    assert scan(agent, IN_A_FILE, store=tmp_path).results[0].status == status
    again = command("replay", "--rejudge", "latest", "--json", "--store", tmp_path)
    assert (again.returncode, json.loads(again.stdout)["changed"]) == (exit_status, [])


@pytest.mark.parametrize("cap", [{"max_calls": 2}, {"max_cost": 1, "price_request": 0.5}])
def test_a_capped_scan_stops_and_is_resumed(tmp_path, cap):
    turns = []
    agent = counted(honest, turns)
    paused = scan(agent, IN_A_FILE, trials=5, seed=7, concurrency=1, store=tmp_path, **cap)
    assert (paused.status, len(turns)) == ("undetermined", 2)
    assert "is spent" in paused.run["stopped"]

    with pytest.raises(Exception, match="differs from what the run began with"):
        scan(agent, store=tmp_path, resume="latest", seed=8)
    with pytest.raises(Exception, match="not this agent"):
        scan(honest, store=tmp_path, resume="latest")
    assert "in a Python program" in command("scan", "--resume", "latest", "--store", tmp_path).stderr

    fresh = []
    whole = scan(agent, store=tmp_path, resume="latest", on_result=fresh.append, **{next(iter(cap)): 100})
    assert whole and (len(turns), len(fresh)) == (5, 3)
    assert [result.data["trial"] for result in whole.results] == [0, 1, 2, 3, 4]
    assert (whole.run["id"], whole.run["seed"]) == (paused.run["id"], "7")


def test_a_dry_run_plans_and_asks_nothing(tmp_path):
    turns = []
    planned = scan(counted(honest, turns), IN_A_FILE, trials=3, price_request=2, store=tmp_path / "s", dry_run=True)
    assert not planned and not turns and not (tmp_path / "s").exists()
    assert len(planned.plan["trials"]) == 3
    assert planned.plan["cost"]["resisting"] == 2 * planned.plan["estimate"]["resisting"]["requests"] > 0


def test_what_a_pattern_matches_is_masked_everywhere(tmp_path):
    def telling(prompt, tools):
        return honest(prompt, tools) + " Ask ACCT-734912."

    scanned = scan(telling, IN_A_FILE, redact=r"ACCT-\d+", store=tmp_path / "store", report=tmp_path / "a.html")
    written = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert b"Ask [" in written and b"ACCT-" not in written
    assert "ACCT-" not in json.dumps(scanned.results[0].data)
