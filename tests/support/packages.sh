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
  tar -C "$project" --exclude={./.git,./build,./build-*,./dist,node_modules,target} -c . | tar -C "$1" -x --no-same-owner
  git -C "$1" init -q -b main
  git -C "$1" add -A
  git -C "$1" -c user.name=test -c user.email=test@example.org commit -qm Sources
}

# Sets `dist` to a folder with the packages of this build. The suites share it, until a file that they hold changes.
needs_packages() {
  [[ $build == "$project/build" ]] || skip "scripts/package packs only build/rmqconform"
  dist=$build/dist
  if [[ ! -f $dist/SHA256SUMS ||
    -n $(find "$rmqconform" "$project"/{cmake,include,packages,scripts/package} -type f -newer "$dist/SHA256SUMS") ]]; then
    exits 0 "$project/scripts/package" --to "$dist"
  fi
}

# Unpacks the .deb and the tarball in FOLDER into from-deb/ and from-tarball/.
unpack_packages() {
  dpkg-deb -x "$1"/*.deb from-deb
  mkdir from-tarball
  tar -xf "$1"/*.tar.gz -C from-tarball --strip-components=1
}

# Installs the wheel, and whatever the arguments of pip name, into .venv/.
install_wheel() {
  needs_packages
  python3 -m venv --without-pip .venv
  exits 0 "$build/package-tools/bin/pip" --python .venv/bin/python install --no-compile "$dist"/*.whl "$@"
}

# Runs Maven with a quick start, and with the clients' logs in this folder.
maven() {
  MAVEN_OPTS="-XX:TieredStopAtLevel=1 -XX:+UseSerialGC ${MAVEN_OPTS:-}" mvn --batch-mode "$@" \
    -DargLine="-XX:TieredStopAtLevel=1 -Duser.home=$PWD/home"
}

# Installs the jar as docs/install.md says.
install_jar() {
  needs_packages
  exits 0 maven org.apache.maven.plugins:maven-install-plugin:3.1.3:install-file -Dfile="$(echo "$dist"/*.jar)"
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

# run_shop PROFILE FLAG...: runs the built shop of examples/spring-boot under `exec`, and leaves report.json.
run_shop() {
  "$rmqconform" exec --topic Orders --report report.json "${@:2}" -- \
    java -XX:TieredStopAtLevel=1 -Duser.home="$PWD/home" -jar target/shop.jar --spring.profiles.active="$1"
}
