# shellcheck shell=bash source=/dev/null disable=SC2034
source ../golang/steps.sh

module=github.com/apache/rocketmq-client-go/v2

detect_apis() {
  api tls '^func WithTls\(' producer
  api last_broker 'Select\(.*lastBrokerName' producer
  api request_reply '^func CreateReplyMessage\(' consumer
  api threads '^func WithConsumeGoroutineNums\(' consumer
  api cache_limits '^func WithPullThresholdSizeForTopic\(' consumer
  api timestamp '^func WithConsumeTimestamp\(' consumer
  api poll '\) Poll\(' consumer
  api delay_time '\) WithDelayTimestamp\(' primitive
}
