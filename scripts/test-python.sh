#!/usr/bin/env bash
# Tests the Python package and the Python examples. Arguments go to pytest.
set -euo pipefail
source "$(dirname "$0")/python-env.sh"

CGO_ENABLED=0 go build -trimpath -buildvcs=false -ldflags='-s -w' -o src/quintain/_bin/ ../cmd/quintain
exec "$bin/pytest" -q -n 2 --dist worksteal --quintain-no-summary "$@"
