# shellcheck shell=bash
# Builds and lints the C++ drivers. They run in the driver's own folder, after its client.sh has set these:
#   libraries  Globs for the names of the libraries that the client needs if it is static
#   header     One of the client's headers, as the driver includes it
# shellcheck disable=SC2154
# shellcheck source=/dev/null
source ../common/steps.sh
shopt -s nullglob

runtime=$(realpath ../cpp-runtime)
read -ra user_compile_flags <<<"${CXXFLAGS:-}"
read -ra user_link_flags <<<"${LDFLAGS:-}"
# The drivers compute little, so a quick build matters more than optimisation.
flags=(-std=c++20 -pthread -Wall -Wextra -I "$runtime/src")

# as_one_unit FILE...: prints a source that includes them all, so that the libraries' headers are read once.
as_one_unit() {
  printf '#include "%s"\n' "$@"
}

# header_flags PREFIX: `cmake --install` puts the headers in include/rocketmq, and a release archive in include.
header_flags() {
  [[ $header == */* ]] || printf '%s\n' -isystem "$1/include/rocketmq"
  printf '%s\n' -isystem "$1/include"
}

require_header() {
  echo "#if !__has_include(<$1>)"$'\n#error\n#endif' |
    g++ -E -x c++ "${user_compile_flags[@]}" -isystem "$CLIENT_ORIGIN/include" - >/dev/null 2>&1 ||
    fail "g++ cannot find $1. Install $2."
}

# The client may contain another version of Boost.Asio. A shared library that exports none of ours keeps the two apart.
compile_runtime() {
  echo '{ local: *boost*; };' >exports
  as_one_unit "$runtime"/src/*.cpp >runtime.cpp
  g++ "${flags[@]}" "${user_compile_flags[@]}" -idirafter "$CLIENT_ORIGIN/include" -fPIC -shared runtime.cpp \
    -Wl,--version-script=exports -o libdriver-runtime.so
}

compile_driver() {
  local includes
  mapfile -t includes < <(header_flags "$CLIENT_PATH")
  as_one_unit "$driver_folder"/src/*.cpp >driver.cpp
  g++ "${flags[@]}" "${user_compile_flags[@]}" "${includes[@]}" -idirafter "$CLIENT_ORIGIN/include" \
    "-DCLIENT_VERSION=\"$(package_version)\"" -c driver.cpp
}

package_version() {
  find "$CLIENT_PATH" -name rocketmq-config-version.cmake -exec \
    sed -n 's/^set(PACKAGE_VERSION "\([0-9A-Za-z.+-]*\)")$/\1/p' {} + | grep . || echo unknown
}

# Prints the files that match `libraries`. Each name comes from the first folder that has it: the prefix, then the system.
# Both of its forms are printed, because Boost.Log's static and shared libraries have different symbols.
dependency_files() {
  local system folder glob file name
  local -A found_in
  IFS=: read -ra system < <(g++ -print-search-dirs | sed -n 's/^libraries: =//p')
  for folder in "$@" /usr/local/lib "${system[@]}"; do
    for glob in "${libraries[@]}"; do
      # shellcheck disable=SC2086 # It is a glob.
      for file in "$folder"/lib$glob.{so,a}; do
        name=$(basename "${file%.*}")
        [[ ! -f $file || ${found_in[$name]:=$folder} != "$folder" ]] || echo "$file"
      done
    done
  done
}

link_driver() {
  local library dependencies=() prefix_folders=() search_path=\$ORIGIN folder file
  library=$(find "$CLIENT_PATH" -name 'librocketmq.*')
  # Links keep the user's path, which may have any character, out of the run-time search path.
  for folder in "$CLIENT_ORIGIN"/lib{,64,/*-linux-*}; do
    [[ -d $folder ]] || continue
    ln -s "$folder" "prefix-${#prefix_folders[@]}"
    search_path+=":\$ORIGIN/prefix-${#prefix_folders[@]}"
    prefix_folders+=("$folder")
  done
  if [[ $library == *.so ]]; then
    # The driver loads the copy, so that a later install cannot change what this build is.
    file=$(objdump -p "$library" | awk '$1 == "SONAME" { print $2 }')
    ln "$library" "${file:-librocketmq.so}"
    library=-l:${file:-librocketmq.so}
  else
    mapfile -t dependencies < <(dependency_files "${prefix_folders[@]}")
    for file in "${dependencies[@]}"; do
      [[ $file != "$CLIENT_ORIGIN"/*.a ]] || echo "$file" >>outside-inputs
    done
  fi
  ln "$work/runtime/libdriver-runtime.so" .
  # An old-style RPATH also finds the client's own dependencies, and it comes before LD_LIBRARY_PATH.
  g++ -pthread "${user_compile_flags[@]}" "$work/driver/driver.o" -o run -L . -ldriver-runtime \
    -Wl,--disable-new-dtags,-rpath,"$search_path" -Wl,-rpath-link,"${search_path//\$ORIGIN/.}" \
    -Wl,--as-needed,--start-group "$library" "${dependencies[@]}" -Wl,--end-group "${user_link_flags[@]}" ||
    fail "The client does not link. If it needs a library from outside $CLIENT_ORIGIN and the system, name that in LDFLAGS."
}

build_driver() {
  [[ -d ${CLIENT_PATH:-} && -d ${CLIENT_ORIGIN:-} ]] || fail "CLIENT_PATH and CLIENT_ORIGIN must name an installed client."
  require_header boost/asio.hpp "Boost's headers (libboost-dev)"
  require_header nlohmann/json.hpp "nlohmann_json (nlohmann-json3-dev)"
  local compiling
  step runtime compile_runtime "$(cat "$runtime"/steps.sh "$runtime"/src/*)" &
  compiling=$!
  # The runtime's step must end before the build does, even if the driver's fails.
  trap wait EXIT
  step driver compile_driver "$(cat "$runtime"/{steps.sh,src/driver.hpp} src/*)" "$(checksums '.*\.(h|hpp|cmake)')"
  wait "$compiling"
  link_driver
}

# tidy FOLDER FLAG...
tidy() {
  local unit
  unit=$(mktemp --suffix=.cpp)
  # shellcheck disable=SC2064 # The name is known now.
  trap "rm -f '$unit'" RETURN
  as_one_unit "$1"/*.cpp >"$unit"
  clang-tidy-19 --quiet --config-file="$runtime/../../../.clang-tidy" "$unit" -- "${flags[@]}" -Werror "${@:2}" \
    2> >(grep -v ' generated\.$' >&2)
}

lint_runtime() {
  clang-format-19 --dry-run --Werror "$runtime"/{src,fixtures}/*.[ch]pp
  tidy "$runtime/src"
  tidy "$runtime/fixtures"
}

# lint_driver VARIABLE: clang-tidy needs the client's headers, from the prefix that VARIABLE names.
lint_driver() {
  local includes
  clang-format-19 --dry-run --Werror src/*
  if [[ -z ${!1:-} ]]; then
    echo "SKIPPED clang-tidy: set $1 to the folder where the client is installed"
    return
  fi
  mapfile -t includes < <(header_flags "${!1}")
  tidy "$PWD/src" "${includes[@]}" '-DCLIENT_VERSION=""'
}
