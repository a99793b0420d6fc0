#!/usr/bin/env bash
# The C++ drivers: their runtime and build on a library of our own, and each real client if its prefix is named.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/lib.sh"

# The tests share a cache, so that the runtime is compiled once.
RMQCONFORM_CACHE=$(mktemp -d)
export RMQCONFORM_CACHE
trap 'rm -rf "$RMQCONFORM_CACHE"' EXIT

# make_library FILE SOURCE [LINKER-ARGUMENT...]
make_library() {
  mkdir -p "$(dirname "$1")"
  rm -f "$1"
  g++ -fPIC -x c++ -c - -o library.o <<<"$2"
  case $1 in
  *.a) ar rcsD "$1" library.o ;;
  *) g++ -shared library.o -o "$1" "${@:3}" ;;
  esac
}

# install_client PREFIX LIBRARY VERSION: the version that it reports ends with that of its dependency
install_client() {
  mkdir -p "$1/include/rocketmq"
  echo '// A header' >"$1/include/rocketmq/DefaultMQProducer.h"
  install_dependency "$1/${2/rocketmq/Signature}" a
  make_library "$1/$2" "extern char ending; const char* library_version() { static char v[] = \"$3?\"; v[sizeof v - 2] = ending; return v; }" \
    -L "$1/$(dirname "$2")" -lSignature -Wl,-soname,librocketmq.so.5
}

install_dependency() {
  make_library "$1" "char ending = '$2';"
}

# Builds the driver on that prefix, and prints the version and the identity of the build.
identify() {
  if [[ ! -d edited ]]; then
    exits 0 "$rmqconform" export-driver cpp-remoting edited
    rm edited/cpp-remoting/src/*
    cp "$project/harness/drivers/cpp-runtime/fixtures/memory_client.cpp" edited/cpp-remoting/src
  fi
  rm -f report.json
  "$rmqconform" run send/request/gets-its-reply --client "cpp-remoting@$1" --driver-source edited --report report.json >out 2>&1 || true
  jq -er '.client | select(.version != "") | "\(.version) \(.content_hash)"' report.json || fail "no driver ran" >&2
}

# is_version PREFIX VERSION
is_version() {
  identity=$(identify "$1")
  [[ ${identity% *} == "$2" ]] || fail "the driver reports $identity, not $2"
  identity=${identity#* }
}

test_the_runtime_follows_the_protocol() {
  install_client prefix lib/librocketmq.a runtime-
  is_version prefix runtime-a
  local driver
  driver=$(grep -l 'runtime-?' "$RMQCONFORM_CACHE"/*/*/cpp-remoting/run)
  exits 0 python3 -B "$project/tests/support/cpp_runtime_test.py" "$driver"
}

test_a_prefix_can_be_static_or_shared_with_its_dependencies_beside_it() {
  local library number=0
  for library in lib/librocketmq.so lib64/librocketmq.so lib64/librocketmq.a lib/x86_64-linux-gnu/librocketmq.a; do
    install_client "my: prefix $((++number))" "$library" "$number"
    is_version "my: prefix $number" "${number}a"
  done
}

test_the_identity_follows_the_library_and_its_headers() {
  install_client one lib/librocketmq.so 1
  is_version one 1a
  local first=$identity
  mv one two
  echo 'other software' | tee two/include/other.h >two/lib/libother.a
  is_version two 1a
  [[ $identity == "$first" ]] || fail "a move or other software changed the identity"
  install_client two lib/librocketmq.so 2
  is_version two 2a
  [[ $identity != "$first" ]] || fail "a new library has the old identity"
  first=$identity
  echo '// An edit' >>two/include/rocketmq/DefaultMQProducer.h
  is_version two 2a
  [[ $identity != "$first" ]] || fail "an edited header has the old identity"
}

test_a_static_dependency_in_the_prefix_is_part_of_the_build() {
  install_client prefix lib/librocketmq.a 1
  is_version prefix 1a
  local first=$identity
  install_dependency prefix/lib/libSignature.a b
  is_version prefix 1b
  [[ $identity != "$first" ]] || fail "a new dependency has the old identity"
  rm prefix/lib/libSignature.a
  exits 2 "$rmqconform" run 'send/not-ok*' --client cpp-remoting@prefix --driver-source edited
  said "undefined reference to \`ending'"
  said LDFLAGS
}

# is_refused CLIENT MESSAGE
is_refused() {
  exits 2 "$rmqconform" run 'send/not-ok*' --client "$1"
  said "$2"
}

test_what_is_not_a_prefix_is_refused_with_the_cause() {
  mkdir -p checkout/cpp empty
  touch checkout/cpp/CMakeLists.txt
  install_client remoting lib/librocketmq.a 1
  is_refused cpp "--client cpp@PREFIX"
  is_refused cpp-remoting@2.2.0 "--client cpp-remoting@PREFIX"
  is_refused cpp@checkout "cmake --install"
  is_refused cpp@checkout/cpp "cmake --install"
  is_refused cpp@empty "has no lib/librocketmq.so"
  is_refused cpp@absent "is not a folder"
  is_refused cpp-remoting@remoting/lib/librocketmq.a "is not a folder"
  is_refused cpp@remoting "no include/rocketmq/Producer.h"
}

# passes_the_families CLIENT VARIABLE
passes_the_families() {
  [[ -n ${!2:-} ]] || skip "set $2 to the folder where $1 is installed"
  exits 0 "$rmqconform" run 'send/every-field*' 'send/not-ok*' 'batch/partial*' 'transaction/*' --client "$1@${!2}" \
    --known-failures "$1" --report report.json
  holds report.json '.summary.pass >= 15'
}

test_cpp() {
  passes_the_families cpp CPP_CLIENT_PREFIX
}

test_cpp_remoting() {
  passes_the_families cpp-remoting CPP_REMOTING_CLIENT_PREFIX
}

run_tests
