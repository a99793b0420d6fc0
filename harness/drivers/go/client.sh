# shellcheck shell=bash source=/dev/null disable=SC2034
source ../golang/steps.sh

module=github.com/apache/rocketmq-clients/golang/v5

detect_apis() {
  api simple_prefix '^func WithSimpleAwaitDuration\('
  api push '^(var|func) NewPushConsumer\b'
  api suspend '^func NewConsumerResultSuspend\('
  api parallel_groups '^func WithPushEnableFifoConsumeAccelerator\('
  api recall '\) Recall\('
  api priority '\*Message\) SetPriority\('
  api lite_send '\*Message\) SetLiteTopic\('
  api lite_push '^(var|func) NewLitePushConsumer\b'
  api lite_simple '^(var|func) NewLiteSimpleConsumer\b'
  api lite_offset '^type OffsetOption\b'
}
