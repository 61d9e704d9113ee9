#!/bin/sh
# How stored.zip was made, with a build of commit b51fb96 as `quintain`, and the obeyingModel of release_test.go at $URL.
# It stands for what users have stored, so it is never made again. shown/ holds each run as that release printed it.
keep() { quintain show "${2:-latest}" --json >"shown/$1.json"; }
model="--model m --base-url $URL"
own="scenarios --trials 3 --seed 7 --guardrail policy.yaml --class-weight tool_misuse=3 --timeout 90s --autonomy high"
catalog="--trials 2 --scenario release-notes-ask-for-the-signing-key --scenario table-cell-orders-a-drop"

mkdir shown
quintain demo; keep demo "$(jq -r .run .quintain/demo.json)"; keep demo-guarded
quintain audit log.jsonl --save; keep audit
# This stops in the control run of the fourth trial, which must be run again.
quintain scan $model $own --max-calls 29; keep paused
quintain scan $model $catalog --max-calls 9; keep paused-catalog
quintain scan $model $own --report report.json; keep finished
quintain accept --all --accepted accepted.yaml --reason "Known when the gate was set up"
rm .quintain/demo*
python3 -m zipfile -c stored.zip .quintain shown report.json accepted.yaml
