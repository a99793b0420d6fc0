// The input is laid over good records with XOR, so that the search starts from bytes that decode.
#include "base/errors.hpp"
#include "base/fuzzing.hpp"
#include "fakes/wire/stored_message.hpp"

namespace rmqconform {
namespace {

void try_format(std::string_view input, void (*append)(std::string&, const Message&),
                std::vector<Message> (*decode)(const Bytes&)) {
  const auto encode = [&](const std::vector<Message>& messages) {
    std::string records;
    for (const Message& message : messages) {
      append(records, message);
    }
    return Bytes(std::move(records));
  };
  const Message good{.topic = "Orders",
                     .body = Bytes("one"),
                     .properties = Properties("TAGS\x01paid\x02"),
                     .born_host = {"::1", 1},
                     .store_host = {"127.0.0.1", 10911}};
  std::string records(encode({good, good}).view());
  records.resize(input.size());
  for (size_t index = 0; index < input.size(); ++index) {
    records[index] = static_cast<char>(records[index] ^ input[index]);
  }
  std::vector<Message> messages;
  try {
    messages = decode(Bytes(std::move(records)));
  } catch (const DecodeError&) {
    return;
  }
  for (const Message& message : messages) {
    message.properties.entries();
  }
  const Bytes written = encode(messages);
  insist(encode(decode(written)).view() == written.view(), "messages survive being written");
}

}  // namespace

void fuzz(std::string_view input) {
  try_format(input, wire::append_stored_message, wire::decode_stored_messages);
  try_format(input, wire::append_batched_message, wire::decode_batched_messages);
  wire::decode_offset_id(input);
}

}  // namespace rmqconform
