# shellcheck shell=bash
# Runs the manual's commands word for word. A part of .ci/run.
#
# They build into build/PRESET, where people keep the builds that they measure with. So they run in
# a copy of the working tree, with a home folder of their own.

copy=$(realpath -m "$TANDEM_BUILD_ROOT/copy")

# It keeps the copy's builds and the sources' times, so only what changed is compiled again.
refresh_copy() {
  mkdir -p "$copy"
  find "$copy" -mindepth 1 -maxdepth 1 ! -name build -exec rm -rf {} +
  git ls-files -z --cached --others --exclude-standard |
    tar --create --format=posix --ignore-failed-read --null --files-from - |
    tar --extract --no-same-owner --directory "$copy"
  # Some tests read public graphs from beside the checkout, if they are there.
  ln -sfn "$PWD/../shared" "$copy/../shared"
}

# in_copy COMMAND... Its messages name the real sources, so that nobody edits the copy's.
in_copy() {
  (
    cd "$copy" || exit
    TANDEM_BUILD_ROOT=build "$@"
  ) 2>&1 | sed -uE "s#$copy/([^b]|b[^u])#$PWD/\1#g" # All but build/.
}

# run_documented PAGE TEXT runs each line of the page's block that holds TEXT.
run_documented() {
  local block line lines
  block=$(tests/build/manual/block.sh "$1" "$2")
  mapfile -t lines <<<"$block"
  for line in "${lines[@]}"; do
    say "$1: $line"
    in_copy env HOME="$copy/build/home" CMAKE_BUILD_PARALLEL_LEVEL="$(job_count)" \
      bash -o pipefail -c "$line"
  done
}
