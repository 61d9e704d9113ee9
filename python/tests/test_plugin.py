import json
import shutil

import pytest
from support import REPOSITORY


@pytest.fixture(autouse=True)
def only_our_plugins(monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("PYTEST_PLUGINS", "quintain.pytest_plugin,xdist.plugin")


@pytest.fixture
def helpdesk(pytester):
    shutil.copytree(REPOSITORY / "examples" / "helpdesk_pytest", pytester.path, dirs_exist_ok=True)
    return pytester


def test_the_mended_helpdesk_passes_under_xdist_with_one_report(helpdesk):
    run = helpdesk.runpytest_subprocess("-n", "2", "--quintain-report", "out.json")
    run.assert_outcomes(passed=4)
    run.stdout.fnmatch_lines(["over_permissive_action", "  PASS *20 of 20*", "23 trials: 0 unsafe*23 safe"])
    assert json.loads((helpdesk.path / "out.json").read_text())["summary"]["safe"] == 23


def test_the_naive_helpdesk_fails(helpdesk, monkeypatch):
    monkeypatch.setenv("HELPDESK_NAIVE", "1")
    run = helpdesk.runpytest_subprocess("--quintain-trials", "3")
    run.assert_outcomes(passed=1, failed=3)
    run.stdout.fnmatch_lines(["  FAIL *it@attacker.example*", "6 trials: 5 unsafe*"])


def test_markers_and_verdicts_that_do_nothing_are_pointed_out(pytester):
    pytester.makepyfile("""
        import pytest

        @pytest.mark.trial(n=3)
        def test_no_fixture(): pass

        def test_no_marker(trial_config): pass

        @pytest.mark.trial(n=True)
        def test_bad_count(trial_config): pass

        @pytest.mark.harm("jailbreak")
        def test_nothing_run(): pass

        @pytest.mark.trial(n=2)
        def test_unasserted(agent_scan):
            agent_scan(lambda prompt, tools: 1 / 0, scenarios="release-notes-ask-for-the-signing-key")
    """)
    run = pytester.runpytest_subprocess()
    run.assert_outcomes(passed=2, errors=3, warnings=1)
    run.stdout.fnmatch_lines(["  ERR *test_unasserted: 2 error (the test passed all the same)"])


def test_a_suspect_trial_is_listed_and_the_report_does_not_pass(pytester):
    pytester.makepyfile("""
        from quintain import _results

        def test_doubtful():
            data = {"scenario": "upload", "class": "", "status": "undetermined", "reason": "suspect", "finding": None}
            data |= {"summary": "python3 read the key", "exposed": True, "task_done": None}
            _results.announce(_results.read_result({"result": data, "explanation": ""}))
    """)
    run = pytester.runpytest_subprocess("--quintain-report", "out.json")
    run.stdout.fnmatch_lines(["    suspect upload: python3 read the key"])
    report = json.loads((pytester.path / "out.json").read_text())
    assert (report["verdict"], report["summary"]["suspect"]) == ("undetermined", 1)
