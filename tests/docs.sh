#!/usr/bin/env bash
# Runs the `sh` blocks of each page in order, as a reader would. Blocks that cannot run here are fenced as `bash`.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/lib.sh"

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
done < <(grep -lrx '```sh' "$project/README.md" "$project/docs")

test_every_link_between_pages_leads_somewhere() {
  local page target
  [[ -s $project/README.md ]] || fail "there is no README.md"
  while IFS=: read -r page target; do
    target=${target#](}
    [[ -e $(dirname "$page")/$target ]] || fail "$page links to $target, which is not there"
  done < <(grep -roE '\]\([^)#:]+[)#]' --include='*.md' "$project/README.md" "$project/docs" | sed 's/[)#]$//')
}

run_tests
