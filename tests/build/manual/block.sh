#!/usr/bin/env bash
# Prints the one code block of a Markdown page that holds some text: block.sh PAGE TEXT
set -euo pipefail

awk -v text="$2" '
  /^```/ {
    if (inside && index(code, text) && ++found) chosen = code
    inside = !inside
    code = ""
    next
  }
  { code = code $0 "\n" }
  END {
    if (found != 1) {
      printf "%s has %d code blocks with \"%s\", and CI needs one\n", FILENAME, found, text \
        > "/dev/stderr"
      exit 1
    }
    printf "%s", chosen
  }' "$1"
