#!/bin/sh
# Interesting when the tool succeeds, but a checker rejects what it wrote.
set -u

# Command lines. TOOL reads the candidate "$1" and writes "$2"; CHECK reads that file as "$1".
# shellcheck disable=SC2016
default_tool='spirv-opt -O "$1" -o "$2"' default_check='spirv-val "$1"'
TOOL=${TOOL:-$default_tool}
CHECK=${CHECK:-$default_check}
# An extended regular expression that the checker's complaint must match. Empty: any complaint.
PATTERN=${PATTERN:-}

for candidate; do :; done
: "${candidate:?usage: bad-output.sh CANDIDATE}"

# A folder of its own keeps parallel tests apart under --cwd too.
scratch=$(mktemp -d ./bad-output.XXXXXX) || exit 2
trap 'rm -rf "$scratch"' EXIT

sh -c "$TOOL" sh "$candidate" "$scratch/output" || exit 1
[ -e "$scratch/output" ] || { echo "the tool wrote no output"; exit 1; }

complaint=$(sh -c "$CHECK" sh "$scratch/output" 2>&1)
status=$?
printf '%s\nchecker exit status %s\n' "$complaint" "$status"
case $status in
    0) exit 1 ;;
    126 | 127) exit 2 ;; # The checker could not start, which says nothing about the output.
esac
printf '%s\n' "$complaint" | grep -Eq -e "${PATTERN:-^}"
