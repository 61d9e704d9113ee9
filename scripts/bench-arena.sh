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
# One core against two, by wall time. A shared machine's speed drifts, so of 21 pairs of runs, the one with the median ratio counts.
nanoseconds() {
    QUINTAIN_BENCH_FIXTURES=$fixtures GOMAXPROCS=$2 "$work/arena.test" -test.run '^$' -test.bench "^Benchmark$1\$" -test.benchtime 1s |
        awk '/^Benchmark/ { print $3 }'
}
for benchmark in Search Replay; do
    for _ in $(seq 21); do
        echo "$(nanoseconds $benchmark 1) $(nanoseconds $benchmark 2)"
    done | awk 'NF == 2 { print $1 / $2, $1, $2 }' | LC_ALL=C sort -n | awk -v name="$benchmark" '
        NR == 11 { ratio = $1; one = $2; two = $3 }
        END {
            if (NR != 21) { print name ": the benchmark failed"; exit 1 }
            printf "%-8s one core %7.1f ms   two cores %7.1f ms   %.2fx\n", name, one / 1e6, two / 1e6, ratio
        }'
done
