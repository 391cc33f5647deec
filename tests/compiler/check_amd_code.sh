#!/usr/bin/env bash
# Lifts the loops of amd_loops.cpp, and reads their code for each of the plugin's architectures:
# check_amd_code.sh LLVM_TOOLS PLUGIN COMPILER_OPTION...
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

TANDEM_KEEP_LIFTED=$work "$1/clang++" -std=c++20 -O2 -flto=full -fpass-plugin="$2" -fPIC -shared \
  -fuse-ld=lld -Wl,--load-pass-plugin="$2" "${@:3}" "$here/amd_loops.cpp" -o "$work/linked"

fail() { echo "${code##*/} $*" >&2 && exit 1; }

# Whether the innermost loop around each 64-bit swap calls `poll`, and that reads the clock.
# Comments name a block's loop.
swaps_watch_clock() {
  awk '/^[A-Za-z_]/ { is_poll = /4poll/ }
       /^(\.LBB|; %bb\.)/ { block = substr($1, 3, length($1) - 3); loop = "none" }
       /in Loop: Header=/ { loop = $0; sub(/.*Header=/, "", loop); sub(/ .*/, "", loop) }
       /Loop Header:/ { loop = block }
       /_atomic_swap_(x2|b64)/ { swaps[loop] }
       /4poll.*@rel32/ && loop != "none" { polls[loop] }
       /s_memrealtime|s_memtime|MSG_RTN_GET_REALTIME/ && is_poll { has_clock = 1 }
       END { for (loop in swaps) if (!(loop in polls && has_clock)) exit 1 }' "$1"
}

for code in "$work"/*.s; do
  object=${code%.s}
  [[ -s $code && -s $object ]] || fail "did not compile"
  cat "$code" >>"$work/all-${object##*.}"
  # Only support/ may go beyond PCIe's three, with `or` and `and` on the mirror's 32-bit states. On
  # gfx942, `sc1` shows which atomics are for the CPU's memory.
  if grep -Eo '(flat|global|buffer)_atomic_\w+' "$code" |
    grep -Ev '_atomic_((add|swap|cmpswap)(_x2|_[bu]32|_[bu]64)?|(or|and)(_b32)?)$' ||
    grep -E '_atomic_(or|and) .* sc1' "$code"; then
    fail "has atomics that PCIe drops"
  fi
  # A lane can wait for another of its wave, which cannot move meanwhile. Only the clock ends that.
  swaps_watch_clock "$code" || fail "waits for a lock for ever"
  if grep -q 'SGPR spill to VGPR lane' "$code"; then
    fail "spills scalar registers in the way that LLVM miscompiles"
  fi
  if grep -E 'value_kind: +hidden_|uses_dynamic_stack: +true' "$code"; then
    fail "needs more of HIP than a launch"
  fi
done

for code in "$work"/all-*; do
  for operation in add swap cmpswap; do
    grep -Eq "_atomic_${operation}_(x2|[bu]64)" "$code" || fail "has lost the loops' $operation"
  done
done
