#!/usr/bin/env bash
# The packages, and the program away from its checkout.
# shellcheck source=tests/support/packages.sh
source "$(dirname "$0")/support/packages.sh"

test_the_deb_and_the_tarball_run_for_another_user_and_share_a_first_build() {
  needs_packages
  unpack_packages "$dist"
  [[ -z $(dpkg-deb --field "$dist"/*.deb Depends) ]] || fail "the .deb depends on another package"
  diff -r from-deb/usr from-tarball
  diff -r "$project/schemas" from-tarball/share/rmqconform/schemas

  make_user
  local run=(run 'lite/ack*' --client node --report)
  "${as_user[@]}" "$PWD/from-deb/usr/bin/rmqconform" "${run[@]}" deb.json >deb.log 2>&1 &
  exits 0 "${as_user[@]}" "$PWD/from-tarball/bin/rmqconform" "${run[@]}" tarball.json
  wait $! || fail "$(cat deb.log)"
  holds home/deb.json '.summary.pass >= 3'
  holds home/tarball.json ".summary == $(jq .summary home/deb.json)"
  [[ $(cat out deb.log | grep -c 'Building the driver') == 1 ]] || fail "the driver was not built exactly once"
  ls home/.cache/rmqconform/drivers/node-*/content-hash
}

# Runs the packaged program in a root that holds only what the test has put there.
in_root() {
  unshare --map-root-user --net chroot root /rmqconform "$@"
}

test_the_packaged_program_runs_in_an_empty_root() {
  needs_packages
  unshare --map-root-user --net true || skip "it needs a user namespace"
  mkdir -p root/etc
  tar -xf "$dist"/*.tar.gz -C root --strip-components=2 --wildcards '*/bin/rmqconform'
  gzip <"$project/captures/recordings/tutorial.pcap" >root/tutorial.pcap.gz
  exits 0 in_root capture decode tutorial.pcap.gz
  said "send "
  exits 0 in_root list 'lite/ack*'
  said lite/ack/carries-topic/push

  # The host's own name services are shared libraries, which the program must not try to load.
  echo 'hosts: myhostname [UNAVAIL=return] files' >root/etc/nsswitch.conf
  echo '127.0.0.7 broker.test' >root/etc/hosts
  exits 2 in_root serve --upstream broker.test:9876 --allow-remote
  said 127.0.0.7:9876
}

test_the_wheel_and_the_jar_hold_the_whole_program_and_the_licences() {
  install_wheel --no-deps
  unpack_packages "$dist"
  cmp .venv/bin/rmqconform from-tarball/bin/rmqconform
  unzip -p "$dist"/*.jar "rmqconform/linux-$HOSTTYPE/rmqconform" | cmp - from-tarball/bin/rmqconform
  exits 0 .venv/bin/python -m rmqconform --version
  said "$("$rmqconform" --version)"
  exits 0 java -jar "$dist"/*.jar run 'lite/ack*' --client node --known-failures node --report report.json
  holds report.json '.summary.pass >= 3'
  exits 2 java -jar "$dist"/*.jar run --client nobody
  said nobody

  local notices=from-tarball/share/doc/rmqconform/THIRD-PARTY-NOTICES.txt name
  for name in glibc boost openssl protobuf nghttp2 libpcap cli11 valijson; do
    grep -q "^  $name.*=" "$notices" || fail "the notices lack $name"
  done
  grep -q 'GNU LESSER GENERAL PUBLIC LICENSE' "$notices"
  unzip -p "$dist"/*.whl '*/THIRD-PARTY-NOTICES.txt' | cmp - "$notices"
  unzip -p "$dist"/*.jar META-INF/THIRD-PARTY-NOTICES.txt | cmp - "$notices"
  (cd "$dist" && sha256sum --check --quiet SHA256SUMS)
}

test_the_cache_is_where_xdg_says() {
  exits 0 env -u RMQCONFORM_CACHE XDG_CACHE_HOME="$PWD/xdg" "$rmqconform" doctor
  said "$PWD/xdg/rmqconform"
}

test_doctor_names_what_is_missing() {
  exits 0 env PATH=/nowhere "$rmqconform" doctor
  said "install Node.js, 18 or later (node) and npm"
  said "a JDK, 17 or later (java, javac, jar)"
}

test_doctor_names_what_is_too_old() {
  printf '#!/bin/sh\necho go version go1.23.10 linux/amd64\n' >go
  printf '#!/bin/sh\necho Python 3.9.2\n' >python3
  printf '#!/bin/sh\necho v100.0.0\n' | tee node npm >unzip
  chmod +x go python3 node npm unzip
  exits 0 env PATH="$PWD" "$rmqconform" doctor
  said "install Go, 1.24 or later (go is 1.23.10)"
  said "(python3 is 3.9.2)"
  [[ $(grep -cE '^(node|go-remoting) .* ready$' out) == 2 ]] || fail "a tool that is new enough was refused"
}

test_the_program_loads_only_the_c_library() {
  exits 0 ldd "$rmqconform"
  ! grep -vE 'linux-vdso|ld-linux|lib[cm]\.so' out || fail "each of these slows every start"
}

# Prints each command below the given one that has no subcommands.
commands_below() {
  local names name
  names=$("$rmqconform" "$@" --help | sed -n '/^Subcommands:/,/^$/s/^  \([a-z-]\+\) .*/\1/p')
  [[ -n $names ]] || echo "$*"
  for name in $names; do
    commands_below "$@" "$name"
  done
}

test_every_command_has_an_example() {
  local words
  commands_below >commands
  grep -qx 'report merge' commands
  while read -ra words; do
    exits 0 "$rmqconform" "${words[@]}" --help
    said "  rmqconform ${words[*]}"
  done <commands
  exits 0 "$rmqconform" --help
  said "  rmqconform run"
  exits 0 "$rmqconform" --version
  grep -qE '^rmqconform [0-9]+\.[0-9]+\.[0-9]+$' out
}

test_a_terminal_gets_colour_unless_no_color_is_set() {
  local command
  command="$(printf %q "$rmqconform") run lite/ack/carries-topic/push --client node"
  exits 0 env -u NO_COLOR TERM=xterm SHELL=/bin/bash script -qec "$command" /dev/null </dev/null
  grep -qP '\e\[[0-9;]+m' out || fail "no colour"
  exits 0 env NO_COLOR=1 TERM=xterm SHELL=/bin/bash script -qec "$command" /dev/null </dev/null
  ! grep -qP '\e\[[0-9;]+m' out || fail "colour"
}

run_tests
