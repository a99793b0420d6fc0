set(generated "${PROJECT_BINARY_DIR}/generated")
add_custom_command(
  OUTPUT "${generated}/fakes/wire/rocketmq.pb.cc" "${generated}/fakes/wire/rocketmq.pb.h"
  COMMAND ${RMQCONFORM_PROTOC} "-I${PROJECT_SOURCE_DIR}" "--cpp_out=${generated}" fakes/wire/rocketmq.proto
  DEPENDS rocketmq.proto VERBATIM)
add_library(rmqconform_proto STATIC "${generated}/fakes/wire/rocketmq.pb.cc")
target_include_directories(rmqconform_proto SYSTEM PUBLIC $<BUILD_INTERFACE:${generated}>)
target_link_libraries(rmqconform_proto PUBLIC rmqconform::libprotobuf rmqconform::libz)

rmqconform_folder(wire rmqconform_base rmqconform_proto rmqconform::liblz4 rmqconform::libzstd rmqconform::libnghttp2)
