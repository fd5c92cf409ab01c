#!/usr/bin/env bash
# Times the grouping of many files beside `xargs -P`, and prints its peak memory.
#
#   benches/triage.sh SPV_REDUCE FOLDER all|failing COUNT PROGRAM ARGUMENT...
#
# The files are copies of all, or of the failing, modules in FOLDER, made distinct by the generator's
# number in the header. Modules that end the command with a signal are left out, since xargs would
# stop there. One ARGUMENT is {}.
set -euo pipefail
reduce=$1 folder=$2 which=$3 count=$4
shift 4
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

modules=()
while IFS= read -r -d '' module; do
    status=0
    { "${@/'{}'/$module}" || status=$?; } &>/dev/null </dev/null
    if ((status < 126)) && [[ $which == all || $status != 0 ]]; then
        modules+=("$module")
    fi
done < <(find "$folder" -name '*.spv' -print0 | sort -z)

mkdir "$work/in"
for ((number = 0; number < count; number++)); do
    module=${modules[number % ${#modules[@]}]}
    printf -v generator '\\x%02x\\x%02x' $((number % 256)) $((number / 256 % 256))
    { head -c 8 "$module"; printf %b "$generator"; tail -c +11 "$module"; } >"$work/in/$number"
done
find "$work/in" -type f >"$work/list"
echo "$count files from ${#modules[@]} modules, $(du -sh --apparent-size "$work/in" | cut -f1)"

timed() { command time -q -o "$work/time" -f '%e %M' "$@"; }
for _ in 1 2 3; do
    timed xargs -a "$work/list" -P "$(nproc)" -I '{}' "$@" &>/dev/null || (($? == 123))
    read -r theirs _ <"$work/time"
    rm -rf "$work/out"
    timed "$reduce" triage "$work/in" --crash "${*@Q}" --step-limit 0 -q -o "$work/out"
    read -r ours kilobytes <"$work/time"
    awk "BEGIN { printf \"xargs $theirs s, triage $ours s, ratio %.2f, %d MB\n\", $ours / $theirs, $kilobytes / 1024 }"
done
