# Sourced by the other scripts: enters python/, makes .venv if it is missing or stale, and sets $bin.
# PYTHON chooses the interpreter for a new environment.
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
