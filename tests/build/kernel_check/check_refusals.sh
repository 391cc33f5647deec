#!/usr/bin/env bash
# Builds the sources here as a user's project would: check_refusals.sh NVCC [OPTION...]
#
# The project has Tandem as a subdirectory, but only its own files are compiled, not the library.
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
work=$(mktemp -d "${TMPDIR:-/tmp}/kernel check.XXXXXX")
trap 'rm -rf "$work"' EXIT

fail() {
  cat "$work/log"
  echo "$*"
  exit 1
}

cat >"$work/CMakeLists.txt" <<END
cmake_minimum_required(VERSION 3.25)
project(user LANGUAGES CXX)
add_subdirectory("$here/../../.." tandem EXCLUDE_FROM_ALL)
macro(add_objects name source)
  add_library(\${name} OBJECT)
  tandem_kernel_sources(\${name} "$here/\${source}")
  target_link_libraries(\${name} PRIVATE tandem::tandem)
  target_compile_options(\${name} PRIVATE \${ARGN})
  set_target_properties(\${name} PROPERTIES OPTIMIZE_DEPENDENCIES ON)
endmacro()
foreach(source deleted_calls.cpp host_variables.cpp indirect_calls.cpp)
  cmake_path(GET source STEM stem)
  add_objects(sound_\${stem} \${source} -Werror=all-warnings -lineinfo --keep)
  add_objects(faulty_\${stem} \${source} -DFAULTY)
endforeach()
add_objects(relocatable indirect_calls.cpp -DFAULTY -rdc=true)
set(TANDEM_CHECK_KERNELS OFF)
add_objects(unchecked deleted_calls.cpp -DFAULTY)
END
cmake -G Ninja -S "$work" -B "$work/build" -DTANDEM_BACKEND=cuda -DCMAKE_CUDA_COMPILER="$1" \
  -DCMAKE_CUDA_FLAGS="${*:2}" -DCMAKE_CUDA_ARCHITECTURES=90 >"$work/log" 2>&1 ||
  fail "the project does not configure"

build() { cmake --build "$work/build" --target "$1" >"$work/log" 2>&1; }

# expect_refusals SOURCE CURE...: each marked line is named, with its mark's word in the message.
expect_refusals() {
  local named marked cure
  build "sound_$1" || fail "the correct code of $1.cpp was refused"
  if build "faulty_$1"; then fail "the faults of $1.cpp went unnoticed"; fi
  named=$(sed -nE "s/.*$1\.cpp:([0-9]+): error: .*(deletes|variable|virtual|pointer).*/\1 \2/p" \
    "$work/log" | sort -n)
  marked=$(grep -n '// refused: ' "$here/$1.cpp" | sed 's/:.*refused://')
  [[ $named == "$marked" ]] || fail "these lines should have been named: ${marked//$'\n'/, }"
  for cure in "${@:2}"; do
    grep -qF "$cure" "$work/log" || fail "the message does not mention $cure"
  done
  [[ -z $(find "$work/build/CMakeFiles/faulty_$1.dir" -name '*.o') ]] || fail "an object was left"
}

expect_refusals host_variables tandem::Array
expect_refusals indirect_calls tandem::visit "known.Base::" "a std::variant" "std::visit takes one"
expect_refusals deleted_calls TANDEM_KERNEL
grep -q '^  in under_recursion$' "$work/log" || fail "the function is not named"
grep -qE '^  from .*deleted_calls\.cpp:[0-9]+ in faulty$' "$work/log" || fail "nor is the kernel"

# The optimised code, in which a deleted path would be missing.
ptx=$work/build/deleted_calls.ptx
if grep -q '^\.target.*debug' "$ptx"; then fail "the check overwrote the files of --keep"; fi
code_of() { sed -n "/\.entry $1(/,/^}/p" "$ptx"; }
while read -r kernel; do
  [[ $(code_of "$kernel") == *trap\;* ]] || fail "$kernel does not trap"
done < <(grep -o 'traps_[a-z]*' "$here/deleted_calls.cpp")
[[ $(code_of compares) == *ld*.u8* ]] || fail "the comparisons read no characters"

build relocatable || true
grep -q 'which nvcc deletes' "$work/log" || fail "separate compilation switches the check off"
if grep -E 'error: .*(virtual call|through a pointer)' "$work/log"; then
  fail "under separate compilation, another file can have made these objects"
fi

build unchecked || fail "TANDEM_CHECK_KERNELS does not switch the check off"
