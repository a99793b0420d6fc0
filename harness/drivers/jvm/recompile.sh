# shellcheck shell=bash disable=SC2154,SC2034
# Compiles the edited Java files of a checkout without Maven, with the arguments that record-javac kept.
#
# Each module has a folder in $work/client/modules, in the order of the build:
#   folder    the module's own folder
#   sources   its Java files
#   options   javac's other arguments
#   classes/  what its jar holds

# Runs after Maven. Leaves `compiled.sha256` always, and `recompilable` if javac alone can make what Maven made.
prepare_recompiling() {
  local record folder jar
  cp "$work/source.sha256" compiled.sha256
  [[ -d modules ]] || return 0
  for record in "$PWD"/modules/*; do
    folder=$(<"$record/folder")
    [[ -f $folder/target/maven-archiver/pom.properties ]] || return 0
    jar=$(jar_of "$folder")
    [[ -f $jar ]] || return 0
    # One file may affect all that an annotation processor writes.
    [[ -z $(find "$folder/target" -path '*/generated-sources/annotations/*' -type f) ]] || return 0
    mkdir "$record/classes"
    (cd "$record/classes" && jar "${quick_start[@]}" --extract --file "$jar")
    # A plugin may have changed the classes after javac.
    diff -r -x META-INF "$record/javac-output" "$record/classes" >/dev/null || return 0
    rm -r "$record/javac-output"
    sed -n 's/^"\(.*\.java\)"$/\1/p' "$record/arguments" >"$record/sources"
    grep -v '\.java"$' "$record/arguments" >"$record/options"
  done
  touch recompilable
}

changed_files() {
  comm -13 <(sort "$work/client/compiled.sha256") <(sort "$work/source.sha256") | while IFS= read -r line; do
    echo "$work/source/${line:66}"
  done
}

can_recompile() {
  local changed
  changed=$(changed_files)
  [[ -z $changed ]] ||
    { [[ -f $work/client/recompilable ]] && ! grep -qvxFf <(cat "$work"/client/modules/*/sources) <<<"$changed"; }
}

# Prints the module's class path. Other modules of the checkout are named by their records.
classpath_of() {
  local entry other
  sed -n '/^"-classpath"$/{n;s/^"\(.*\)"$/\1/p;}' "$1/options" | tr : '\n' | while IFS= read -r entry; do
    for other in "${1%/*}"/*; do
      [[ $entry != "$(<"$other/folder")"/target/* ]] || entry=$other/classes
    done
    echo "$entry"
  done
}

# compile RECORD LIST: compiles the listed files to RECORD/new.
compile() {
  mkdir "$1/new"
  sed 's/.*/"&"/' "$2" >"$1/quoted"
  (cd "$(<"$1/folder")" && javac "${quick_start[@]}" "@$1/options" -nowarn -implicit:none -sourcepath '' \
    -classpath "$(classpath_of "$1" | paste -sd :)" -d "$1/new" "@$1/quoted")
  rm "$1/quoted"
}

# Prints the class files in the current folder that came from the listed sources. Each holds its source's name.
classes_from() {
  local source name package
  while IFS= read -r source; do
    name=${source##*/}
    package=$(sed -n 's/^package \+\([[:alnum:]_.]*\) *;.*/\1/p' "$source" | head -n 1)
    LC_ALL=C grep -lasP "\\x01\\x00$(printf '\\x%02x' "${#name}")\\Q$name\\E" "./${package//.//}"/*.class || true
  done <"$1" | sort -u
}

# Prints all that other files can see of these classes, with the constants that javac copies into them.
api_of() {
  { grep -v '\$[0-9]' || true; } | xargs -rd '\n' javap "${quick_start[@]}" -package -constants |
    sed '/access\$[0-9]/d;/static {}/d'
}

# Whether the newly compiled files look the same to all others. Lists the classes that they replace in `replaced`.
same_api() {
  local record=$1 old new
  ! xargs -d '\n' grep -qF @interface <"$record/edited" || return
  (cd "$record/classes" && classes_from "$record/edited") >"$record/replaced"
  (cd "$record/classes" && api_of <"$record/replaced") >"$record/old-api" &
  new=$(cd "$record/new" && find . -name '*.class' | sort | api_of) || return
  wait $! || return
  old=$(<"$record/old-api")
  [[ -n $old && $old == "$new" ]]
}

recompile_module() {
  local record=$1 jar
  if classpath_of "$record" | grep -xFf "$work/new-client/changed-apis" >/dev/null; then
    recompile_whole_module "$record"
  elif grep -xFf "$record/sources" "$work/new-client/changed" >"$record/edited"; then
    compile "$record" "$record/edited"
    if same_api "$record"; then
      (cd "$record/classes" && xargs -d '\n' rm <"$record/replaced")
    else
      rm -r "$record/new"
      recompile_whole_module "$record"
    fi
  else
    return 0
  fi
  cp -R --remove-destination "$record/new/." "$record/classes"
  rm -r "$record/new"
  jar=$(jar_of "$(<"$record/folder")")
  jar=$work/new-client/lib/${jar##*/}
  rm -f "$jar"
  jar "${quick_start[@]}" --create --no-compress --no-manifest --file "$jar" -C "$record/classes" .
}

recompile_whole_module() {
  find "$1/classes" -name '*.class' -delete
  compile "$1" "$1/sources"
  echo "$1/classes" >>"$work/new-client/changed-apis"
  rm "$work/new-client/api"
  date +%s%N >"$work/new-client/api"
}

# Works on a copy, so that a failed or interrupted run leaves the last good state.
recompile() {
  local record
  [[ -n $(changed_files) ]] || return 0
  rm -rf "$work/new-client" "$work/old-client"
  cp -al "$work/client" "$work/new-client"
  rm -f "$work"/new-client/{changed,changed-apis,compiled.sha256} "$work"/new-client/modules/*/{edited,replaced,old-api}
  changed_files >"$work/new-client/changed"
  touch "$work/new-client/changed-apis"
  for record in "$work"/new-client/modules/*; do
    recompile_module "$record"
  done
  cp "$work/source.sha256" "$work/new-client/compiled.sha256"
  mv "$work"/{client.done,new-client.done}
  mv "$work"/{client,old-client}
  mv "$work"/{new-client,client}
  mv "$work"/{new-client.done,client.done}
  rm -rf "$work/old-client"
  recompiled=true
}
