#!/usr/bin/env bash
# Runs the passes that each case's first line names, and checks the IR that they give:
# check_passes.sh LLVM_TOOLS PLUGIN CASE...
set -euo pipefail
status=0
for case in "${@:3}"; do
  passes=$(sed -n '1s/^; PASSES: //p' "$case")
  "$1/opt" --load-pass-plugin="$2" --passes="$passes" -S "$case" | "$1/FileCheck" "$case" || status=1
done
exit $status
