# shellcheck shell=bash source=/dev/null disable=SC2034
source ../cargo/steps.sh

crates=(rocketmq-client-rust rocketmq-error rocketmq-model rocketmq-protocol rocketmq-runtime rocketmq-transport)

detect_apis() {
  api client_error 'pub type ClientResult<'
  api recall 'pub async fn recall_message\b'
  api shared_sends 'pub async fn send<M>\(&self'
  api runtime_plan 'RuntimeOwner::plan\('
  api attempt_timeout 'pub fn send_msg_max_timeout_per_request\(mut self'
}
