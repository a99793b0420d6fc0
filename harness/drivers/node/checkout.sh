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

# The checkout's protobuf compiler is a download from outside the package registry, which many CI networks forbid.
# Its output depends only on the .proto files. If those equal the default release's, we take that release's output.
generate_bindings() {
  local release
  release=$(node -p 'require(process.argv[1]).version' "$driver_folder/driver.json")
  if download "$release" && tar -xzf client.tgz --strip-components=1 package/proto &&
    diff -rq -x '*.js' -x '*.ts' proto "$CLIENT_FOLDER/proto"; then
    echo "The .proto files equal those of $release; using its generated bindings."
    return
  fi
  rm -rf proto
  (cd "$CLIENT_FOLDER" && npm rebuild grpc-tools && npm run build:grpc) || fail "The script build:grpc failed."
  cp -R "$CLIENT_FOLDER/proto" .
}

list_files() {
  find . -name node_modules -prune -o -type f -print | sort
}

# Gives tsc the output of its last good run, so that it compiles only what has changed. It never removes the output of
# a deleted file, so it starts again whenever the list of files changes.
compile_incrementally() {
  local script=$1 sources
  step compiled true "$(cut -c 67- "$work/source.sha256")" "$(<"$work/dependencies.done")" "$(checksums '.*\.json')"
  sources=$(list_files)
  [[ ! -f $work/compiled/output.tar ]] || tar -xf "$work/compiled/output.tar"
  PATH=$PWD/node_modules/.bin:$CLIENT_PATH/node_modules/.bin:$PATH NODE_COMPILE_CACHE=$work/dependencies/compile-cache \
    sh -c "$script --pretty false --incremental --tsBuildInfoFile rmqconform.tsbuildinfo"
  comm -13 <(echo "$sources") <(list_files) | tar -cf "$work/compiled/new.tar" --verbatim-files-from -T -
  mv "$work/compiled/"{new,output}.tar
}

build_checkout() {
  local script
  step dependencies install_dependencies "$CLIENT_FOLDER" "$(checksums '(.*/)?tsconfig\.json' | cut -c 67-)" \
    "$(checksums '(.*/)?(package(-lock)?\.json|npm-shrinkwrap\.json|\.npmrc|.*\.tgz|.*\.tar\.gz)')"
  # A built package ships its sources too, but not the compiler's settings.
  [[ -f $CLIENT_FOLDER/tsconfig.json ]] || return 0
  if [[ -n $(<"$work/dependencies/script-build:grpc") ]]; then
    step bindings generate_bindings "$(<"$work/dependencies.done")" "$(checksums '.*\.(proto|sh)|(.*/)?scripts/.*')"
    cp -R --remove-destination "$work/bindings/proto" "$CLIENT_FOLDER"
  fi
  script=$(cat "$work"/dependencies/script-{pretsc,tsc,posttsc})
  (
    cd "$CLIENT_FOLDER" || exit
    if [[ $script =~ ^$'\n'(tsc(\ +(-p|--project)\ +[[:alnum:]./_-]+)?)$ ]]; then
      compile_incrementally "${BASH_REMATCH[1]}"
    else
      npm run tsc
    fi
  )
}
