#include "fakes/wire/stored_message.hpp"

#include <arpa/inet.h>

#include <array>

#include "base/digest.hpp"
#include "base/record_size.hpp"
#include "base/text.hpp"
#include "fakes/wire/binary.hpp"

namespace rmqconform::wire {
namespace {

constexpr uint32_t magic = 0xDAA320A7;
constexpr uint32_t long_topic_magic = 0xDAA320AB;
constexpr size_t longest_short_topic = 127;
constexpr uint32_t crc_mask = 0x7FFFFFFF;

void append_host(std::string& out, const Address& address) {
  std::array<char, sizeof(in6_addr)> bytes{};
  inet_pton(address.is_ipv6() ? AF_INET6 : AF_INET, address.host.c_str(), bytes.data());
  out.append(bytes.data(), address.is_ipv6() ? sizeof(in6_addr) : sizeof(in_addr));
  append<int32_t>(out, address.port);
}

Address read_host(Reader& reader, bool ipv6) {
  std::array<char, INET6_ADDRSTRLEN> host{};
  const std::string_view bytes = reader.take(ipv6 ? sizeof(in6_addr) : sizeof(in_addr));
  inet_ntop(ipv6 ? AF_INET6 : AF_INET, bytes.data(), host.data(), host.size());
  return {host.data(), static_cast<uint16_t>(reader.read<int32_t>())};
}

}  // namespace

void append_record_head(std::string& out, const Message& message, uint32_t body_crc) {
  const bool long_topic = message.topic.size() > longest_short_topic;
  const int32_t host_flags = (message.born_host.is_ipv6() ? sys_flag::born_host_v6 : 0) |
                             (message.store_host.is_ipv6() ? sys_flag::store_host_v6 : 0);
  append(out, static_cast<uint32_t>(record_size(message)));
  append(out, long_topic ? long_topic_magic : magic);
  append(out, body_crc & crc_mask);
  append(out, message.queue_id);
  append(out, message.flag);
  append(out, message.queue_offset);
  append(out, message.log_offset);
  append(out, (message.sys_flag & ~(sys_flag::born_host_v6 | sys_flag::store_host_v6)) | host_flags);
  append(out, message.born_ms);
  append_host(out, message.born_host);
  append(out, message.stored_ms);
  append_host(out, message.store_host);
  append(out, message.reconsume_times);
  append(out, message.prepared_offset);
  append(out, static_cast<uint32_t>(message.body.size()));
}

void append_record_tail(std::string& out, const Message& message) {
  (message.topic.size() > longest_short_topic ? append_sized<uint16_t> : append_sized<uint8_t>)(out, message.topic);
  append_sized<uint16_t>(out, message.properties.encoded());
}

void append_stored_message(std::string& out, const Message& message) {
  append_record_head(out, message, crc32_of(message.body.view()));
  out += message.body.view();
  append_record_tail(out, message);
}

std::vector<Message> decode_stored_messages(const Bytes& bytes) {
  std::vector<Message> messages;
  for (Reader records(bytes.view()); !records.done();) {
    Reader record(records.take(records.read<uint32_t>() - sizeof(uint32_t)));  // The size counts itself.
    Message& message = messages.emplace_back();
    const auto kind = record.read<uint32_t>();
    if (kind != magic && kind != long_topic_magic) {
      throw DecodeError("a stored message has the wrong magic number");
    }
    record.take(sizeof(uint32_t));  // The body's CRC.
    message.queue_id = record.read<int32_t>();
    message.flag = record.read<int32_t>();
    message.queue_offset = record.read<int64_t>();
    message.log_offset = record.read<int64_t>();
    message.sys_flag = record.read<int32_t>();
    message.born_ms = record.read<int64_t>();
    message.born_host = read_host(record, (message.sys_flag & sys_flag::born_host_v6) != 0);
    message.stored_ms = record.read<int64_t>();
    message.store_host = read_host(record, (message.sys_flag & sys_flag::store_host_v6) != 0);
    message.reconsume_times = record.read<int32_t>();
    message.prepared_offset = record.read<int64_t>();
    message.body = bytes.share(record.take_sized<uint32_t>());
    message.topic = kind == magic ? record.take_sized<uint8_t>() : record.take_sized<uint16_t>();
    message.properties = Properties(std::string(record.take_sized<uint16_t>()));
  }
  return messages;
}

void append_batched_message(std::string& out, const Message& message) {
  const size_t start = out.size();
  out.append(3 * sizeof(uint32_t), '\0');  // The size, and an unused magic number and CRC.
  append(out, message.flag);
  append_sized<uint32_t>(out, message.body.view());
  append_sized<uint16_t>(out, message.properties.encoded());
  overwrite(out, start, static_cast<uint32_t>(out.size() - start));
}

std::vector<Message> decode_batched_messages(const Bytes& bytes) {
  std::vector<Message> messages;
  for (Reader batch(bytes.view()); !batch.done();) {
    batch.take(3 * sizeof(uint32_t));  // The real broker skips the size, the magic number and the checksum.
    Message& message = messages.emplace_back();
    message.flag = batch.read<int32_t>();
    message.body = bytes.share(batch.take_sized<uint32_t>());
    message.properties = Properties(std::string(batch.take_sized<uint16_t>()));
  }
  return messages;
}

std::string encode_offset_id(const Address& store_host, int64_t log_offset) {
  std::string bytes;
  append_host(bytes, store_host);
  append(bytes, log_offset);
  return to_hex(bytes);
}

std::optional<OffsetId> decode_offset_id(std::string_view id) {
  constexpr size_t ipv4_digits = 32;
  constexpr size_t ipv6_digits = 56;
  const auto bytes = id.size() == ipv4_digits || id.size() == ipv6_digits ? from_hex(id) : std::nullopt;
  if (!bytes) {
    return std::nullopt;
  }
  Reader reader(*bytes);
  return OffsetId{read_host(reader, id.size() == ipv6_digits), reader.read<int64_t>()};
}

}  // namespace rmqconform::wire
