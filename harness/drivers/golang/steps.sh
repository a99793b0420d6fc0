# shellcheck shell=bash
# The build and lint steps of the Go drivers. A driver's client.sh sets $module and defines detect_apis.
# shellcheck disable=SC2154

# Builds against the module in CLIENT_PATH, with its versions, sums and toolchain. The driver joins its go.work, if any.
use_path() {
  local root=$CLIENT_PATH manifest workspace toolchain
  if [[ -f $root ]]; then
    root=$PWD/_client
    unzip -q "$CLIENT_PATH" -d "$root"
  fi
  root=$(realpath "$root")
  manifest=$(grep -rlxE --include=go.mod --exclude-dir=vendor "module +\"?$module\"?[[:space:]]*" "$root" |
    awk '!found || length < length(found) { found = $0 } END { print found }') || true
  if [[ -z $manifest ]]; then
    echo "$CLIENT_PATH: no go.mod in it declares the module $module" >&2
    return 1
  fi
  source_folder=$(dirname "$manifest")
  version=devel
  if [[ $source_folder =~ @(v[^/]+)$ ]]; then
    version=${BASH_REMATCH[1]}
    # Go reads an @ in a folder's name as a version query.
    mv "$source_folder" "${source_folder%@*}"
    source_folder=${source_folder%@*}
  fi

  workspace=$(GOWORK='' go -C "$source_folder" env GOWORK)
  if [[ $workspace == "$root"/* ]]; then
    export GOWORK=$workspace
    go work use "$source_folder" "$PWD"
    go_flags=(-mod=readonly)
    return
  fi
  export GOWORK=off
  go mod edit -require="$module@${module##*/}.0.0" -replace="$module=$source_folder"
  [[ ! -f $source_folder/go.sum ]] || cat "$source_folder/go.sum" >go.sum
  toolchain=$(sed -n 's/^toolchain //p' "$source_folder/go.mod")
  [[ -z $toolchain ]] || go mod edit -toolchain="$toolchain"
}

use_version() {
  version=v${CLIENT_VERSION#v}
  export GOWORK=off
  go get "$module@$version"
  source_folder=$(go list -m -f '{{.Dir}}' "$module")
  go mod download -json "$module" | sed -n 's/^\t"Zip": "\(.*\)",$/\1/p' >artifact
}

# Usage: api TAG PATTERN [FOLDER]. Sets the build tag if a source file in that folder of the client matches.
api() {
  if grep -qsE --exclude='*_test.go' --exclude='*_mock.go' "$2" "$source_folder/${3:-.}"/*.go; then
    tags+=$1,
  fi
}

prepare() {
  go_flags=(-mod=mod)
  if [[ -n ${CLIENT_PATH:-} ]]; then use_path; else use_version; fi
  tags=
  detect_apis
  go_flags+=(-tags "$tags" -buildvcs=false)
}

build() {
  prepare
  go build "${go_flags[@]}" -ldflags "-X rmqconform/driver.version=$version" -o run .
}

check_format() {
  local differences
  differences=$(gofmt -d . ../golang) || true
  [[ -z $differences ]] || { echo "$differences" >&2 && return 1; }
}

default_version() {
  sed -n 's/.*"version": "\([^"]*\)".*/\1/p' driver.json
}

# Works on copies, because preparing changes both the driver's module and the client's.
vet() {
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  cp -r "$PWD" ../golang "$scratch"
  if [[ -n ${CLIENT_PATH:-} ]]; then
    cp -r "$CLIENT_PATH" "$scratch/client"
    CLIENT_PATH=$scratch/client
  fi
  CLIENT_VERSION=${CLIENT_VERSION:-$(default_version)}
  cd "$scratch/${PWD##*/}" || return
  prepare
  go vet "${go_flags[@]}" . rmqconform/driver
}
