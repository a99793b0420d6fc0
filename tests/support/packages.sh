# shellcheck shell=bash
# What the suites about installing share, on top of lib.sh.
# shellcheck source=tests/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

build=$(dirname "$rmqconform")

needs_build_tree() {
  [[ -f $build/CMakeCache.txt ]] || skip "$rmqconform is not in a build folder"
}

# Makes FOLDER a git repository, on the branch main, of the sources as they are now.
publish_sources() {
  mkdir "$1"
  tar -C "$project" --exclude={./.git,./build,./build-*,node_modules,target} -c . | tar -C "$1" -x --no-same-owner
  git -C "$1" init -q -b main
  git -C "$1" add -A
  git -C "$1" -c user.name=test -c user.email=test@example.org commit -qm Sources
}

# Packs the build in FOLDER into packages/, and unpacks them into from-deb/ and from-tarball/.
unpack_packages() {
  exits 0 cpack --config "$1/CPackConfig.cmake" -B "$PWD/packages"
  dpkg-deb -x packages/*.deb from-deb
  mkdir from-tarball
  tar -xf packages/*.tar.gz -C from-tarball --strip-components=1
}

# Sets `as_user` to a prefix that runs a command in home/, as a user who is not root and whose HOME that is. Where we
# may mount, the checkout is covered up too.
make_user() {
  mkdir home
  as_user=(env -C home -u XDG_CACHE_HOME -u RMQCONFORM_CACHE "HOME=$PWD/home"
    "npm_config_registry=$(npm config get registry)")
  ((EUID == 0)) || return 0
  chmod 755 .
  chown nobody home
  as_user=(setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups "${as_user[@]}")
  if unshare --mount true; then
    # shellcheck disable=SC2016 # The inner shell expands them.
    as_user=(unshare --mount sh -c 'mount -t tmpfs none "$0" && exec "$@"' "$project" "${as_user[@]}")
  fi
  "${as_user[@]}" npm --version || skip "only root can run this machine's Node.js"
  exits 1 "${as_user[@]}" test -w /etc/passwd
}
