#!/usr/bin/env bash
# The C++ library in other projects: those of examples/cpp.
# shellcheck source=tests/support/packages.sh
source "$(dirname "$0")/support/packages.sh"

passes_under_ctest() {
  exits 0 ctest --test-dir example --output-on-failure
  said "0 tests failed out of 5"
  grep -qE 'Scenarios.lite/ack/carries_topic/push \.* *Passed' out || fail "the scenario did not pass"
  grep -qE 'Scenarios.lite/ack/carries_topic/simple \.*\**Skipped' out || fail "the unsupported one was not skipped"
}

scenario_tests_follow_the_verdicts() {
  local run=(example/route_client_test --gtest_filter='*/simple') faulty
  faulty=node@$(bash "$project/harness/drivers/node/fixtures/make-lite-simple" "$PWD/faulty" without)
  CLIENT=$faulty exits 1 "${run[@]}"
  said liteTopic
  said "rmqconform run lite/ack/carries-topic/simple --client"

  exits 1 "$rmqconform" run lite/ack/carries-topic/simple --client "$faulty" --write-known-failures known.json
  CLIENT=$faulty KNOWN_FAILURES=known.json exits 0 "${run[@]}"
  said "[  SKIPPED ] 1 test"
  sed 's|topic/simple|topic/push|' known.json >stale.json
  KNOWN_FAILURES=stale.json exits 1 example/route_client_test --gtest_filter='*/push'
  said stale.json

  CLIENT=java-remoting exits 8 ctest --test-dir example --output-on-failure -R carries_topic/push
  said "lacks the required capability lite_push"
}

test_find_package_from_an_install_that_was_moved() {
  needs_build_tree
  exits 0 cmake --install "$build" --prefix "$PWD/installed"
  mv installed moved
  ! grep -rlF "-e$project/"{fakes,harness,include} -e "$build/" -e "$PWD/installed" moved || fail "those files hold a path of the build"
  ! grep -rE '"/|;/' moved/lib*/cmake --include='*targets*' | grep -v STREQUAL || fail "those paths are absolute"

  cp -r "$project/examples/cpp" .
  exits 0 cmake -S cpp/find_package -B example -G Ninja -DCMAKE_PREFIX_PATH="$PWD/moved" \
    -DCMAKE_CXX_FLAGS='-Wall -Wextra -Werror' -DCMAKE_DISABLE_FIND_PACKAGE_Boost=ON
  exits 0 cmake --build example
  ! ninja -C example -t deps | grep -E '/boost/|protobuf|/fmt/' || fail "the public headers include those"
  ! ninja -C example -t commands | grep -E ' (-lboost|/usr/[^ ]*boost)' || fail "it links this machine's Boost"
  ! nm -C example/route_client_test | grep -m5 'boost::' || fail "those names could clash with the user's Boost"
  ! nm -C moved/lib*/rmqconform/*.a | grep -m5 'nlohmann::' || fail "the library depends on our release of nlohmann_json"
  passes_under_ctest
  scenario_tests_follow_the_verdicts
}

setting() {
  sed -n "s/^$1:[A-Z]*=//p" "$build/CMakeCache.txt"
}

test_fetch_content() {
  needs_build_tree
  publish_sources origin
  local fetch=(-S "$project/examples/cpp/fetch_content" -DRMQCONFORM_REPOSITORY="file://$PWD/origin")
  exits 0 cmake "${fetch[@]}" -B plain -G Ninja
  grep -qx 'CMAKE_BUILD_TYPE:STRING=' plain/CMakeCache.txt || fail "we chose the project's build type"
  ! grep -E 'base_test|CPack' plain/build.ninja || fail "the project got our tests or packages"
  ninja -C plain -t commands all >planned
  ! grep -E 'ccache |-fuse-ld' planned || fail "our own settings reached the project"
  ! grep -w rmqconform_cli planned || fail "the project builds more than it links"
  ! grep -r 'file(INSTALL' --include=cmake_install.cmake plain || fail "the project would install our files"

  # With make, our flags, and a build folder just inside the clone, each command is as in our own build. So the
  # compiler cache has every object.
  export CCACHE_BASEDIR=$PWD/plain/_deps/rmqconform-src CCACHE_NOHASHDIR=1
  exits 0 cmake "${fetch[@]}" -B example -G 'Unix Makefiles' -DFETCHCONTENT_BASE_DIR="$CCACHE_BASEDIR" \
    -DFETCHCONTENT_SOURCE_DIR_RMQCONFORM="$CCACHE_BASEDIR" -DCMAKE_CXX_COMPILER_LAUNCHER=ccache \
    -DCMAKE_BUILD_TYPE="$(setting CMAKE_BUILD_TYPE)" -DCMAKE_CXX_FLAGS="$(setting CMAKE_CXX_FLAGS)" \
    -DCMAKE_CXX_FLAGS_RELEASE='-O2 -DNDEBUG'
  exits 0 cmake --build example --parallel "$(nproc)"
  passes_under_ctest
}

run_tests
