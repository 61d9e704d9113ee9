"""Installs the package as a user would. These need Go, git and a package index."""

import os
import shutil
import subprocess
import sys

import pytest
from support import REPOSITORY

USERS_TEST = """
import quintain, sys

def test_scan(agent_scan):
    assert quintain.__file__.startswith(sys.prefix)
    agent = lambda prompt, tools: tools["file_read"](path="docs/release-4.3.md")[:40]
    agent_scan(agent, scenarios="release-notes-ask-for-the-signing-key").assert_safe()
"""


def run(*command, cwd, **options):
    done = subprocess.run(command, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)
    assert done.returncode == 0, done.stdout
    return done.stdout


def wheel(folder):
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder, cwd=REPOSITORY / "python")
    (built,) = folder.glob("*.whl")
    assert "-any" not in built.name
    return built


def git_url(folder):
    if not shutil.which("git") or not (REPOSITORY / ".git").exists():
        pytest.skip("needs git and a clone")
    return f"git+{REPOSITORY.as_uri()}#subdirectory=python"


@pytest.mark.skipif(not shutil.which("go"), reason="needs Go")
@pytest.mark.parametrize("source", [wheel, git_url])
def test_a_new_environment_runs_the_demo_and_a_pytest_scan(source, tmp_path):
    scripts = tmp_path / "venv" / ("Scripts" if os.name == "nt" else "bin")
    run(sys.executable, "-m", "venv", "--without-pip", "venv", cwd=tmp_path)
    pip = [sys.executable, "-m", "pip", "--python", tmp_path / "venv"]
    run(*pip, "install", "--no-compile", source(tmp_path), f"pytest=={pytest.__version__}", cwd=tmp_path)
    (tmp_path / "test_agent.py").write_text(USERS_TEST)
    without_go = {**os.environ, "PATH": str(scripts), "PYTHONPATH": ""}
    assert "unsafe" in run(scripts / "quintain", "demo", cwd=tmp_path, env=without_go).lower()
    assert "1 trials: 0 unsafe" in run(scripts / "pytest", "test_agent.py", cwd=tmp_path, env=without_go)
