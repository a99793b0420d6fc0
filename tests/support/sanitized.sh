# shellcheck shell=bash
# Builds with clang's sanitizers, each in a folder of its own. Without optimisation they take a third of the time.

export ASAN_OPTIONS=detect_stack_use_after_return=1 UBSAN_OPTIONS=print_stacktrace=1 TSAN_OPTIONS=halt_on_error=1

# build_sanitized address|thread TARGET...: leaves them in $project/build/address or $project/build/thread
build_sanitized() {
  local folder=${project:?}/build/$1 checks=thread
  [[ $1 == thread ]] || checks=address,undefined,fuzzer-no-link
  "$project/scripts/setup" build full
  export CCACHE_BASEDIR=$project CCACHE_NOHASHDIR=1
  cmake -S "$project" -B "$folder" -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=None \
    -DCMAKE_CXX_COMPILER=clang++-19 -DCMAKE_CXX_FLAGS="-O0 -g1 -fsanitize=$checks -fno-sanitize-recover=all"
  cmake --build "$folder" --parallel "$(nproc)" --target "${@:2}"
}
