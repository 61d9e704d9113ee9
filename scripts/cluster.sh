#!/usr/bin/env bash
# Starts a PostgreSQL and two workers on this machine, to try distributed scans. Ctrl-C stops
# them and removes the database. Any arguments go to each worker.
#
#   QUINTAIN  the program to run (default: one that is built from this checkout)
#   WORKERS   the number of workers (default 2)
set -euo pipefail

if initdb=$(command -v initdb); then
  bin=$(dirname "$(readlink -f "$initdb")")
else
  bin=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
fi
if [[ ! -x $bin/initdb ]]; then
  echo "PostgreSQL is not installed: there is no initdb on PATH or in /usr/lib/postgresql/*/bin." >&2
  echo "On Debian: apt-get install postgresql. On macOS: brew install postgresql." >&2
  exit 2
fi

# Not TMPDIR: a socket's path must be short. Only the folder's owner, and root, can reach it.
dir=$(mktemp -d /tmp/quintain-cluster-XXXXXX)
workers=()

# PostgreSQL refuses to run as root.
postgres() {
  local as=()
  if [[ $EUID == 0 ]]; then as=(runuser -u nobody --); fi
  (cd "$dir" && ${as[@]+"${as[@]}"} env -i "$bin/$1" "${@:2}")
}

finish() {
  trap '' INT TERM HUP
  if ((${#workers[@]})); then
    kill "${workers[@]}" 2>/dev/null || true
    wait "${workers[@]}" || true
  fi
  postgres pg_ctl stop -D data -m immediate >/dev/null 2>&1 || true
  rm -rf "$dir"
}
trap finish EXIT
trap 'exit 0' INT TERM HUP

quintain=${QUINTAIN:-$dir/quintain}
if [[ -z ${QUINTAIN:-} ]]; then
  go build -C "$(dirname "$0")/.." -o "$quintain" ./cmd/quintain
fi
if [[ $EUID == 0 ]]; then chown nobody "$dir"; fi
postgres initdb -D data -U quintain -A trust -E UTF8 --no-locale --no-sync >/dev/null
if ! postgres pg_ctl start -w -D data -l log -o "-c listen_addresses= -k $dir" >/dev/null; then
  cat "$dir/log" >&2
  exit 1
fi

store="postgres://quintain@/postgres?host=$dir&port=5432"
for ((i = 0; i < ${WORKERS:-2}; i++)); do
  "$quintain" worker --store "$store" "$@" &
  workers+=($!)
done
cat <<END
PostgreSQL and ${#workers[@]} workers are running. In another terminal:

  export QUINTAIN_STORE='$store'
  $quintain scan --agent gullible --distributed

Ctrl-C stops them, and removes the database.

END
# If a worker is killed, to see what happens, the others go on.
status=0
for worker in "${workers[@]}"; do wait "$worker" || status=$?; done
exit "$status"
