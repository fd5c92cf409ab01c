#!/bin/sh
# Interesting when two tools both succeed, but print different results.
set -u

# Command lines, in which "$1" is the candidate. Each prints its result on standard output.
# The example asks whether an optimiser pass changes what reflection reports.
# shellcheck disable=SC2016
default_a='spirv-cross "$1" --reflect' default_b='spirv-opt --merge-blocks "$1" -o - | spirv-cross - --reflect'
TOOL_A=${TOOL_A:-$default_a}
TOOL_B=${TOOL_B:-$default_b}
# An extended regular expression that a line of the diff must match. Empty: any difference.
PATTERN=${PATTERN:-}

for candidate; do :; done
: "${candidate:?usage: differ.sh CANDIDATE}"

# A folder of its own keeps parallel tests apart under --cwd too.
scratch=$(mktemp -d ./differ.XXXXXX) || exit 2
trap 'rm -rf "$scratch"' EXIT

sh -c "$TOOL_A" sh "$candidate" >"$scratch/a" || exit 1
sh -c "$TOOL_B" sh "$candidate" >"$scratch/b" || exit 1

difference=$(diff "$scratch/a" "$scratch/b")
case $? in
    0) echo "the results are the same"; exit 1 ;;
    1) printf '%s\n' "$difference" ;;
    *) exit 2 ;;
esac
printf '%s\n' "$difference" | grep -Eq -e "${PATTERN:-^}"
