#!/usr/bin/env bash
# Checks which ROCm CMake picks or refuses, and what the scripts install, on made-up machines.
set -euo pipefail
root=$(readlink -f "$(dirname "$(readlink -f "$0")")/../..")
work=$(readlink -f "$(mktemp -d)")
trap 'rm -rf "$work"' EXIT
machine=$work/machine
status=0

# Nothing else is on the PATH of a made-up machine, so it cannot find or install a real ROCm.
mkdir "$work/tools" "$work/project"
for tool in cat cmake grep ninja uname; do ln -s "$(command -v $tool)" "$work/tools"; done

# It reports the choice instead of enabling HIP, which would take a real compiler.
cat >"$work/project/CMakeLists.txt" <<END
cmake_minimum_required(VERSION 3.25)
project(choice NONE)
set(CMAKE_FIND_LIBRARY_PREFIXES lib)
set(CMAKE_FIND_LIBRARY_SUFFIXES .so)
set(_TANDEM_MACHINE $machine)
set(TANDEM_BACKEND hip)
set(CMAKE_HIP_COMPILER_LOADED TRUE)
include($root/cmake/kernel_sources.cmake)
set_property(GLOBAL PROPERTY TANDEM_LIBRARY_ROCM \$ENV{LIBRARY_ROCM})
set_property(GLOBAL PROPERTY TANDEM_LIBRARY_ROCM_VERSION \$ENV{LIBRARY_VERSION})
tandem_enable_kernel_language()
get_property(options TARGET tandem::rocm PROPERTY INTERFACE_COMPILE_OPTIONS)
message(STATUS "for \${CMAKE_HIP_ARCHITECTURES}: \${CMAKE_HIP_FLAGS} [\${options}] \${TANDEM_HIP_LIBRARY}")
END

# put PATH [LINE...]
put() {
  mkdir -p "$(dirname "$machine/$1")"
  printf '%s\n' "${@:2}" >"$machine/$1"
}

# clang PATH VERSION. Those before 20 refuse the option that CMake tries.
clang() { put "$1" '#!/bin/sh' "[ $2 -ge 20 ]" && chmod +x "$machine/$1"; }

# new_machine CODENAME [GFX_TARGET_VERSION...]
new_machine() {
  local node=0 version
  rm -rf "$machine"
  put etc/os-release "VERSION_CODENAME=$1"
  for version in 0 "${@:2}"; do
    put sys/class/kfd/kfd/topology/nodes/$((node++))/properties "gfx_target_version $version"
  done
}

# rocm FOLDER VERSION [FOLDER_OF_DEVICE_LIBRARIES]
rocm() {
  local file
  put "$1/include/hip/hip_version.h" "#define HIP_VERSION_MAJOR ${2%.*}" \
    "#define HIP_VERSION_MINOR ${2#*.}"
  for file in include/hip/hip_runtime_api.h lib/lib{amdhip64,hsa-runtime64}.so \
    "${3:-.}"/amdgcn/bitcode/{ockl,oclc_isa_version_{90a,942,1030,1100,1151}}.bc; do
    put "$1/$file"
  done
}

# expect PATTERN [VARIABLE=VALUE...] COMMAND..., whose output is put on one line without $machine.
expect() {
  local said
  said=$(env -i PATH="$machine/usr/bin:$work/tools" "${@:2}" 2>&1 || echo failed)
  said=$(tr -s '\n ' ' ' <<<"${said//$machine/}")
  # shellcheck disable=SC2053 # It is a pattern.
  [[ ${said% } == $1 ]] && return
  printf 'line %s: expected %s, but got:\n%s\n' "${BASH_LINENO[0]}" "$1" "$said"
  status=1
}
again=(cmake -G Ninja -S "$work/project" -B "$work/build")
configure=("${again[@]}" --fresh)
# APT is the version that apt offers.
# shellcheck disable=SC2016 # The inner shell expands these.
install=("$BASH" -euo pipefail -c '
  source "$0/scripts/setup.sh"
  machine_root=$1
  has_apt() { true; }
  apt_candidate() { echo "${APT:-}"; }
  install_packages() { echo "apt $*"; }
  install_hip' "$root" "$machine")

# Debian 12's own ROCm.
new_machine bookworm 90010
expect '*needs ROCm, and there is none*failed' "${configure[@]}"
expect 'apt libamdhip64-dev * rocm-device-libs clang-19 *' APT=5.2.3-8 "${install[@]}"
rocm usr 5.2 lib/x86_64-linux-gnu
clang usr/bin/clang++ 14
expect '*has no clang that compiles C++20*failed' "${configure[@]}"
clang usr/bin/clang++-19 19
expect '*5.2 in /usr, with /usr/bin/clang++-19*gfx90a: --rocm-path=/usr --rocm-dev*version=4 ?*spill*' \
  "${configure[@]}"
expect '*no device library for gfx9a0*failed' "${configure[@]}" -DCMAKE_HIP_ARCHITECTURES=gfx9a0
expect '*for gfx90a:xnack-: -g --rocm-path*' "${configure[@]}" \
  -DCMAKE_HIP_ARCHITECTURES=gfx90a:xnack- -DCMAKE_HIP_FLAGS=-g

# A GPU that is too new for it.
new_machine bookworm 110501
expect '*5.2.3 from apt cannot drive gfx1151, which needs 6.1*failed' APT=5.2.3-8 "${install[@]}"
rocm usr 5.2
clang usr/bin/clang++-19 19
expect '*5.2 in /usr cannot drive gfx1151, which needs 6.1*ROCM_PATH*failed' "${configure[@]}"
expect '*cannot drive gfx1100, which needs 5.5*' HSA_OVERRIDE_GFX_VERSION=11.0.0 "${configure[@]}"

# A newer ROCm beside it, without a compiler.
rocm home/rocm 6.1
named=ROCM_PATH=$machine/home/rocm
expect 'apt clang-19 *' "$named" "${install[@]}"
expect '*-isystem/home/rocm/include *version=5 *] /home/rocm/lib/libamdhip64.so*' "$named" \
  "${configure[@]}"
expect '*6.1 in /home/rocm*Generating done*' "${again[@]}"
expect '*ROCM_PATH is /usr, but*--fresh*' ROCM_PATH="$machine/usr" "${again[@]}"
expect '*6.1 in /home/rocm*' "${configure[@]}" "-D$named"
expect '*6.1 in /home/rocm*' HIPFLAGS="--rocm-path=$machine/home/rocm" "${configure[@]}"
expect "*ROCM_PATH is '/home', which has no*failed" ROCM_PATH="$machine/home" "${configure[@]}"
expect "*ROCM_PATH is '/home', which has no*failed" ROCM_PATH="$machine/home" "${install[@]}"
expect '*HIPCXX is*no such program*failed' "$named" HIPCXX=clang++-99 "${configure[@]}"
rm "$machine/home/rocm/lib/libhsa-runtime64.so"
expect '*/home/rocm lacks*failed' "$named" "${configure[@]}"

# AMD's own, each with its compiler.
new_machine bookworm 90402 110501 90402
rocm usr 5.2
clang usr/bin/clang++-22 22
for version in 6.2 6.10 7.0; do
  rocm opt/rocm-$version $version
  clang opt/rocm-$version/lib/llvm/bin/clang++ $((${version%.*} + 13))
done
expect '' "${install[@]}"
expect '*7.0, with /opt/rocm-7.0/lib/llvm/bin/clang++*for gfx942;gfx1151:*bitcode [[]*spill*' \
  "${configure[@]}"
expect '*7.0, with /usr/bin/clang++-22*' HIPCXX=clang++-22 "${configure[@]}"
ln -s rocm-6.10 "$machine/opt/rocm"
expect '*6.10 in /opt/rocm-6.10, with*spill*' "${configure[@]}"
ln -s "$machine/opt/rocm-6.2/lib/llvm/bin/clang++" "$machine/usr/bin/amdclang++"
expect '*6.2 in /opt/rocm-6.2, with*bitcode [[]*' HIPCXX=amdclang++ "${configure[@]}"
clang opt/rocm-6.2/bin/hipconfig 0
expect '*6.2 in /opt/rocm-6.2*' PATH="$machine/opt/rocm-6.2/bin:$work/tools" "${configure[@]}"

# An installed Tandem keeps to its own ROCm, or to one that is compatible.
library=(LIBRARY_ROCM="$machine/opt/rocm-6.2" LIBRARY_VERSION=6.2)
expect '*uses ROCm 6.2*' "${library[@]}" "${configure[@]}"
expect '*uses ROCm 6.10*' "${library[@]}" ROCM_PATH="$machine/opt/rocm" "${configure[@]}"
expect '*built with ROCm 6.2, and /opt/rocm-7.0 has 7.0*failed' "${library[@]}" \
  ROCM_PATH="$machine/opt/rocm-7.0" "${configure[@]}"

# Debian 13's, whose device libraries lie inside the clang that they are for.
new_machine trixie 110000
expect 'apt libamdhip64-dev libhsa-runtime-dev hipcc' APT=5.7.1-6 "${install[@]}"
rocm usr 5.7 lib/llvm-17/lib/clang/17
clang usr/lib/llvm-17/bin/clang++ 17
clang usr/bin/clang++-19 19
expect '*5.7 in /usr, with /usr/lib/llvm-17/bin/clang++*17/amdgcn/bitcode [[]*' "${configure[@]}"

# ROCm 7.14's layout, without the links that a full installation adds.
new_machine noble 110501
for version in 7.9 7.14; do
  rocm opt/rocm/core-$version $version lib/llvm
  clang opt/rocm/core-$version/lib/llvm/bin/clang++ 23
done
expect '' "${install[@]}"
expect '*7.14, with /opt/rocm/core-7.14/lib/llvm/bin/clang++*14/lib/llvm/amdgcn/bitcode*' \
  "${configure[@]}"
ln -s core-7.9 "$machine/opt/rocm/core"
expect '*7.9 in /opt/rocm/core-7.9, with*' ROCM_PATH="$machine/opt/rocm" "${configure[@]}"

# Fedora 42's and 44's.
for libraries in 18 20/lib; do
  new_machine '' 110000
  rocm usr 6.3 lib64/rocm/llvm/lib/clang/$libraries
  mv "$machine"/usr/lib/*.so "$machine/usr/lib64"
  clang usr/lib64/rocm/llvm/bin/clang++ ${libraries%/*}
  expect "*with /usr/lib64/rocm/llvm/bin/clang++*$libraries/amdgcn/bitcode*lib64/libamdhip64.so*" \
    "${configure[@]}"
done
exit $status
