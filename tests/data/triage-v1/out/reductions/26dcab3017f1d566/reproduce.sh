#!/bin/sh
# Runs the test on reduced.spv, and exits as that does.
beside=$(dirname "$0")
work=$(mktemp -d) || exit
trap 'rm -rf "$work"' EXIT
trap 'exit 130' INT
trap 'exit 143' TERM
export TMPDIR="$work" SPV_REDUCE_SLOT=0
module=$work/candidate.spv
cp "$beside/reduced.spv" "$module" || exit
cd "$work" || exit
here=/fuzz
"${here}"/./tool.sh "${module}"
