#!/bin/sh
# Interesting when the tool prints a certain message, whatever its exit status.
set -u

# A command line, in which "$1" is the candidate.
# shellcheck disable=SC2016
default_tool='spirv-cross --vulkan-semantics "$1"'
TOOL=${TOOL:-$default_tool}
# An extended regular expression. Leave out ids and line numbers: they change as the module shrinks.
PATTERN=${PATTERN:-SPIRV-Cross threw an exception}

for candidate; do :; done
: "${candidate:?usage: message.sh CANDIDATE}"

output=$(sh -c "$TOOL" sh "$candidate" 2>&1)
printf '%s\n' "$output"
printf '%s\n' "$output" | grep -Eq -e "$PATTERN"
