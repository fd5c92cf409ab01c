#!/bin/sh
# Interesting when the tool dies from a signal, such as a segfault or a failed assertion.
set -u

# A command line, in which "$1" is the candidate.
# shellcheck disable=SC2016
default_tool='spirv-opt -O "$1" -o out.spv'
TOOL=${TOOL:-$default_tool}
# The signal that it must die from, such as SEGV or ABRT. Empty: any that a fault raises.
SIGNAL=${SIGNAL:-}
# An extended regular expression that its output must match. Empty: any output.
PATTERN=${PATTERN:-}

for candidate; do :; done
: "${candidate:?usage: crash.sh CANDIDATE}"

output=$(sh -c "$TOOL" sh "$candidate" 2>&1)
status=$?
printf '%s\nexit status %s\n' "$output" "$status"

[ "$status" -gt 128 ] || exit 1
signal=$(kill -l "$status" 2>/dev/null) || exit 1
case $signal in
    SEGV | ABRT | BUS | ILL | FPE | TRAP) [ "$signal" = "${SIGNAL:-$signal}" ] || exit 1 ;;
    *) [ "$signal" = "$SIGNAL" ] || exit 1 ;;
esac
printf '%s\n' "$output" | grep -Eq -e "${PATTERN:-^}"
