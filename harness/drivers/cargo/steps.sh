# shellcheck shell=bash
# The build and lint steps of the Rust drivers. A driver's client.sh sets $crates (the client, then any crates that are
# released with it and that the driver names) and defines detect_apis.
# shellcheck disable=SC2154

# shellcheck source=/dev/null
source ../common/steps.sh

driver=${driver_folder##*/}
# Dependencies take minutes to compile, so all builds of one driver share a work folder.
export CARGO_TARGET_DIR=$work/target
export CARGO_PROFILE_DEV_DEBUG=false CARGO_INCREMENTAL=1 CARGO_RESOLVER_INCOMPATIBLE_RUST_VERSIONS=fallback

# Prints the folder of the package named $1 under $2: the least deep, if there are several.
find_crate() {
  # shellcheck disable=SC2016
  find "$2" \( -name target -o -name .git \) -prune -o -name Cargo.toml -exec awk -v name="$1" '
    /^\[/ { in_package = /^\[package\]/ }
    in_package && $0 ~ "^name *= *[\"\047]" name "[\"\047]" { print FILENAME }' {} + |
    awk '!found || length < length(found) { found = $0 } END { sub("/Cargo.toml$", "", found); print found }'
}

find_client() {
  source_folder=$(find_crate "${crates[0]}" "$1")
  [[ -n $source_folder ]] || fail "$CLIENT_PATH: no Cargo.toml in it declares the package ${crates[0]}"
}

# Cargo knows a local package by its path, so the driver is always built in the same place.
stand_alone() {
  rm -rf "$work/alone"
  mkdir -p "$work/alone/$driver"
  cp -r "$driver_folder"/{Cargo.toml,src} "$work/alone/$driver"
  cp -r "$driver_folder/../cargo" "$work/alone"
  cd "$work/alone/$driver" || return
  printf '\n[workspace]\nexclude = ["package"]\n' >>Cargo.toml
}

# Choosing versions needs the registry, and a newer choice would compile dependencies again. So the choice is kept
# while the manifests stay the same.
restore_lockfile() {
  local manifests
  manifests=$(find . -name Cargo.toml -o -name Cargo.lock -o -path '*/.cargo/config*' | sort | xargs -d '\n' cat | sha256sum)
  kept_lockfile=$work/lockfiles/${TOOLCHAIN_ID:-}-${manifests%% *}
  [[ ! -f $kept_lockfile ]] || cp "$kept_lockfile" Cargo.lock
}

keep_lockfile() {
  mkdir -p "$work/lockfiles"
  cp Cargo.lock "$work/lockfiles/new"
  mv "$work/lockfiles/new" "$kept_lockfile"
}

# Usage: set_dependency CRATE SOURCE MANIFEST. Replaces the version that the driver asks for.
# Not `cargo add`, which asks the registry, and prefers a workspace's own entry and with it other features.
set_dependency() {
  sed -i -E "s|^($1 = \{ )version = \"[^\"]*\"|\1$2|" "$3"
}

use_version() {
  local crate
  stand_alone
  for crate in "${crates[@]}"; do
    set_dependency "$crate" "version = \"=$CLIENT_VERSION\"" Cargo.toml
  done
  restore_lockfile
  source_folder=$(cargo metadata --format-version 1 --filter-platform "$(rustc -vV | sed -n 's/^host: //p')" |
    grep -oE "\"manifest_path\":\"[^\"]*/${crates[0]}-[0-9][^/\"]*/Cargo.toml\"" | cut -d '"' -f 4)
  source_folder=${source_folder%/Cargo.toml}
  echo "${source_folder/\/registry\/src\///registry/cache/}.crate" >"$work/artifact"
}

use_package() {
  local version sibling
  stand_alone
  mkdir package
  # Cargo compares file times, so these must be new.
  tar -xzmf "$CLIENT_PATH" -C package
  find_client "$PWD/package"
  version=$(sed -n '/^version = /{s/.*"\(.*\)"/\1/p;q;}' "$source_folder/Cargo.toml")
  for sibling in "${crates[@]:1}"; do
    set_dependency "$sibling" "version = \"=$version\"" Cargo.toml
  done
  set_dependency "${crates[0]}" "path = \"${source_folder#"$PWD"/}\"" Cargo.toml
  restore_lockfile
}

# The driver joins the checkout's workspace, so that its lockfile, toolchain, patches and configuration apply.
use_checkout() {
  local checkout manifest crate folder member=rmqconform/$driver
  checkout=$(realpath "$CLIENT_PATH")
  source_folder=${CLIENT_FOLDER:-}
  [[ -n $source_folder ]] || find_client "$checkout"
  # A workspace above the cache is not the checkout's, and Cargo fails if it finds one.
  manifest=$(cd "$source_folder" && cargo locate-project --workspace --message-format plain 2>/dev/null) || true
  [[ $manifest == "$checkout"/* ]] || manifest=$source_folder/Cargo.toml
  cd "${manifest%/*}" || return
  mkdir -p "$member"
  cp -r "$driver_folder"/{Cargo.toml,src} "$member"
  cp -r "$driver_folder/../cargo" rmqconform
  if grep -qE '^members *= *\[' Cargo.toml; then
    sed -i -E "s|^members *= *\[|&\"$member\", |" Cargo.toml
  elif grep -q '^\[workspace\]' Cargo.toml; then
    sed -i "/^\[workspace\]/a members = [\"$member\"]" Cargo.toml
  else
    printf '\n[workspace]\nmembers = ["%s"]\n' "$member" >>Cargo.toml
  fi
  for crate in "${crates[@]}"; do
    folder=$(find_crate "$crate" "$checkout")
    [[ -z $folder ]] ||
      set_dependency "$crate" "path = \"$(realpath --relative-to="$member" "$folder")\"" "$member/Cargo.toml"
  done
  restore_lockfile
}

# Usage: api FEATURE PATTERN. Turns on the driver's feature if the client's source, less generated stubs, matches.
api() {
  if grep -rqE --include='*.rs' --exclude-dir=pb "$2" "$source_folder/src"; then
    features+=$1,
  fi
}

# Leaves the shell in the root of the workspace to build.
prepare() {
  if [[ -z ${CLIENT_PATH:-} ]]; then
    use_version
  elif [[ -f $CLIENT_PATH ]]; then
    use_package
  else
    use_checkout
  fi
  features=
  detect_apis
  cargo_flags=(--package "rmqconform-$driver" --features "$features")
}

build() {
  local identity
  prepare
  cargo build "${cargo_flags[@]}"
  keep_lockfile
  [[ -z ${CLIENT_VERSION:-} ]] || mv "$work/artifact" "$driver_folder"
  identity=$(cargo pkgid "${crates[0]}")
  cp "$CARGO_TARGET_DIR/debug/rmqconform-$driver" "$driver_folder/driver"
  cat >"$driver_folder/run" <<RUN
#!/bin/sh
# The clients look for trusted certificates where OpenSSL would.
[ -z "\${RMQCONFORM_CA_FILE:-}" ] || export SSL_CERT_FILE="\$RMQCONFORM_CA_FILE"
exec "\$(dirname "\$0")/driver" '${identity##*[#@]}'
RUN
  chmod +x "$driver_folder/run"
}

# Works on copies, because preparing changes both the driver's manifest and the client's.
lint() {
  cargo fmt --check
  (cd ../cargo && cargo fmt --check)
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  if [[ -n ${CLIENT_PATH:-} ]]; then
    cp -r "$CLIENT_PATH" "$scratch/client"
    CLIENT_PATH=$scratch/client
  fi
  CLIENT_VERSION=${CLIENT_VERSION:-$(sed -n 's/.*"version": "\([^"]*\)".*/\1/p' driver.json)}
  work=$scratch
  CARGO_TARGET_DIR=${XDG_CACHE_HOME:-$HOME/.cache}/rmqconform/lint/$driver
  prepare
  cargo clippy "${cargo_flags[@]}" --package rmqconform-driver --no-deps -- --deny warnings
}
