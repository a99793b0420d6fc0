#!/usr/bin/env bash
# Runs the `sh` blocks of each page in order, as a reader would. Blocks that cannot run here are fenced as `bash`.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/lib.sh"

pages=("$project"/*.md "$project/docs")

run_page() {
  mkdir bin
  ln -s "$rmqconform" bin/rmqconform
  ln -s "$project/captures" captures
  {
    # shellcheck disable=SC2016 # For the page's own shell.
    echo 'trap '\''kill $(jobs -p) 2>/dev/null || true; wait'\'' EXIT'
    # shellcheck disable=SC2016 # The backquotes are Markdown's.
    sed -n '/^```sh$/,/^```$/{/^```/!p}' "$1"
  } >page.sh
  PATH=$PWD/bin:$PATH exits 0 timeout 600 bash -ex -o pipefail page.sh
}

while read -r page; do
  name=${page#"$project/"}
  eval "test_${name//[^a-zA-Z]/_}() { run_page $(printf %q "$page"); }"
done < <(grep -lrx '```sh' "${pages[@]}")

# The anchors that GitHub gives to a page's headings.
anchors_of() {
  # shellcheck disable=SC2016 # The backquotes are Markdown's.
  sed -nE '/^```/,/^```/d; /^#+ /{s/^#+ //; s/[^[:alnum:] _-]//g; s/ /-/g; s/.*/\L&/p}' "$1"
}

test_every_link_leads_to_a_file_and_a_heading() {
  local page link file links=0
  while IFS=: read -r page link; do
    link=${link#](}
    file=$(dirname "$page")/${link%%#*}
    [[ $link != '#'* ]] || file=$page
    [[ -e $file ]] || fail "$page links to $link, which is not there"
    [[ $link != *'#'* ]] || grep -qxF -- "${link#*#}" <(anchors_of "$file") ||
      fail "$page links to $link, but there is no such heading"
    ((++links))
  done < <(grep -rHoE '\]\([^):]+\)' --include='*.md' "${pages[@]}" | sed 's/)$//')
  ((links > 0)) || fail "found no link"
}

test_the_readme_links_to_every_page() {
  local page
  for page in "$project"/docs/{,reference/}*.md; do
    grep -qF "](${page#"$project/"}" "$project/README.md" || fail "README.md has no link to $page"
  done
}

test_the_failure_in_the_readme_is_real() {
  local command line
  read -ra command < <(sed -n 's/^\$ rmqconform //p' "$project/README.md")
  exits 1 "$rmqconform" "${command[@]}"
  while read -r line; do
    said "$line"
  done < <(grep -E '^ +(rule|harm|failed|expected) ' "$project/README.md")
  said "DESC: SYSTEM_BUSY"
}

run_tests
