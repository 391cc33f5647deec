#!/usr/bin/env bash
# Runs an nvcc command that compiles one file, and fails if a kernel in it can reach code or a
# variable that only the CPU has: check_kernels.sh NVCC ARGUMENT...
#
# nvcc puts null in place of the address of either, and its optimiser then removes the path that
# leads there. So this compiles the file once more, to unoptimised PTX, for kernel_check/ to read.
#
# Objects that a kernel made, addresses that device code took, a constant's value, a literal and a
# function's own constexpr table all pass. The check cannot tell the first two from the CPU's, and
# misses:
#
# - an indirect call, if the file's device code has a possible target: parameters and result of the
#   same sizes, and the same virtual slot;
# - under separate compilation, every indirect call, and what only another file's kernels reach;
# - a variable whose address is stored before use, other than an array's, or passed as a pointer
#   that may be meant to be null;
# - every architecture but the last one listed.
#
# It slows the build, and in CMake needs a Ninja or Makefile generator, since it is a
# CUDA_COMPILER_LAUNCHER. Without CMake, put it before the nvcc command. Set TANDEM_CHECK_KERNELS
# off for kernels that call objects made by another file's kernels without separate compilation.
set -euo pipefail

"$@"

again=()
output=
relocatable=0
# PTX is for one architecture: the last one named, or else one that every supported nvcc knows.
architecture=90
note_architecture() {
  if [[ $1 =~ (compute|sm|lto)_([0-9]+[a-z]?) ]]; then architecture=${BASH_REMATCH[2]}; fi
}
while (($# > 0)); do
  case $1 in
    -o | --output-file) output=$2 && shift ;;
    -arch | --gpu-architecture | -gencode | --generate-code) note_architecture "$2" && shift ;;
    -arch=* | --gpu-architecture=* | -gencode=* | --generate-code=*) note_architecture "$1" ;;
    -MF | -MT | -code | --gpu-code | -dopt | --dopt | -Ofc | --Ofast-compile) shift ;;
    -code=* | --gpu-code=* | -dopt=* | --dopt=* | -Ofc=* | --Ofast-compile=*) ;;
    -c | --compile | -ptx | --ptx | -cubin | --cubin | -fatbin | --fatbin | -dlto) ;;
    -keep | --keep | -save-temps | --save-temps) ;;
    -MD | -MMD | -MP | -G | --device-debug | -lineinfo | --generate-line-info) ;;
    -dc | --device-c | -rdc=true | --relocatable-device-code=true) relocatable=1 ;;
    -rdc | --relocatable-device-code) if [[ $2 == true ]]; then relocatable=1; fi && shift ;;
    # What follows these is another program's option.
    -Xcompiler | --compiler-options | -Xptxas | --ptxas-options) again+=("$1" "$2") && shift ;;
    *) again+=("$1") ;;
  esac
  shift
done
((!relocatable)) || again+=(-rdc=true)

work=$(mktemp -d)
passed=false
# An output that stayed would look up to date to the next build.
trap 'rm -rf "$work"; $passed || rm -f -- "$output"' EXIT

if ! "${again[@]}" -w -G -ptx "-arch=compute_$architecture" -o "$work/ptx" >"$work/log" 2>&1; then
  cat "$work/log" >&2
  echo "Tandem cannot check the kernels of this file, since it does not compile with -G." \
    "Set TANDEM_CHECK_KERNELS to OFF to go without that check." >&2
  exit 1
fi

programs=()
for program in "$(dirname "$0")"/kernel_check/*.awk; do programs+=(-f "$program"); done
if ! LC_ALL=C awk -v relocatable=$relocatable "${programs[@]}" "$work/ptx" >"$work/report"; then
  { c++filt --no-params <"$work/report" 2>/dev/null || cat "$work/report"; } >&2
  exit 1
fi
passed=true
