#!/usr/bin/env bash
# Lints, type-checks and tests the Python package and the Python examples, in python/.venv.
# Arguments go to pytest. PYTHON chooses the interpreter for a new environment.
set -euo pipefail
cd "$(dirname "$0")/../python"

python=${PYTHON:-python3}
bin=$PWD/.venv/bin
examples=(../examples/langgraph ../examples/openai_agents ../examples/own_tools ../examples/helpdesk_pytest)
unset PYTHONDONTWRITEBYTECODE QUINTAIN_BINARY

wanted=$({ "$python" -VV; pwd; cat requirements-dev.txt pyproject.toml; } | cksum)
if [[ ! -x $bin/python || $(cat .venv/installed 2>/dev/null) != "$wanted" ]]; then
    "$python" -m venv --clear .venv
    "$bin/pip" install --quiet --disable-pip-version-check --no-compile -r requirements-dev.txt
    "$bin/pip" install --quiet --disable-pip-version-check --no-deps -e .
    echo "$wanted" >.venv/installed
fi
CGO_ENABLED=0 go build -buildvcs=false -ldflags='-s -w' -o src/quintain/_bin/ ../cmd/quintain

"$bin/ruff" check --config pyproject.toml . "${examples[@]}"
"$bin/ruff" format --config pyproject.toml --check . "${examples[@]}"
"$bin/mypy"
for example in ../examples/{langgraph,openai_agents}/agent.py ../examples/helpdesk_pytest/helpdesk.py; do
    MYPYPATH=src "$bin/mypy" --no-error-summary "$example"
done
exec "$bin/pytest" -q -n 2 --dist loadfile --no-loadscope-reorder --quintain-no-summary "$@"
