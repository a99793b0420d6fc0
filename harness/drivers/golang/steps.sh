# shellcheck shell=bash
# The build and lint steps of the Go drivers. A driver's client.sh sets $module and defines detect_apis.
# shellcheck disable=SC2154

# shellcheck source=/dev/null
source ../common/steps.sh

# Sets $source_folder to the client's module in the folder $1: the least deep, if there are several.
find_module() {
  local manifest
  manifest=$(grep -rlxE --include=go.mod --exclude-dir=vendor "module +\"?$module\"?[[:space:]]*" "$1" |
    awk '!found || length < length(found) { found = $0 } END { print found }') || true
  [[ -n $manifest ]] || fail "$CLIENT_PATH: no go.mod in it declares the module $module"
  source_folder=$(dirname "$manifest")
}

require_source_folder() {
  go mod edit -require="$module@${module##*/}.0.0" -replace="$module=$source_folder"
  [[ ! -f $source_folder/go.sum ]] || cat "$source_folder/go.sum" >go.sum
}

# Prints the checkout's `replace`, `exclude` and `godebug` lines for the driver's go.mod. Go obeys only those of the
# module that it builds. A Go workspace would apply them too, but it can choose other versions of the dependencies.
main_module_lines() {
  go mod edit -print "$source_folder/go.mod" | FOLDER=$source_folder awk '
    /^(replace|exclude|godebug) / { keeps = 1; in_block = $2 == "(" }
    keeps && match($0, /=> "?\.\.?(\/|"|$| )/) {
      path = substr($0, RSTART + 3)
      sub(/ \/\/.*/, "", path)
      gsub(/"/, "", path)
      $0 = substr($0, 1, RSTART + 2) "\"" ENVIRON["FOLDER"] "/" path "\""
    }
    keeps { print }
    !in_block || /^\)/ { keeps = in_block = 0 }'
}

# Builds with the checkout's versions and sums. The driver joins its go.work, if it has one.
use_checkout() {
  local workspace
  source_folder=${CLIENT_FOLDER:-}
  [[ -n $source_folder ]] || find_module "$CLIENT_PATH"
  version=devel
  workspace=$(find "$CLIENT_PATH" -maxdepth 1 -name '*.work')
  if [[ -n $workspace ]]; then
    GOWORK=$workspace
    go work use "$source_folder" "$PWD"
    go_flags=(-mod=readonly)
  else
    main_module_lines >>go.mod
    require_source_folder
  fi
}

# A module zip is built as its users would build it, so its own `replace` lines do not apply.
use_zip() {
  unzip -q "$CLIENT_PATH" -d _client
  find_module "$PWD/_client"
  version=devel
  if [[ $source_folder =~ @(v[^/]+)$ ]]; then
    version=${BASH_REMATCH[1]}
    # Go reads an @ in a folder's name as a version query.
    mv "$source_folder" "${source_folder%@*}"
    source_folder=${source_folder%@*}
  fi
  require_source_folder
}

use_version() {
  version=v${CLIENT_VERSION#v}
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
  export GOWORK=off
  if [[ -z ${CLIENT_PATH:-} ]]; then
    use_version
  elif [[ -f $CLIENT_PATH ]]; then
    use_zip
  else
    use_checkout
  fi
  tags=
  detect_apis
  go_flags+=(-tags "$tags" -buildvcs=false)
}

build() {
  prepare
  # Debug information takes time to write, and stack traces do not need it.
  go build "${go_flags[@]}" -gcflags "$module/...=-dwarf=false" -ldflags "-s -w -X rmqconform/driver.version=$version" -o run .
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
