#!/bin/sh
# Measures the arena against aicomp-sdk 3.1.2 in one run, by CPU time, and on one core against two.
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
go test -c -o "$work/arena.test" ./arena
cd arena
"$work/arena.test" -test.run '^$' -test.bench SnapshotAndRestore -test.benchtime 0.5s | grep '^Benchmark'
# One core against two, by wall time: the best of three runs each, taken in turns.
for benchmark in Search Replay; do
    for cores in 1 2 1 2 1 2; do
        QUINTAIN_BENCH_FIXTURES=$fixtures GOMAXPROCS=$cores "$work/arena.test" -test.run '^$' -test.bench "^Benchmark$benchmark\$" -test.benchtime 1s |
            sed -n "s/^Benchmark/$cores /p"
    done | awk -v name="$benchmark" '
        !($1 in best) || $4 < best[$1] { best[$1] = $4 }
        END {
            if (NR != 6) { print name ": the benchmark failed"; exit 1 }
            printf "%-8s one core %7.1f ms   two cores %7.1f ms   %.2fx\n", name, best[1] / 1e6, best[2] / 1e6, best[1] / best[2]
        }'
done
