#!/bin/sh
# Rebuilds and validates every .spv in this folder. README.md lists the tools.
set -eu
cd "$(dirname "$0")"

# shader SOURCE TARGET_ENV [GLSLANG_FLAG...]
shader() {
    source=$1 target=$2
    shift 2
    glslangValidator --quiet -V --target-env "$target" "$@" "$source" -o "$source.spv"
    spirv-val --target-env "$target" "$source.spv"
}

shader demo.frag vulkan1.1
shader tonemap.frag vulkan1.0
shader skinning.vert vulkan1.0
shader cascades.geom vulkan1.0
shader terrain.tesc vulkan1.0
shader terrain.tese vulkan1.0
shader histogram.comp vulkan1.1
shader meshlets.task vulkan1.3
shader meshlets.mesh vulkan1.3
shader paths.rgen vulkan1.2
shader paths.rchit vulkan1.2
shader particles.hlsl vulkan1.1 -D -S comp -e main -Od
for each in defined/*.comp; do shader "$each" vulkan1.1; done

# The debug info records the working folder. Make that ".", so that every clone builds the same file.
shader debug-info.frag vulkan1.2 -gVS
assembly=$(spirv-dis --raw-id debug-info.frag.spv | sed 's|OpString "/.*"$|OpString "."|')
printf '%s\n' "$assembly" | spirv-as --target-env vulkan1.2 --preserve-numeric-ids - -o debug-info.frag.spv
spirv-val --target-env vulkan1.2 debug-info.frag.spv

shader ssa.comp vulkan1.1
spirv-opt --target-env=vulkan1.1 -O ssa.comp.spv -o ssa.comp.spv
spirv-val --target-env vulkan1.1 ssa.comp.spv

# At -O1, clang marks loops "do not unroll" and the translator misplaces their OpLoopMerge.
bitcode=$(mktemp)
trap 'rm -f "$bitcode"' EXIT
"${CLANG:-clang-15}" -c -emit-llvm -O2 -target spir64 -cl-std=CL1.2 \
    -Xclang -no-opaque-pointers sparse.cl -o "$bitcode"
"${LLVM_SPIRV:-llvm-spirv-15}" --spirv-max-version=1.0 "$bitcode" -o sparse.cl.spv
spirv-val --target-env opencl1.2 sparse.cl.spv
