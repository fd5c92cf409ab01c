#!/bin/sh
# Reduces each fault of corpus/defined/faults.txt with --defined, and prints size, tests and verdict.
#
#   benches/wrong-results.sh SPV_REDUCE HARNESS [FLAG...]
#
# HARNESS is a folder with two programs that read FAULT="FROM TO", the opcodes that a faulty driver
# swaps: test.sh, the interestingness test, and judge, which checks a result on healthy drivers.
set -eu
reduce=$1 harness=$2
shift 2
shaders=$(dirname "$0")/../corpus/defined
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

while read -r shader from to what; do
    export FAULT="$from $to"
    printf '%s, %s: ' "$shader" "$what"
    if "$reduce" "$shaders/$shader.comp.spv" --test "$harness/test.sh" --defined -q -o "$work/out.spv" \
        --report "$work/run.json" "$@" </dev/null; then
        printf '%s tests, ' "$(jq .tests "$work/run.json")"
        "$harness/judge" "$work/out.spv" || true
    fi
done <"$shaders/faults.txt"
