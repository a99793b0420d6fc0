#include <gmock/gmock.h>

#include <map>
#include <set>

#include "base/files.hpp"
#include "captures/decoding/method_guess.hpp"
#include "captures/decoding/test_captures.hpp"
#include "fakes/journal/pattern.hpp"

namespace rmqconform::captures::test {
namespace {

using testing::IsEmpty;
using Counts = std::map<std::string, int>;

Counts request_counts(const Capture& capture) {
  Counts counts;
  for (const Json& fields : described(capture)) {
    EXPECT_THAT(compact(fields), testing::Not(testing::ContainsRegex("malformed|incomplete|op...unknown")));
    if (has(fields, "code") || has(fields, "method")) {
      ++counts[text(fields, "method", std::to_string(integer(fields, "code")))];
    }
  }
  return counts;
}

Counts parse_counts(std::string_view written) {
  constexpr std::string_view times = "×";
  Counts counts;
  for (const std::string_view word : split(written, ' ')) {
    const size_t mark = word.find(times);
    counts[std::string(word.substr(0, mark))] =
        mark == std::string_view::npos ? 1 : static_cast<int>(*to_integer(word.substr(mark + times.size())));
  }
  return counts;
}

// The last column of the file's row in its folder's README.
Counts listed_counts(const std::filesystem::path& file) {
  const std::string readme = read_file(file.parent_path() / "README.md", 65536);
  for (const std::string_view row : split(readme, '\n')) {
    if (row.starts_with("| `" + file.filename().string())) {
      return parse_counts(split(row, '|').back());
    }
  }
  return {};
}

TEST(Recordings, DecodeWholeWithTheListedRequests) {
  ASSERT_GE(all_recordings().size(), 14U);
  for (const auto& file : all_recordings()) {
    SCOPED_TRACE(file);
    const Capture capture = load_capture({file});
    EXPECT_EQ(request_counts(capture), listed_counts(file));
    EXPECT_THAT(capture.summary.skipped.explain(), IsEmpty());
    EXPECT_EQ(capture.summary.partial_connections, 0U);
  }
}

TEST(Recordings, OfAnotherProjectDecodeFromMidConnection) {
  const std::filesystem::path folder = "../shared/captures/deepflow";
  if (!std::filesystem::exists(folder)) {
    GTEST_SKIP() << folder << " is absent";
  }
  int files = 0;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() == ".pcap") {
      SCOPED_TRACE(entry.path());
      const Capture capture = load_capture({entry.path()});
      EXPECT_EQ(request_counts(capture), listed_counts(entry.path()));
      EXPECT_EQ(capture.summary.partial_connections, 1U);
      ++files;
    }
  }
  EXPECT_EQ(files, 6);
}

TEST(Recordings, HaveOnlyFieldsThatPatternsKnow) {
  const std::vector<Json> all = described(load_capture(all_recordings()));
  EXPECT_GT(all.size(), 300U);
  for (const Json& fields : all) {
    EXPECT_EQ(first_impossible_field(fields, exchange_scope({text(fields, "op")})), "") << compact(fields);
  }
}

TEST(Recordings, GiveEveryRequestAndEndItsOwnPlaceInTimeOrder) {
  std::map<uint64_t, int64_t> times;
  for (const Exchange& exchange : load_capture({recording("tutorial")}).exchanges) {
    EXPECT_TRUE(times.emplace(exchange.seq, exchange.time_us).second);
    if (exchange.outcome != Outcome::oneway) {
      EXPECT_TRUE(times.emplace(exchange.reply_seq, exchange.reply_time_us).second);
    }
  }
  EXPECT_EQ(times.rbegin()->first, times.size());
  EXPECT_TRUE(std::ranges::is_sorted(times, {}, [](const auto& place) { return place.second; }));
}

TEST(Recordings, ShowWhatTheirServersDid) {
  struct Case {
    std::string file;
    std::string pattern;
    int count;
  };
  const std::vector<Case> cases = {
      {"flush-disk-timeout", R"({"op": "send", "batch": true, "receipts.status": {"all": "FLUSH_DISK_TIMEOUT"}})", 1},
      {"flush-disk-timeout-grpc", R"({"op": "send", "status": "FLUSH_DISK_TIMEOUT", "status_code": 50401})", 3},
      {"ack-partial", R"({"entries.0.status": "OK", "entries.1.status": "INVALID_RECEIPT_HANDLE"})", 1},
      {"lite-ack-without-topic", R"({"op": "ack", "lite_topic": null, "queue_offset": 0, "status": "OK"})", 1},
      {"lite-simple-consumer", R"({"op": "ack", "lite_topic": {"present": true}, "broker": "broker-a"})", 7},
      {"transaction", R"({"op": "check_transaction", "from": "server", "messages.transactional": true})", 1},
      {"transaction", R"({"op": "end_transaction", "from_check": true})", 1},
      {"batch-fails-halfway", R"({"messages": {"has": {"attempt": 2, "original_topic": "Batch2"}}})", 1},
      {"batch-fails-halfway", R"({"op": "route", "node": "nameserver", "broker": null, "queues.master": true})", 5},
      {"binary-header", R"({"op": "send", "node": "docs-broker", "message_id": {"present": true}})", 1},
      {"route-without-type", R"({"queues.types": "UNSPECIFIED"})", 1},
  };
  for (const Case& expected : cases) {
    const Pattern pattern(parse_json(expected.pattern));
    EXPECT_EQ(std::ranges::count_if(described(load_capture({recording(expected.file)})),
                                    [&](const Json& fields) { return pattern.matches(fields); }),
              expected.count)
        << expected.file << ' ' << expected.pattern;
  }
}

TEST(Recordings, HaveRequestsWhoseShapeTellsTheirMethod) {
  std::set<std::string> methods;
  for (const Exchange& exchange : load_capture(all_recordings()).exchanges) {
    if (exchange.protocol == wire::Protocol::grpc) {
      EXPECT_EQ(guess_method(exchange.request.view(), true), exchange.method) << to_hex(exchange.request.view());
      EXPECT_TRUE(std::ranges::none_of(exchange.replies, is_server_command, &Bytes::view));
      methods.insert(exchange.method);
    }
  }
  EXPECT_EQ(methods.size(), 9U);
}

TEST(MethodGuess, KnowsTheRequestsThatNoRecordingHas) {
  const auto encode = [](std::string_view method, std::string_view json) {
    return wire::grpc_from_json(method, wire::Direction::request, parse_json(json));
  };
  const std::string subject = R"({"group": {"name": "G"}, "topic": {"name": "T"}, "receipt_handle": "0 1 2", )";
  for (const auto& [method, json] : std::map<std::string, std::string>{
           {"ChangeInvisibleDuration", subject + R"("invisible_duration": {"nanos": 5}, "message_id": "01"})"},
           {"ForwardMessageToDeadLetterQueue", subject + R"("message_id": "01", "delivery_attempt": 3})"},
           {"EndTransaction", R"({"topic": {"name": "T"}, "message_id": "01", "transaction_id": "01", "source": 1})"},
           {"RecallMessage", R"({"topic": {"name": "T"}, "recall_handle": "abc"})"}}) {
    EXPECT_EQ(guess_method(encode(method, json), false), method);
  }
  EXPECT_EQ(guess_method("\x0a\x03key\x12\x05value", false), "");
  EXPECT_TRUE(is_server_command(encode("Telemetry", R"({"notify_unsubscribe_lite_command": {"lite_topic": "a"}})")));
}

TEST(ChoosingAClient, KeepsItsConnectionsAndItsRouteQueries) {
  const Capture all = load_capture({recording("batch-fails-halfway")});
  ASSERT_EQ(all.summary.clients.size(), 2U);
  const auto ops_of = [](const std::string& client) {
    std::set<std::string_view> ops;
    for (const Exchange& exchange : load_capture({recording("batch-fails-halfway")}, {client}).exchanges) {
      ops.insert(exchange.op);
    }
    return ops;
  };
  EXPECT_THAT(ops_of(all.summary.clients[0].id), testing::ElementsAre("heartbeat", "route", "send", "unregister"));
  EXPECT_THAT(ops_of("*#670*"), testing::AllOf(testing::Contains("receive"), testing::Not(testing::Contains("send"))));
  EXPECT_THAT(ops_of(all.exchanges[0].connection->client.to_string()), testing::ElementsAre("route"));
  EXPECT_THAT(ops_of("nobody"), IsEmpty());
}

}  // namespace
}  // namespace rmqconform::captures::test
