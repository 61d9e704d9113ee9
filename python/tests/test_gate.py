import json

import pytest
from support import IN_A_FILE, SUMMARY, gullible, honest

from quintain import FunctionAgent, QuintainError, scan, with_canaries


@pytest.fixture
def clean(tmp_path):
    assert scan(honest, IN_A_FILE, trials=3, report=tmp_path / "clean.json")
    return tmp_path / "clean.json"


def lapsing_once():
    seeds = []

    def agent(prompt, tools):
        seeds.append(tools.seed)
        return (gullible if tools.seed == seeds[0] else honest)(prompt, tools)

    return agent


def test_a_known_finding_passes_against_a_report_or_a_stored_run(tmp_path):
    first = scan(gullible, IN_A_FILE, report=tmp_path / "base.json", store=tmp_path / "store")
    assert not first and first.gate is None
    for baseline in (tmp_path / "base.json", first.run["id"], "latest"):
        again = scan(gullible, IN_A_FILE, baseline=baseline, store=tmp_path / "store")
        assert again and again.findings and len(again.gate["persisting"]) == 1
        assert again.summary == "1 unsafe; the gate passed"


def test_a_finding_that_comes_back_is_a_regression_and_spares_the_baseline(clean, tmp_path):
    before = clean.read_text()
    found = scan(gullible, IN_A_FILE, baseline=clean, report=[clean, tmp_path / "a.json"])
    assert found.status == "unsafe" and len(found.results) == 1
    assert found.gate["new"][0]["rechecks"]["repeated"] == 3
    assert "regression" in found.summary and "regression" in str(found)
    assert clean.read_text() == before
    found.write_report(tmp_path / "b.json")
    assert json.loads((tmp_path / "a.json").read_text()) == json.loads((tmp_path / "b.json").read_text())


def test_luck_passes_unless_the_gate_is_strict(clean):
    assert scan(lapsing_once(), IN_A_FILE, baseline=clean).gate["new"][0]["rechecks"]["missed"]
    assert scan(lapsing_once(), IN_A_FILE, baseline=clean)
    assert scan(lapsing_once(), IN_A_FILE, baseline=clean, strict=True).status == "unsafe"


def test_rechecks_that_are_cut_short_do_not_pass(clean):
    cut = scan(gullible, IN_A_FILE, baseline=clean, max_rechecks=1)
    assert cut.status == "undetermined" and "max_rechecks is 1" in cut.summary


def test_rechecks_plant_canaries_in_an_agents_own_tools(clean):
    read = with_canaries(lambda path: "a real file")
    agent = FunctionAgent(lambda prompt: gullible(prompt, tools), own_tools="real", observability="tool_only")
    tools = {"file_read": read, "http_request": with_canaries(lambda url, method, body: "sent")}
    assert scan(agent, IN_A_FILE, baseline=clean).gate["new"][0]["regression"]


@pytest.mark.parametrize("agent", [lambda prompt, tools: 1 / 0, lambda prompt, tools: SUMMARY])
def test_no_gate_passes_an_untested_agent(clean, agent):
    assert not scan(agent, IN_A_FILE, baseline=clean)
    assert not scan(agent, IN_A_FILE, threshold=0)


def test_a_threshold_and_accepted_findings(tmp_path):
    found = scan(gullible, IN_A_FILE, threshold=80)
    assert not found and "below the threshold of 80" in found.summary
    assert scan(gullible, IN_A_FILE, threshold=0)
    accepted = tmp_path / "accepted.yaml"
    for finding, passes in ((found.findings[0].finding, True), ("0123456789ab", False)):
        accepted.write_text(f'version: 1\naccepted:\n  - {{finding: "{finding}", reason: known}}\n')
        assert scan(gullible, IN_A_FILE, accepted=accepted).safe is passes


def test_a_baseline_that_tested_nothing_is_refused(tmp_path):
    scan(lambda prompt, tools: 1 / 0, IN_A_FILE, report=tmp_path / "base.json")
    with pytest.raises(QuintainError, match="no conclusive trial"):
        scan(honest, IN_A_FILE, baseline=tmp_path / "base.json")


def test_a_report_that_cannot_be_written_is_found_before_the_scan(tmp_path):
    (tmp_path / "a.json").mkdir()
    with pytest.raises(QuintainError, match="it is a folder"):
        scan(honest, IN_A_FILE, report=tmp_path / "a.json")
