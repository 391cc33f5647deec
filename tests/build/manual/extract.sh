#!/usr/bin/env bash
# Writes each C++ block of the README and the manual to a file: extract.sh DIR
#
# The Nth block of a page becomes DIR/PAGE-N.cpp if it has a `main`, and DIR/PAGE-N.inc otherwise.
set -euo pipefail
mkdir -p "$1"
dir=$(readlink -f "$1")
cd "$(dirname "$(readlink -f "$0")")/../../.."

awk -v dir="$dir" '
  FNR == 1 { page = FILENAME; gsub(/.*\/|\.md$/, "", page); number = 0 }
  inside && /^ *(```|~~~)/ {
    inside = 0
    printf "%s", code > (dir "/" page "-" number (code ~ /int main\(/ ? ".cpp" : ".inc"))
  }
  inside { code = code $0 "\n" }
  tolower($0) ~ /^ *(```|~~~)[`~ ]*(cpp|c\+\+|cxx|cuda|hip)/ {
    inside = 1
    number++
    code = "#line " FNR + 1 " \"" FILENAME "\"\n"
  }' README.md docs/*.md
