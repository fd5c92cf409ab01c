#!/usr/bin/env bash
# Compares the interpreter with the driver on each compute and fragment entry point of the .spv files
# under a folder, and prints the counts. Needs spirv-dis.
#
#   benches/agreement.sh EXECUTABLE FOLDER [FLAGS OF RUN]...
#
# Standard error gets a line for each run: the module, the entry point, the data and the verdict.
set -euo pipefail

if (($# < 2)) || [[ ! -d $2 ]]; then
    echo "usage: $0 EXECUTABLE FOLDER [FLAGS OF RUN]..." >&2
    exit 2
fi
executable=$1 folder=$2
shift 2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# The default pattern makes wild floats and indices, so tamer data gets more shaders compared.
kinds=(pattern floats integers)
declare -A values=(
    [floats]='"f32": [0.75, 1.3, 0.21, 2.5, 0.9, 0.37, 1.9, 0.6, 3.1, 0.125, 1.1, 0.45, 2.2, 0.83, 1.6, 0.3, 1]'
    [integers]='"u32": [1, 2, 1, 3, 2, 1, 4, 1, 3, 2, 5, 1, 2]'
)
outcomes=([0]=agree [3]=crash [4]="driver's error" [5]=hang [6]='device lacks something' [7]='not valid Vulkan'
    [8]='not handled on the driver' [9]=disagree [10]=undefined [11]=endless [12]=unsupported)
# An entry point's overall verdict is the first of these that any data gave it.
ranking=(9 3 5 4 0 6 8 10 11 12 7 1 2)

# Fills the push constants and each binding that the listing names.
inputs() {
    if [[ $1 == pattern ]]; then
        echo '{"version": 1}'
        return
    fi
    awk -v values="${values[$1]}" '
        $1 == "OpDecorate" && $3 == "DescriptorSet" { set[$2] = $4 }
        $1 == "OpDecorate" && $3 == "Binding" { binding[$2] = $4 }
        END {
            printf "{\"version\": 1, \"push_constants\": [{%s, \"repeat_to\": 256}], \"buffers\": [", values
            for (id in binding) if (!seen[set[id] + 0, binding[id]]++)
                printf "%s{\"set\": %d, \"binding\": %s, \"data\": [{%s, \"repeat_to\": 65536}]}",
                    count++ ? ", " : "", set[id], binding[id], values
            print "]}"
        }' "$scratch/listing"
}

# The cause of undefined behaviour or the name of what is unsupported, without the instruction.
cause() {
    case $1 in
    10) sed -E 's/.*(which comes from|undefined:) //; s/: .*//' <<<"$2" ;;
    12) sed -E 's/^not interpreted: the interpreter does not support //; s/: .*//' <<<"$2" ;;
    esac
}

declare -A counts
count() {
    local row=${outcomes[$2]:-no run}
    counts[$1:$row]=$((${counts[$1:$row]:-0} + 1))
    echo "$row" >>"$scratch/rows"
    if [[ -n $3 ]]; then
        counts[$1:$row: $3]=$((${counts[$1:$row: $3]:-0} + 1))
        echo "$row: $3" >>"$scratch/rows"
    fi
}

modules=0 entries=0 unread=0
while IFS= read -r -d '' module; do
    if ! spirv-dis --raw-id "$module" -o "$scratch/listing" 2>/dev/null; then
        ((++unread))
        continue
    fi
    mapfile -t names < <(sed -nE 's/^ *OpEntryPoint (GLCompute|Fragment) %[0-9]+ "([^"]*)".*/\2/p' "$scratch/listing" | sort -u)
    ((${#names[@]} == 0)) || ((++modules))
    for name in "${names[@]}"; do
        ((++entries))
        details=()
        code=0
        for kind in "${kinds[@]}"; do
            # No other data would change these two verdicts.
            if ((code == 7 || code == 12)); then
                count "$kind" "$code" "${details[code]}"
                continue
            fi
            inputs "$kind" >"$scratch/inputs.json"
            run=("$executable" run "$module" --entry "$name" --inputs "$scratch/inputs.json")
            code=0
            verdict=$("${run[@]}" --compare "$@" 2>"$scratch/errors" </dev/null) || code=$?
            ((code < 128)) || exit "$code"
            [[ -n $verdict ]] || verdict=$(<"$scratch/errors")
            printf '%q\t%q\t%s\t%s\n' "$module" "$name" "$kind" "${verdict//$'\n'/ }" >&2
            detail=$(cause "$code" "${verdict%%$'\n'*}")
            # A shader that leaves no trace agrees with any driver.
            if ((code == 0)); then
                trace=$("${run[@]}" --interpret --no-validate -o "$scratch/picture.png" 2>/dev/null </dev/null)
                [[ $trace =~ rows\ changed|pixels ]] || detail='no output'
            fi
            count "$kind" "$code" "$detail"
            if [[ ! -v details[code] || -z $detail ]] || ((code != 0)); then
                details[code]=$detail
            fi
        done
        for code in "${ranking[@]}"; do
            if [[ -v details[code] ]]; then
                count overall "$code" "${details[code]}"
                break
            fi
        done
    done
done < <(find "$folder" -name '*.spv' -print0 | sort -z)

echo "$entries entry points in $modules modules; spirv-dis cannot read $unread more files"
((entries > 0)) || exit 0
printf '%9s' "${kinds[@]}" overall
echo
while IFS= read -r row; do
    for kind in "${kinds[@]}" overall; do
        printf '%9d' "${counts[$kind:$row]:-0}"
    done
    [[ $row == *': '* ]] && echo "      ${row#*: }" || echo "  $row"
done < <(LC_ALL=C sort -u "$scratch/rows")
