# shellcheck shell=bash disable=SC2154
# Builds a Node.js checkout in its copy, with the dependencies of its lockfile.

# Prints one of the client's npm scripts.
npm_script() {
  node -p 'require("./package.json").scripts?.[process.argv[1]] ?? ""' "$1"
}

install_dependencies() {
  local install=install development=--omit=dev
  find "$work/source" -name node_modules -prune -exec rm -rf {} +
  [[ ! -f $CLIENT_PATH/package-lock.json ]] || install=ci
  [[ ! -f $CLIENT_FOLDER/tsconfig.json ]] || development=--include=dev
  (cd "$CLIENT_PATH" && npm "$install" "$development" --ignore-scripts --prefix .)
  # Each start of node takes time, so later builds read these from files.
  for name in tsc pretsc posttsc build:grpc; do
    (cd "$CLIENT_FOLDER" && npm_script "$name") >"script-$name"
  done
}

# keep_output ARCHIVE COMMAND...
# Runs a command in the client's folder, and replaces ARCHIVE with the files that it wrote, unless it fails.
keep_output() (
  cd "$CLIENT_FOLDER" || exit
  find . -name node_modules -prune -o -type f -exec touch -d @0 {} +
  "${@:2}"
  find . -name node_modules -prune -o -type f -newermt @1 -print0 | tar -cf "$1.new" --null -T -
  mv "$1.new" "$1"
)

# The checkout's protobuf compiler is a download from outside the package registry, which many CI networks forbid.
# Its output depends only on the .proto files. If those equal the default release's, we take that release's output.
generate_bindings() {
  local release
  release=$(node -p 'require(process.argv[1]).version' "$driver_folder/driver.json")
  if download "$release" && tar -xzf client.tgz --strip-components=1 package/proto &&
    diff -rq -x '*.js' -x '*.ts' proto "$CLIENT_FOLDER/proto"; then
    echo "The .proto files equal those of $release; using its generated bindings."
    tar -cf output.tar proto
  else
    keep_output "$PWD/output.tar" sh -c 'npm rebuild grpc-tools && npm run build:grpc'
  fi
}

# Gives tsc the output of its last good run, so that it compiles only what has changed.
run_tsc_again() {
  [[ ! -f $work/compiled/output.tar ]] || tar -xf "$work/compiled/output.tar"
  PATH=$PWD/node_modules/.bin:$CLIENT_PATH/node_modules/.bin:$PATH NODE_COMPILE_CACHE=$work/dependencies/compile-cache \
    sh -c "$1 --pretty false --incremental --tsBuildInfoFile rmqconform.tsbuildinfo"
}

build_checkout() {
  local script
  step dependencies install_dependencies "$CLIENT_FOLDER" "$(checksums '(.*/)?tsconfig\.json' | cut -c 67-)" \
    "$(checksums '(.*/)?(package(-lock)?\.json|npm-shrinkwrap\.json|\.npmrc|.*\.tgz|.*\.tar\.gz)')"
  # A built package ships its sources too, but not the compiler's settings.
  [[ -f $CLIENT_FOLDER/tsconfig.json ]] || return 0
  if [[ -n $(<"$work/dependencies/script-build:grpc") ]]; then
    step bindings generate_bindings "$(<"$work/dependencies.done")" "$(checksums '.*\.(proto|sh|[cm]?js)')"
    tar -xf "$work/bindings/output.tar" -C "$CLIENT_FOLDER"
  fi
  script=$(cat "$work"/dependencies/script-{pretsc,tsc,posttsc})
  if [[ $script =~ ^$'\n'(tsc(\ +(-p|--project)\ +[[:alnum:]./_-]+)?)$ ]]; then
    script=${BASH_REMATCH[1]}
    # tsc never removes the output of a deleted file, so it starts again whenever the list of files changes.
    step compiled true "$(cut -c 67- "$work/source.sha256")" "$(<"$work/dependencies.done")" "$(checksums '.*\.json')"
    keep_output "$work/compiled/output.tar" run_tsc_again "$script"
  else
    (cd "$CLIENT_FOLDER" && npm run tsc)
  fi
}

# Copies the built checkout to the given folder. Later builds replace node_modules whole, so links to it are safe.
copy_checkout() {
  mkdir "$1"
  tar -c -C "$work/source" --exclude=node_modules . | tar -xm -C "$1"
  find "$work/source" -name node_modules -prune -printf '%P\0' | while IFS= read -r -d '' modules; do
    cp -al "$work/source/$modules" "$1/$modules"
  done
}
