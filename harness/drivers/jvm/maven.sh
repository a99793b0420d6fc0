# shellcheck shell=bash
# Maven steps that the build and the linter share.

# No RocketMQ client uses this library, so it cannot displace a dependency of the build under test.
json_version=20240303
dependency_plugin=org.apache.maven.plugins:maven-dependency-plugin:3.6.1

# write_pom FOLDER GROUP:ARTIFACT:VERSION...
write_pom() {
  local folder=$1 coordinates group artifact version
  shift
  mkdir -p "$folder"
  {
    echo '<project><modelVersion>4.0.0</modelVersion>'
    echo '<groupId>rmqconform</groupId><artifactId>driver</artifactId><version>1</version><dependencies>'
    for coordinates in "$@"; do
      IFS=: read -r group artifact version <<<"$coordinates"
      echo "<dependency><groupId>$group</groupId><artifactId>$artifact</artifactId><version>$version</version></dependency>"
    done
    echo '</dependencies></project>'
  } >"$folder/pom.xml"
}

# resolve FOLDER [MAVEN_ARGUMENT...]
# Leaves each module's run-time dependencies in its target/resolved/lib, and their original paths, in Maven's order, in
# target/resolved/classpath. The JSON library goes to FOLDER's own target/resolved/lib.
resolve() {
  local folder=$1
  shift
  # Maven would otherwise take its options from a .mvn folder above the cache.
  mkdir -p "$folder/.mvn"
  MAVEN_OPTS="-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Djansi.noreset=true ${MAVEN_OPTS:-}" \
    mvn --batch-mode --quiet --file "$folder/pom.xml" "$@" \
    "$dependency_plugin":{copy-dependencies,build-classpath,copy} -Dartifact="org.json:json:$json_version" \
    -DincludeScope=runtime -DoutputDirectory=target/resolved/lib \
    -Dmdep.pathSeparator='|' -Dmdep.outputFile=target/resolved/classpath >&2
}
