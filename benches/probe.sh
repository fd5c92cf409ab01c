#!/usr/bin/env bash
# Probes every .spv file under a folder, with the Khronos validation layer on, and prints the counts.
#
#   benches/probe.sh EXECUTABLE FOLDER [FLAGS OF PROBE]...
#
# Standard error gets a line for each module that does not build or that the layer objects to.
set -euo pipefail

if (($# < 2)) || [[ ! -d $2 ]]; then
    echo "usage: $0 EXECUTABLE FOLDER [FLAGS OF PROBE]..." >&2
    exit 2
fi
executable=$1 folder=$2
shift 2

export VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation
# The loader skips a missing layer in silence, and every count of its errors would be zero.
if ! VK_LOADER_DEBUG=layer "$executable" probe "$(dirname "$0")/../corpus/histogram.comp.spv" "$@" 2>&1 |
    grep "Insert instance layer.*$VK_INSTANCE_LAYERS" >/dev/null; then
    echo "the probe does not run under the validation layer; is it installed?" >&2
    exit 1
fi

# The layer's own SPIRV-Tools and tables of capabilities, which may be older or newer than ours.
about_module='InconsistentSpirv|VkShaderModuleCreateInfo-pCode|does not contain valid spirv'
about_module+='|with spirv-opt but failed|spirv-val produced an error'
# A structure or an extension that the driver has and the layer has never heard of.
newer_than_layer='unknown VkStructureType|is not supported by this layer'

outcomes=([0]=built [1]='no probe' [3]=crash [4]="driver's error" [5]=hang [6]='device lacks something'
    [7]='not valid Vulkan' [8]='not handled')
counts=(0 0 0 0 0 0 0 0 0)
total=0 rejected=0 too_new=0 our_calls=0 clean=0

while IFS= read -r -d '' module; do
    code=0
    output=$("$executable" probe "$module" "$@" 2>&1) || code=$?
    ((code < 128)) || exit "$code"
    [[ -v outcomes[code] ]] || code=1
    ((++total, ++counts[code]))
    ((code == 0)) || printf '%q\t%s\n' "$module" "$(grep -Em 1 '^(crash|driver error|hang|unsupported|invalid|unhandled|error): ' <<<"$output")" >&2

    errors=$(grep '^validation layer: error' <<<"$output" || true)
    ours=$(grep -Ev "$about_module|$newer_than_layer" <<<"$errors" || true)
    if grep -Eq "$about_module" <<<"$errors"; then
        ((++rejected))
    elif [[ -n $errors && -z $ours ]]; then
        ((++too_new))
    fi
    if [[ -n $ours ]]; then
        ((++our_calls))
        printf '%q\t%s\n' "$module" "${ours%%$'\n'*}" >&2
    elif ((code == 0)); then
        ((++clean))
    fi
done < <(find "$folder" -name '*.spv' -print0 | sort -z)

row() { printf '%6d  %s\n' "$1" "$2"; }
row "$total" modules
for code in "${!outcomes[@]}"; do
    row "${counts[code]}" "${outcomes[code]}"
done
eligible=$((total - counts[6] - counts[7]))
echo
row "$eligible" 'valid and supported'
row "$clean" "built with no layer error about our calls ($((eligible ? 100 * clean / eligible : 0))%)"
row "$our_calls" 'layer error about our calls'
row "$rejected" 'layer rejects the module itself'
row "$too_new" "layer does not know one of the device's extensions"
