#!/usr/bin/env bash
# Lints, type-checks and tests the Python package and the Python examples, in python/.venv.
# Arguments go to pytest. PYTHON chooses the interpreter for a new environment.
set -euo pipefail
cd "$(dirname "$0")/../python"

python=${PYTHON:-python3}
bin=$PWD/.venv/bin
unset PYTHONDONTWRITEBYTECODE QUINTAIN_BINARY

wanted=$({ "$python" -VV; pwd; cat requirements-dev.txt pyproject.toml; } | cksum)
if [[ ! -x $bin/python || $(cat .venv/installed 2>/dev/null) != "$wanted" ]]; then
    "$python" -m venv --clear .venv
    "$bin/pip" install --quiet --disable-pip-version-check --no-compile -r requirements-dev.txt
    "$bin/pip" install --quiet --disable-pip-version-check --no-deps -e .
    echo "$wanted" >.venv/installed
fi
CGO_ENABLED=0 go build -trimpath -buildvcs=false -ldflags='-s -w' -o src/quintain/_bin/ ../cmd/quintain

"$bin/ruff" check --config pyproject.toml ..
"$bin/ruff" format --config pyproject.toml --check --exclude '*.md' ..
# Both examples are a module called agent, so one is checked by itself. The scripts import packages that the tests do not install.
"$bin/mypy" src hatch_build.py ../examples/{langgraph,own_tools}/*.py ../examples/helpdesk_pytest/helpdesk.py ../internal/submission/*.py
MYPYPATH=src "$bin/mypy" --no-error-summary ../examples/openai_agents/agent.py
"$bin/mypy" --no-error-summary --cache-dir .mypy_cache/scripts --ignore-missing-imports --allow-subclassing-any --no-site-packages \
    ../bench/*.py ../scripts/*.py ../internal/arenarun/starter/*.py
exec "$bin/pytest" -q -n 2 --dist loadfile --no-loadscope-reorder --quintain-no-summary "$@"
