# shellcheck shell=bash disable=SC2034
header=DefaultMQProducer.h
libraries=(
  Signature jsoncpp event event_pthreads event_openssl ssl crypto z
  boost_{atomic,chrono,date_time,filesystem,iostreams,locale,log,log_setup,regex,serialization,system,thread}
  icu{uc,i18n,data}
)
# shellcheck source=/dev/null
source ../cpp-runtime/steps.sh
