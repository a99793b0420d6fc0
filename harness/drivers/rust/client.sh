# shellcheck shell=bash source=/dev/null disable=SC2034
source ../cargo/steps.sh

crates=(rocketmq)

detect_apis() {
  api namespace 'pub fn set_namespace\b'
  api recall 'pub async fn recall_message\b'
  api priority 'pub fn set_priority\b'
  api lite_send 'pub fn set_lite_topic\b'
  api change_invisible 'pub async fn change_invisible_duration\b'
  api push 'pub struct PushConsumer\b'
  api lite_push 'pub struct LitePushConsumer\b'
}
