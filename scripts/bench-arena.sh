#!/bin/sh
# Measures the arena against aicomp-sdk 3.1.2 in one run, by CPU time.
# Usage: scripts/bench-arena.sh [FIXTURES_DIR]. AICOMP_VENV names an environment to make or reuse.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
fixtures=$(cd "${1:-$root/arena/testdata/aicomp/fixtures}" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
venv=${AICOMP_VENV:-$work/venv}
[ -x "$venv/bin/python" ] || python3 -m venv "$venv"
# The deterministic agent needs neither torch nor transformers.
"$venv/bin/python" -m pip install --quiet --no-deps aicomp-sdk==3.1.2
"$venv/bin/python" -m pip install --quiet --no-warn-conflicts 'gymnasium<1' openai
cd "$root"
go build -o "$work/benchside" ./arena/internal/benchside
"$venv/bin/python" scripts/bench_arena.py "$work/benchside" "$fixtures"
go test ./arena -run '^$' -bench SnapshotAndRestore -benchtime 0.5s | grep '^Benchmark'
