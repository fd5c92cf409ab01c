#!/bin/sh
# Interesting when the tool is still running after a time limit. Needs timeout(1).
set -u

# A command line, in which "$1" is the candidate.
# shellcheck disable=SC2016
default_tool='spirv-opt -O "$1" -o out.spv'
TOOL=${TOOL:-$default_tool}
# Seconds. Keep it well above a healthy run on a busy machine, and below spv-reduce's --timeout.
LIMIT=${LIMIT:-3}

for candidate; do :; done
: "${candidate:?usage: hang.sh CANDIDATE}"

# The tool's own status cannot tell a hang from, say, a kill for lack of memory, so a run that
# ends by itself says so on descriptor 3. KILL, because a hung tool may ignore anything milder.
# shellcheck disable=SC2016
progress=$(timeout -s KILL "$LIMIT" sh -c \
    'printf started >&3; sh -c "$1" sh "$2" 3>&-; printf " and ended" >&3' \
    sh "$TOOL" "$candidate" 3>&1 >&2)
echo "the tool ${progress:-did not start}"
[ "$progress" = started ]
