# shellcheck shell=bash
# The build and lint steps of the Rust drivers. A driver's client.sh sets $crates (the client, then any crates that are
# released with it and that the driver names) and defines detect_apis.
# shellcheck disable=SC2154

home=$PWD
driver=${home##*/}
# Dependencies take minutes to compile, so all builds of one driver share them.
export CARGO_TARGET_DIR=${RMQCONFORM_CACHE:-$HOME/.cache/rmqconform}/cargo/$driver
export CARGO_PROFILE_DEV_DEBUG=false CARGO_INCREMENTAL=0 CARGO_RESOLVER_INCOMPATIBLE_RUST_VERSIONS=fallback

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
  if [[ -z $source_folder ]]; then
    echo "$CLIENT_PATH: no Cargo.toml in it declares the package ${crates[0]}" >&2
    return 1
  fi
}

stand_alone() {
  printf '\n[workspace]\nexclude = ["package"]\n' >>Cargo.toml
}

use_version() {
  stand_alone
  cargo add --quiet "${crates[@]/%/@=$CLIENT_VERSION}"
  source_folder=$(cargo metadata --format-version 1 --filter-platform "$(rustc -vV | sed -n 's/^host: //p')" |
    grep -oE "\"manifest_path\":\"[^\"]*/${crates[0]}-[0-9][^/\"]*/Cargo.toml\"" | cut -d '"' -f 4)
  source_folder=${source_folder%/Cargo.toml}
  echo "${source_folder/\/registry\/src\///registry/cache/}.crate" >artifact
}

use_package() {
  local version sibling
  stand_alone
  mkdir package
  tar -xzf "$CLIENT_PATH" -C package
  find_client "$PWD/package"
  version=$(sed -n '/^version = /{s/.*"\(.*\)"/\1/p;q;}' "$source_folder/Cargo.toml")
  for sibling in "${crates[@]:1}"; do
    cargo add --quiet "$sibling@=$version"
  done
  cargo add --quiet "${crates[0]}" --path "$source_folder"
}

# The driver joins the checkout's workspace, so that its lockfile, toolchain, patches and configuration apply.
use_checkout() {
  local checkout manifest crate folder member=rmqconform/$driver
  checkout=$(realpath "$CLIENT_PATH")
  find_client "$checkout"
  manifest=$(cd "$source_folder" && cargo locate-project --workspace --message-format plain)
  [[ $manifest == "$checkout"/* ]] || manifest=$source_folder/Cargo.toml
  cd "${manifest%/*}" || return
  mkdir -p "$member"
  cp -r "$home/Cargo.toml" "$home/src" "$member"
  cp -r "$home/../cargo" rmqconform
  if grep -qE '^members *= *\[' Cargo.toml; then
    sed -i -E "s|^members *= *\[|&\"$member\", |" Cargo.toml
  elif grep -q '^\[workspace\]' Cargo.toml; then
    sed -i "/^\[workspace\]/a members = [\"$member\"]" Cargo.toml
  else
    printf '\n[workspace]\nmembers = ["%s"]\n' "$member" >>Cargo.toml
  fi
  for crate in "${crates[@]}"; do
    folder=$(find_crate "$crate" "$checkout")
    # Not `cargo add`, which would prefer a workspace's own entry and with it other features.
    [[ -z $folder ]] || sed -i -E "s|^($crate = \{ )version = \"[^\"]*\"|\1path = \"$(
      realpath --relative-to="$member" "$folder")\"|" "$member/Cargo.toml"
  done
}

# Usage: api FEATURE PATTERN. Turns on the driver's feature if the client's source, less generated stubs, matches.
api() {
  if grep -rqE --include='*.rs' --exclude-dir=pb "$2" "$source_folder/src"; then
    features+=$1,
  fi
}

# Leaves the shell in the root of the workspace to build, holding the lock on the shared target folder.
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

  mkdir -p "$CARGO_TARGET_DIR"
  exec 9>"$CARGO_TARGET_DIR/rmqconform.lock"
  flock 9
  # Cargo knows a local package by its path within the workspace and judges it by file times, so it would take another
  # build's client for this one's. Files that are newer than every earlier build rule that out.
  find . "$home/../cargo" -name .git -prune -o -type f -exec touch {} +
}

build() {
  local identity
  prepare
  cargo build "${cargo_flags[@]}"
  identity=$(cargo pkgid "${crates[0]}")
  cp "$CARGO_TARGET_DIR/debug/rmqconform-$driver" "$home/driver"
  cat >"$home/run" <<RUN
#!/bin/sh
# The clients look for trusted certificates where OpenSSL would.
[ -z "\${RMQCONFORM_CA_FILE:-}" ] || export SSL_CERT_FILE="\$RMQCONFORM_CA_FILE"
exec "\$(dirname "\$0")/driver" '${identity##*[#@]}'
RUN
  chmod +x "$home/run"
}

# Works on copies, because preparing changes both the driver's manifest and the client's.
lint() {
  cargo fmt --check
  (cd ../cargo && cargo fmt --check)
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  cp -r "$home" ../cargo "$scratch"
  if [[ -n ${CLIENT_PATH:-} ]]; then
    cp -r "$CLIENT_PATH" "$scratch/client"
    CLIENT_PATH=$scratch/client
  fi
  CLIENT_VERSION=${CLIENT_VERSION:-$(sed -n 's/.*"version": "\([^"]*\)".*/\1/p' driver.json)}
  home=$scratch/$driver
  cd "$home" || return
  prepare
  cargo clippy "${cargo_flags[@]}" --package rmqconform-driver --no-deps -- --deny warnings
}
