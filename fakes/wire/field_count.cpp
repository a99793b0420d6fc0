#include "fakes/wire/field_count.hpp"

#include <fmt/core.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>

#include "base/errors.hpp"
#include "fakes/wire/rocketmq.pb.h"

namespace rmqconform::wire {
namespace {

// No message of the schema can hold its own type, so the recursion is shallow.
void count_fields(const google::protobuf::Descriptor& type, std::string_view message, size_t& count) {
  using Format = google::protobuf::internal::WireFormatLite;
  google::protobuf::io::CodedInputStream input(reinterpret_cast<const uint8_t*>(message.data()),
                                               static_cast<int>(message.size()));
  while (const uint32_t tag = input.ReadTag()) {
    if (++count > max_request_fields) {
      throw DecodeError(fmt::format("a request cannot have more than {} fields", max_request_fields));
    }
    const Format::WireType form = Format::GetTagWireType(tag);
    if (form == Format::WIRETYPE_START_GROUP || form == Format::WIRETYPE_END_GROUP) {
      continue;  // What an unknown group holds is counted too.
    }
    if (form != Format::WIRETYPE_LENGTH_DELIMITED) {
      if (!Format::SkipField(&input, tag)) {
        return;
      }
      continue;
    }
    int size = 0;
    if (!input.ReadVarintSizeAsInt(&size)) {
      return;
    }
    const std::string_view content =
        message.substr(static_cast<size_t>(input.CurrentPosition()), static_cast<size_t>(size));
    const auto* field = type.FindFieldByNumber(Format::GetTagFieldNumber(tag));
    if (field != nullptr && field->message_type() != nullptr) {
      count_fields(*field->message_type(), content, count);
    }
    input.Skip(static_cast<int>(content.size()));
  }
}

}  // namespace

void limit_request_fields(std::string_view method, std::string_view message) {
  constexpr size_t smallest_field_bytes = 2;
  if (message.size() <= max_request_fields * smallest_field_bytes) {
    return;
  }
  if (const auto* known = v2::Status::descriptor()->file()->service(0)->FindMethodByName(std::string(method))) {
    size_t count = 0;
    count_fields(*known->input_type(), message, count);
  }
}

}  // namespace rmqconform::wire
