#!/usr/bin/env bash
# Checks that each link in the manual leads to a file, and to a heading in it: check_links.sh ROOT
set -euo pipefail
cd "$1"

anchors() { sed -nE 's/^#+ //p' "$1" | tr '[:upper:] ' '[:lower:]-' | tr -cd 'a-z0-9_\n-'; }

status=0
# shellcheck disable=SC2016 # The backticks are Markdown's.
for page in README.md CHANGELOG.md CONTRIBUTING.md docs/*.md; do
  while read -r link; do
    file=${link%%#*}
    file=$(dirname "$page")/${file:-${page##*/}}
    if [[ ! -e $file ]] || { [[ $link == *#* ]] && ! grep -qxF -- "${link#*#}" <(anchors "$file"); }; then
      echo "$page: the link to $link leads nowhere" >&2
      status=1
    fi
  done < <(sed -E '/^`{3}/,/^`{3}/d' "$page" | grep -oP '\]\(\K(?!https?:)[^) ]+(?=\))')
done
exit $status
