# shellcheck shell=bash
# A first-message tutorial on `serve`. A suite that sources this defines `admin COMMAND...`, which runs its admin tool
# against $NAMESRV_ADDR.
# shellcheck source=tests/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"
# shellcheck source=harness/drivers/jvm/maven.sh
source "$project/harness/drivers/jvm/maven.sh"

topic=DocsFirstMessage
group=docs_first_message_consumer

# The RocketMQ tools bring the client with them.
build_application() {
  write_pom . org.apache.rocketmq:rocketmq-tools:5.5.1
  exits 0 resolve .
  exits 0 javac -J-XX:TieredStopAtLevel=1 -proc:none -cp 'target/resolved/lib/*' -d classes \
    "$project/tests/support/FirstMessage.java"
}

# Call it in a subshell, so that a background job's id is the JVM's own.
exec_java() {
  exec java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -D{user.home,rocketmq.home.dir}="$PWD" \
    -cp 'classes:target/resolved/lib/*' "$@"
}

start_cluster() {
  mkfifo lifetime
  "$rmqconform" serve --cluster DocsCluster --broker docs-broker --free-ports --until-stdin-closes <lifetime >ready &
  exec 9>lifetime
  trap 'jobs -p | xargs -r kill' EXIT
  eventually test -s ready
  NAMESRV_ADDR=$(jq -r .nameserver ready)
  export NAMESRV_ADDR
}

# control_holds PATH JQ-EXPRESSION
control_holds() {
  curl -sS --fail --noproxy '*' "$(jq -r .control ready)/$1" >out
  holds out "$2"
}

# progress_is STORED CONSUMED: as sums over the queues
progress_is() {
  local sums
  exits 0 admin consumerProgress -g $group
  sums=$(awk -v topic=$topic '$1 == topic { stored += $4; consumed += $5 } END { print stored, consumed }' out)
  [[ $sums == "$*" ]] || fail "the offsets add up to $sums, not $*"
  said "Diff Total: $(($1 - $2))"
}

produce() {
  (exec_java FirstMessage "$NAMESRV_ADDR" produce) >produced
}

start_consumer() {
  exec_java FirstMessage "$NAMESRV_ADDR" consume >consumed &
  consumer=$!
}

consumer_gets_what_was_just_sent() {
  wait "$consumer"
  [[ $(grep -c ^SENT produced) == 5 ]] || fail "five messages were not sent"
  diff <(sed -n 's/^SENT //p' produced | sort) <(sed -n 's/^RECEIVED //p' consumed | sort)
}

follow_the_tutorial() {
  local broker
  build_application
  start_cluster
  broker=$(jq -r '.brokers[0]' ready)

  exits 0 admin clusterList
  grep -qE "^DocsCluster +docs-broker +0 +$broker +V5_" out || fail "the broker is not listed"
  exits 0 admin updateTopic -t $topic -c DocsCluster -r 4 -w 4
  exits 0 admin updateSubGroup -g $group -c DocsCluster
  # Admin tools can exit 0 after a refusal, and a group would also be made at its first use.
  control_holds "journal?where=$(jq -rn '{code: [17, 200]} | @uri')" 'map(.status) == ["OK", "OK"]'
  exits 0 admin topicRoute -t $topic
  said docs-broker
  said "$broker"

  start_consumer
  eventually grep -qs CONSUMER_STARTED consumed
  produce
  consumer_gets_what_was_just_sent

  produce
  progress_is 10 5

  # It asks for the first offset again, so only the stored progress keeps it from the first five.
  start_consumer
  consumer_gets_what_was_just_sent
  progress_is 10 10

  control_holds 'journal?gap=true' '. == []'
}
