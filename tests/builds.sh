#!/usr/bin/env bash
# How a checkout becomes a driver: our real build scripts on small made-up clients, and the cache.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=tests/support/small-clients.sh
source "$project/tests/support/small-clients.sh"

# The cache is inside the checkout, as it must be on GitLab.
use_own_cache() {
  export RMQCONFORM_CACHE="$PWD/repo/our cache" ANSWER=$PWD/answer
  unset RMQCONFORM_CACHE_LIMIT
}

needs() {
  command -v "$1" >/dev/null || skip "$1 is not installed"
  use_own_cache
}

# The made-up drivers never greet, so each run exits 2.
run_client() {
  rm -f answer
  exits 2 "$rmqconform" run send/illegal-topic --client "$client@${1:-repo}" --driver-source drivers
}

answers() {
  run_client "${2:-}"
  [[ -f answer ]] || fail "the driver did not run; expected the answer $1"
  [[ $(<answer) == "$1" ]] || fail "the answer is $(<answer), not $1"
}

does_not_build() {
  run_client
  said "did not build"
  said "$1"
  [[ ! -f answer ]] || fail "a broken checkout was run"
}

set_word() {
  sed -i -E "s/\"[a-z]+\"/\"$2\"/" "$1"
}

# Each step must give what a clean build gives. $1 is what the compiler says when the file $own is missing.
follows_every_change() {
  answers one-one
  set_word "$own" two
  answers two-one
  set_word "$shared" two
  answers two-two

  cp "$own" good
  echo '((' >>"$own"
  does_not_build "${own##*/}"
  # An older file comes back, with a sibling that makes the whole new to the cache.
  touch -d 2001-01-01 good
  mv good "$own"
  set_word "$shared" three
  answers two-three

  mv "$own" deleted
  does_not_build "$1"
  mv deleted "$own"
  sed -i s/first/second/ "$manifest"
  answers two-other

  echo '{"schema": 1, "verdict": "pass"}' | tee repo/shard-1.json >"${own%/*}/shard-2.json"
  answers two-other
  ! grep -q 'Building the driver' out || fail "a report started a build"
}

test_go() {
  needs go
  small_go_client
  follows_every_change 'undefined: word'
}

test_a_go_workspace_holds() {
  needs go
  small_go_client
  put repo/go.work 'go 1.22' 'use ./golang' 'replace example.com/words => ./second'
  answers one-other repo/golang
  put repo/go.work 'go 1.22' "use $PWD/repo/golang"
  answers one-one repo/golang
}

test_rust() {
  needs cargo
  small_rust_client
  follows_every_change 'file not found for module'
  # Checkouts share Cargo's output, and this one's files are older than it.
  mkdir older
  cp -r repo/* older
  set_word older/client/src/word.rs old
  find older -exec touch -d 2001-01-01 {} +
  answers old-other older
}

test_java() {
  needs mvn
  small_java_client
  follows_every_change 'cannot find symbol'
  sed -i 's/source>6/source>99/' repo/pom.xml
  does_not_build 'invalid source release: 99'
}

test_java_compiles_an_edit_without_maven_and_sees_what_it_breaks() {
  needs mvn
  small_java_client
  put bin/mvn '#!/bin/sh' "echo >>'$PWD/maven-runs'" "exec '$(command -v mvn)' \"\$@\""
  chmod +x bin/mvn
  PATH=$PWD/bin:$PATH
  answers one-one repo/client
  sed -i 's/"-"/new Object() { public String toString() { return "+"; } }/' repo/client/src/main/java/c/Client.java
  answers one+one repo/client
  # The sibling compiles, and the client does not.
  cp "$shared" good
  sed -i s/WORD/RENAMED/ "$shared"
  does_not_build 'repo/client/src/main/java/c/Client.java:2: error: cannot find symbol'
  mv good "$shared"
  set_word "$own" two
  answers two+one
  [[ $(wc -l <maven-runs) == 1 ]] || fail "Maven ran after the first build"
}

test_node() {
  needs npm
  small_node_client
  follows_every_change "Cannot find module './word'"
  echo 'const wrong: number = "text";' >>"$own"
  does_not_build "is not assignable to type 'number'"
}

test_node_ignores_old_output_beside_its_sources() {
  needs npm
  small_node_client
  sed -i 's/"outDir": "dist", //' repo/nodejs/tsconfig.json
  sed -i s/dist/src/g "$manifest"
  put repo/nodejs/src/index.js 'exports.answer = "old";'
  answers one-one
  set_word "$shared" two
  answers one-two
}

test_python() {
  needs python3
  small_python_client
  follows_every_change "No module named 'rocketmq.word'"
}

test_a_build_that_was_killed_is_done_again() {
  needs npm
  small_node_client
  # It is killed when the compiler has written the output for "two".
  cat >>drivers/node/checkout.sh <<'SCRIPT'
sh() { command sh "$@" && if [[ -n ${PAUSED:-} ]]; then touch "$PAUSED" && sleep 60; fi; }
SCRIPT
  answers one-one
  set_word "$own" two
  PAUSED=$PWD/paused "$rmqconform" run send/illegal-topic --client node@repo --driver-source drivers &
  eventually test -f paused
  kill -KILL $!
  set_word "$own" one
  set_word "$shared" two
  answers one-two
  set_word "$own" two
  set_word "$shared" one
  answers two-one
}

test_a_missing_submodule_is_named_only_when_the_build_needs_it() {
  needs go
  small_go_client
  put repo/.gitmodules '[submodule "first"]' 'path = first' '[submodule "protos"]' 'path = protos'
  rm repo/first/*
  mkdir repo/protos
  does_not_build "needs the git submodule $PWD/repo/first, which is empty. Run: git -C $PWD/repo submodule update --init"
  ! grep -q protos out || fail "the hint names a submodule that the build does not read"
}

test_the_cache_command_shows_and_clears_only_our_own_folders() {
  needs go
  exits 0 "$rmqconform" cache
  said "0 MiB in $RMQCONFORM_CACHE. The limit is 4096 MiB"
  small_go_client
  answers one-one
  touch "$RMQCONFORM_CACHE/mine"
  exits 0 "$rmqconform" cache
  said "driver       go-remoting@$PWD/repo/golang"
  said "work folder  go-remoting@$PWD/repo/golang"
  exits 0 "$rmqconform" cache clear
  [[ $(cd "$RMQCONFORM_CACHE" && echo ./* ./*/go*) == './drivers ./mine ./work ./*/go*' ]] || fail "$(ls -R "$RMQCONFORM_CACHE")"
  answers one-one
  said 'Building the driver'
  RMQCONFORM_CACHE_LIMIT=lots exits 2 "$rmqconform" cache
  said 'RMQCONFORM_CACHE_LIMIT is "lots"'
}

run_tests
