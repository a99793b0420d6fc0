#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>

#include "fakes/account/message_account.hpp"

namespace rmqconform::account::test {

using Causes = std::vector<std::string>;

constexpr Options capture{.whole = false};

// Such as "attempted=2 stored=2", with only the totals that are not zero.
inline std::string totals_of(const Report& report) {
  std::string words;
  const Json all = to_json(report);
  for (const auto& total : all.as_object()) {
    if (total.value().is_number() && total.value() != 0) {
      words += fmt::format("{}{}={}", words.empty() ? "" : " ", std::string(total.key()), as_integer(total.value()));
    }
  }
  return words;
}

// Such as "seek 3". A proven one is in the form "FAIL commit-beyond-pulls 3".
inline Causes causes_of(const Report& report) {
  Causes causes;
  for (const Finding& finding : report.findings) {
    causes.push_back(fmt::format("{}{} {}", finding.proven ? "FAIL " : "", finding.cause, finding.count));
  }
  return causes;
}

// Builds described exchanges. Unless they say otherwise, they are about group G on queue 0 of topic T, and granted.
// The message at offset N has the id "mN", which is also its body.
class Traffic {
 public:
  // `more` is the inside of a JSON object, and overrules `fields`. A null removes a field.
  size_t begin(JsonObject fields, std::string_view more = "") {
    merge(fields, more);
    fields.insert({{"seq", ++seq_}, {"time_ms", now_ms += 10}, {"from", "client"}, {"protocol", "remoting"}});
    fields.insert({{"group", "G"}, {"topic", "T"}, {"broker", "b"}, {"node", "b"}, {"queue", 0}, {"connection", 1}});
    fields["outcome"] = "open";
    exchanges.emplace_back(std::move(fields));
    return exchanges.size() - 1;
  }
  void end(size_t index, JsonObject reply, std::string_view more = "") {
    merge(reply, more);
    reply.insert({{"reply_seq", ++seq_}, {"outcome", "answered"}, {"status", "OK"}});
    for (const auto& field : reply) {
      exchanges[index].as_object()[field.key()] = field.value();
    }
  }
  Traffic& add(std::string_view op, JsonObject fields = {}, std::string_view more = "") {
    fields["op"] = op;
    end(begin(fields, more), fields, more);
    return *this;
  }
  Traffic& command(std::string_view name, std::string_view arguments) {
    exchanges.emplace_back(JsonObject{{"seq", ++seq_},
                                      {"reply_seq", seq_},
                                      {"command", name},
                                      {"arguments", parse_json(fmt::format("{{{}}}", arguments))}});
    return *this;
  }

  static JsonObject message(std::string_view id, std::string_view more = "") {
    JsonObject fields = {{"message_id", id}, {"body_hash", id}};
    merge(fields, more);
    return fields;
  }
  static JsonObject stored(int64_t offset, std::string_view id = "", std::string_view more = "") {
    JsonObject fields = message(id.empty() ? fmt::format("m{}", offset) : id, more);
    fields.insert({{"queue", 0}, {"queue_offset", offset}, {"log_offset", offset * 100}, {"attempt", 1}});
    return fields;
  }
  static JsonArray list(Json item) {
    JsonArray items;
    items.push_back(std::move(item));
    return items;
  }
  static JsonObject pulled(int64_t from, int64_t to) {
    JsonArray messages;
    for (int64_t offset = from; offset < to; ++offset) {
      messages.push_back(stored(offset));
    }
    return {{"messages", messages}, {"next_offset", to}, {"status", from < to ? "OK" : "MESSAGE_NOT_FOUND"}};
  }

  Traffic& send(const JsonObject& sent, std::string_view more = "") {
    return add("send", {{"messages", list(sent)}}, more);
  }
  Traffic& store(int count) {
    for (; count > 0; --count, ++end_) {
      const JsonObject fields = stored(end_);
      add("send", {{"messages", list(fields)}, {"receipts", list(fields)}});
    }
    return *this;
  }
  size_t begin_pull(int64_t from, std::string_view more = "") {
    return begin({{"op", "receive"}, {"mode", "pull"}, {"offset", from}}, more);
  }
  Traffic& pull(int64_t from, int64_t to, std::string_view more = "") {
    end(begin_pull(from, more), pulled(from, to), more);
    return *this;
  }
  Traffic& commit(int64_t offset, std::string_view more = "") {
    return add("commit", {{"commit_offset", offset}}, more);
  }
  Traffic& query(int64_t offset, std::string_view more = "") { return add("query_offset", {{"offset", offset}}, more); }
  Traffic& query_fails(std::string_view status) { return add("query_offset", {{"status", status}}); }
  Traffic& join(std::string_view consumer) {
    return add("heartbeat", {}, fmt::format(R"("consumers": [{{"group": "G", {}}}])", consumer));
  }
  static std::string handle(int64_t offset, bool is_retry = false) {
    return fmt::format("0 1 1 0 {:d} b 0 {}", is_retry, offset);
  }
  Traffic& pop(JsonObject delivered, std::string_view more = "") {
    delivered.emplace("receipt_handle", handle(delivered.at("queue_offset").as_int64()));
    return add("receive", {{"mode", "pop"}, {"protocol", "grpc"}, {"messages", list(delivered)}}, more);
  }
  Traffic& ack(std::string_view id, std::string_view more = "") {
    return add("ack", {{"protocol", "grpc"}, {"entries", list(message(id))}}, more);
  }

  // The exchanges in the order of their starts, or of their ends.
  template <class Account>
  void feed(Account& account, std::string_view order = "seq") const {
    std::vector<const Json*> sorted;
    for (const Json& exchange : exchanges) {
      sorted.push_back(&exchange);
    }
    std::ranges::stable_sort(sorted, {}, [&](const Json* exchange) { return integer(*exchange, order, INT64_MAX); });
    for (const Json* exchange : sorted) {
      if (const Json& arguments = member(*exchange, "arguments"); arguments.is_null()) {
        account.add(*exchange);
      } else {
        account.add_command(text(*exchange, "command"), arguments, arguments);
      }
    }
    if (has_gaps) {
      account.note_gaps();
    }
  }

  // Also expects that both orders give the same.
  Report report(Options options = {}) const {
    MessageAccount by_start(options);
    MessageAccount by_end(options);
    feed(by_start);
    feed(by_end, "reply_seq");
    const Report first = by_start.report();
    const Report second = by_end.report();
    EXPECT_EQ(totals_of(first), totals_of(second)) << "the order matters";
    EXPECT_EQ(causes_of(first), causes_of(second)) << "the order matters";
    return first;
  }
  std::string totals(Options options = {}) const { return totals_of(report(options)); }
  Causes causes(Options options = {}) const { return causes_of(report(options)); }

  std::vector<Json> exchanges;
  int64_t now_ms = 0;
  bool has_gaps = false;

 private:
  static void merge(JsonObject& fields, std::string_view more) {
    const Json given = parse_json(fmt::format("{{{}}}", more));
    for (const auto& field : given.as_object()) {
      fields[field.key()] = field.value();
    }
  }

  int64_t seq_ = 0;
  int64_t end_ = 0;
};

constexpr std::string_view busy = R"("status": "SYSTEM_BUSY")";
constexpr std::string_view reply_lost = R"("outcome": "dropped")";
constexpr std::string_view cut_off = R"("outcome": "closed", "status": null)";
constexpr std::string_view other_client = R"("connection": 2)";
constexpr std::string_view push_consumer = R"("consume_type": "CONSUME_PASSIVELY")";

}  // namespace rmqconform::account::test
