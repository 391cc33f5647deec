#!/usr/bin/env bash
# Has NVIDIA's assembler take the code of each loop that a project's links kept:
# check_ptx.sh PTXAS FOLDER
set -euo pipefail
# A test takes the root of a float, which must be the exact one.
grep -q 'sqrt\.rn\.f32' "$2"/*.ptx
for code in "$2"/*.ptx; do
  if ! grep -q '\.entry tandem_loop' "$code" || grep '\.extern \.func' "$code"; then
    echo "$code has no kernel, or calls what it does not define" >&2
    exit 1
  fi
  "$1" --gpu-name sm_90 --opt-level 0 "$code" --output-file /dev/null
done
