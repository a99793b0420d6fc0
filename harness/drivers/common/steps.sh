# shellcheck shell=bash
# What every driver's build uses. docs/reference/builds.md lists the variables that rmqconform sets.
shopt -s inherit_errexit

# The folder of the driver that is being built. A finished driver must need nothing outside it.
driver_folder=$PWD
work=${WORK_FOLDER:-$driver_folder/work}

fail() {
  echo "$*" >&2
  exit 1
}

# step NAME FUNCTION [INPUT...]
# Runs FUNCTION in the empty folder $work/NAME, unless it has finished there before with the same inputs, toolchain and
# functions. It never changes the files of an earlier run, so finished drivers can hold hard links to them.
step() {
  local name=$1 action=$2 inputs
  shift 2
  inputs=$({ declare -f && printf '%s\n' "${TOOLCHAIN_ID:-}" "$@"; } | sha256sum)
  [[ -f $work/$name.done && $(<"$work/$name.done") == "$inputs" ]] && return
  rm -f "$work/$name.done"
  rm -rf "${work:?}/$name"
  mkdir -p "$work/$name"
  (
    cd "$work/$name" || exit
    "$action"
  )
  echo "$inputs" >"$work/$name.done"
}

# checksums REGEX: prints the checksums of the client's files whose paths match.
checksums() {
  grep -E "^[0-9a-f]+ .($1)\$" "$work/source.sha256" || true
}

# checksums_of_listed FILE: prints the checksums of the files and folders that FILE lists, if there is such a file.
checksums_of_listed() {
  local path
  [[ -f $1 ]] || return 0
  while IFS= read -r path; do
    [[ ! -e $path ]] || find -L "$path" -type f -exec sha256sum {} + | sort
  done <"$1"
}
