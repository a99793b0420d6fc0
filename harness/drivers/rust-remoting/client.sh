# shellcheck shell=bash source=/dev/null disable=SC2034
source ../cargo/steps.sh

crates=(rocketmq-client-rust rocketmq-error rocketmq-model rocketmq-protocol rocketmq-runtime rocketmq-transport)

detect_apis() {
  api client_error 'pub type ClientResult<'
  api recall 'pub async fn recall_message\b'
  api shared_sends 'pub async fn send<M>\(&self'
  api runtime_plan 'RuntimeOwner::plan\('
  api auto_batch 'pub fn init_produce_accumulator\(&mut self'
  api avoid_failed_brokers 'pub fn set_start_detector_enable\(&mut self, enabled'
  api close_wait 'pub fn await_termination_millis_when_shutdown\(mut self'
  api short_heartbeats 'pub fn set_use_heartbeat_v2\('
  api attempt_timeout 'pub fn send_msg_max_timeout_per_request\(mut self'
}
