# shellcheck shell=bash disable=SC2034
header=rocketmq/Producer.h
# The first two are built with the client. From `gpr` on, they are what a static gRPC needs.
libraries=(proto 'opencensus_*' grpc++ grpc protobuf re2 'absl_*' ssl crypto z gpr address_sorting cares 'upb*' 'utf8_*')
# shellcheck source=/dev/null
source ../cpp-runtime/steps.sh
