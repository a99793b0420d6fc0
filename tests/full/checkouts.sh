#!/usr/bin/env bash
# Real clients as checkouts and as package files. Each checkout is made from the source of a published release.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"

scenario=send/every-field/sync

version_of() {
  jq -r .version "$project/harness/drivers/$1/driver.json"
}

passes() {
  exits 0 "$rmqconform" run "$scenario" --client "$1" --report "${2:-report.json}"
}

# judges_each_edit CLIENT FILE SED: the edit to the folder `checkout` makes the client lose a message's tag.
judges_each_edit() {
  local client=$1 file=checkout/$2
  passes "$client@checkout" checkout/good.json
  cp -p "$file" original
  sed -i "$3" "$file"
  ! cmp -s "$file" original || fail "the edit does not apply to $file"
  exits 1 "$rmqconform" run "$scenario" --client "$client@checkout" --report checkout/bad.json
  holds checkout/bad.json '.scenarios[0].verdict == "fail"'
  holds checkout/bad.json ".client.content_hash != $(jq .client.content_hash checkout/good.json)"
  mv original "$file"
  passes "$client@checkout"
  holds report.json ".client.content_hash == $(jq .client.content_hash checkout/good.json)"
  # The earlier driver is still in the cache, so only a new text shows that the work folder has followed.
  echo >>"$file"
  passes "$client@checkout"
}

# go_source CLIENT: leaves `checkout` and `client.zip`.
go_source() {
  local module
  module=$(jq -r '.packages[0]' "$project/harness/drivers/$1/driver.json")
  go mod download -json "$module@$(version_of "$1")" >module.json || skip "the module proxy does not serve $module"
  cp -r --no-preserve=mode "$(jq -r .Dir module.json)" checkout
  cp "$(jq -r .Zip module.json)" client.zip
}

# rust_source CLIENT CRATE: leaves `checkout` and `client.crate`.
rust_source() {
  local name
  name=$2-$(version_of "$1")
  passes "$1"
  cp "$(find "${CARGO_HOME:-$HOME/.cargo}/registry/cache" -name "$name.crate" -print -quit)" client.crate
  tar -xzf client.crate
  mv "$name" checkout
  # Its older choices would compile every dependency again.
  rm -f checkout/Cargo.lock
}

maven_download() {
  mvn --batch-mode --quiet org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy -DoutputDirectory=. \
    -Dmdep.stripVersion -Dartifact="org.apache.rocketmq:$1"
}

test_go() {
  go_source go
  judges_each_edit go publishing_message.go 's/SystemProperties.Tag = pMsg.msg.Tag/SystemProperties.Tag = nil/'
  passes go@client.zip
}

test_go_remoting() {
  go_source go-remoting
  judges_each_edit go-remoting primitive/message.go '/m.WithProperty(PropertyTags, tags)/d'
}

test_python() {
  python3 -m venv tools
  tools/bin/pip download -q --no-deps "rocketmq-python-client===$(version_of python)"
  python3 -m zipfile -e ./*.whl checkout
  sed -n 's/^Requires-Dist: //p' checkout/*.dist-info/METADATA >checkout/requirements.txt
  rm -r checkout/*.dist-info
  # Like the client's own, it imports the client.
  cat >checkout/setup.py <<'PYTHON'
import rocketmq
from setuptools import find_packages, setup

setup(name="rocketmq-python-client", version="5.0.0", packages=find_packages(),
      install_requires=open("requirements.txt").read().splitlines())
PYTHON
  judges_each_edit python rocketmq/v5/producer/producer.py 's/system_properties.tag = message.tag/system_properties.tag = ""/'
  tar -czf client.tar.gz checkout
  passes python@client.tar.gz
  passes "python@$(echo ./*.whl)"
}

test_rust() {
  rust_source rust rocketmq
  judges_each_edit rust src/producer.rs 's/tag: message.take_tag()/tag: None/'
  passes rust@client.crate
}

test_rust_remoting() {
  rust_source rust-remoting rocketmq-client-rust
  passes rust-remoting@checkout
  echo 'compile_error!("my edit");' >>checkout/src/lib.rs
  exits 2 "$rmqconform" run "$scenario" --client rust-remoting@checkout
  said "my edit"
}

test_node_as_an_unpacked_package() {
  tar -xzf "$(npm pack --loglevel=error "rocketmq-client-nodejs@$(version_of node)")"
  mv package checkout
  judges_each_edit node dist/message/PublishingMessage.js '/setTag(/d'
}

test_java_remoting() {
  local version=5.3.0
  maven_download "rocketmq-client:$version:pom"
  maven_download "rocketmq-client:$version:jar:sources"
  mkdir -p checkout/src/main/{java,resources}
  mv rocketmq-client.pom checkout/pom.xml
  (cd checkout/src/main/java && jar --extract --file ../../../../rocketmq-client-sources.jar && mv ./*.xml ../resources)
  judges_each_edit java-remoting src/main/java/org/apache/rocketmq/client/impl/producer/DefaultMQProducerImpl.java \
    's/requestHeader.setProperties(/msg.getProperties().remove("TAGS"); &/'
}

test_each_line_of_java_remoting_releases_can_sign_requests() {
  local client
  maven_download rocketmq-client:4.9.2
  for client in 4.8.0 4.9.2 rocketmq-client.jar 5.1.4 5.3.0 5.3.3; do
    exits 0 "$rmqconform" run "$scenario" credentials/producer/sync --client "java-remoting@$client" --require credentials
  done
}

run_tests
