#include "harness/checks/invariants.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <set>

#include "harness/checks/evidence_fixture.hpp"

namespace rmqconform {
namespace {

// A journal that keeps an invariant, and the edit that breaks it.
struct Breach {
  std::string invariant;
  std::string records;
  std::string right;
  std::string wrong;
  std::string saw;
};

std::string refusals(int count) {
  std::string records;
  for (int i = 0; i < count; ++i) {
    records +=
        std::string(i == 0 ? "" : ",") + "{'op': 'ack', 'entries': [{}], 'status': 'SYSTEM_ERROR', 'latency_ms': 900}";
  }
  return records;
}

std::vector<Breach> breaches() {
  const std::string sent = "'sent': [{'topic': 'T', 'body_hash': 'H', 'tag': 'red', 'properties': {'k': 'v'}}]";
  const std::string message =
      "'messages': [{'topic': 'T', 'body_hash': 'H', 'tag': 'red' , 'properties': {'k': 'v' }}]";
  const std::string send =
      "{'event': 'call', " + sent + "}, {'op': 'send', 'status': 'SYSTEM_BUSY', 'message_id': 'A' , " + message +
      "}, {'op': 'send', 'message_id': 'A', 'receipts': [{'status': 'OK' , 'queue_offset': 7}], " + message +
      "}, {'event': 'result', 'call': 'send', 'mode': 'async', 'call_seq': 1, 'ok': true, " + sent +
      ", 'receipts': [{'status': 'OK', 'queue_offset': 7 }]}, {'event': 'step'}";
  const std::string batched_by_client = "{'event': 'call', " + sent +
                                        R"(}, {'op': 'send', 'messages': [{'body_hash': 'other'}, {'body_hash': 'H' }],
       'receipts': [{'status': 'OK', 'queue_offset': 6}, {'status': 'OK', 'queue_offset': 7}]},
      {'event': 'result', 'call': 'send', 'call_seq': 1, 'ok': true, 'receipts': [{'status': 'OK', 'queue_offset': 7 }], )" +
                                        sent + "}";
  const std::string popped = R"(
      {'op': 'receive', 'messages': [{'message_id': 'A', 'topic': 'T', 'body_hash': 'H', 'receipt_handle': 'h1', 'lite_topic': 'a'}]},
      {'event': 'delivered', 'kind': 'push', 'message_id': 'A' , 'topic': 'T', 'body_hash': 'H' },
      {'op': 'change_invisible', 'message_id': 'A', 'receipt_handle': 'h1', 'new_receipt_handle': 'h2', 'lite_topic': 'a'},
      {'op': 'ack', 'entries': [{'message_id': 'A', 'receipt_handle': 'h2' , 'lite_topic': 'a' , 'status': 'OK'}]},
      {'event': 'result', 'call': 'ack', 'call_seq': 3, 'ok': true, 'message_id': 'A'})";
  const std::string acked = R"(
      {'op': 'receive', 'messages': [{'message_id': 'A', 'receipt_handle': 'h'}]},
      {'event': 'processed', 'message_id': 'A', 'answer': 'ok'}, {'op': 'ack', 'entries': [{'receipt_handle': 'h'}]})";
  const std::string pulled = R"(
      {'op': 'query_offset', 'offset': 4},
      {'op': 'receive', 'offset': 4 , 'messages': [{'message_id': 'A', 'queue_offset': 4}, {'message_id': 'B', 'queue_offset': 5,
                                                   'log_offset': 90}, {'message_id': 'C', 'queue_offset': 6}]},
      {'event': 'processed', 'message_id': 'A', 'answer': 'ok'}, {'op': 'send_back', 'log_offset': 90 },
      {'op': 'commit', 'commit_offset': 6})";
  const std::string failed =
      "{'event': 'call', " + sent + "}, {'op': 'send', 'status': 'SYSTEM_BUSY', 'receipts': [{}], " + message +
      "}, {'event': 'result', 'call': 'send', 'call_seq': 1, 'ok': false, 'error_code': 42900, " + sent + "}";
  const std::string started =
      R"({'event': 'call', 'call': 'start', 'client': 'c', 'kind': 'push', 'ordered': true, 'traced': true},
      {'event': 'result', 'call': 'start', 'client': 'c', 'kind': 'push', 'call_seq': 1, 'ok': true},
      {'event': 'connected', 'connection': 1},)";
  const std::string closed = started + R"(
      {'event': 'call', 'call': 'close', 'client': 'c', 'kind': 'push'}, {'event': 'disconnected', 'connection': 1 },
      {'event': 'result', 'call': 'close', 'client': 'c', 'kind': 'push', 'call_seq': 4, 'ok': true},
      {'op': 'unregister'}, {'event': 'step' }, {'event': 'step'}, {'event': 'step'})";
  const std::string closed_while_listening = started + R"(
      {'event': 'delivered', 'client': 'c', 'kind': 'push'},
      {'event': 'call', 'call': 'close', 'client': 'c', 'kind': 'push'},
      {'event': 'result', 'call': 'close', 'client': 'c', 'kind': 'push', 'call_seq': 5, 'ok': true},
      {'event': 'step'}, {'event': 'processed', 'client': 'c', 'kind': 'push', 'answer': 'ok'},
      {'op': 'unregister' }, {'event': 'step'}, {'event': 'step'})";
  const std::string ordered = started + R"(
      {'op': 'receive', 'messages': [{'message_id': 'A', 'queue_offset': 0}, {'message_id': 'B', 'queue_offset': 1}]},
      {'event': 'delivered', 'client': 'c', 'kind': 'push', 'message_id': 'A'},
      {'event': 'processed', 'client': 'c', 'kind': 'push', 'message_id': 'A', 'answer': 'ok'},
      {'event': 'delivered', 'client': 'c', 'kind': 'push', 'message_id': 'B'})";
  const std::string traced = started + R"(
      {'event': 'delivered', 'client': 'c', 'kind': 'push', 'message_id': 'A'},
      {'event': 'processed', 'client': 'c', 'kind': 'push', 'message_id': 'A', 'answer': 'ok'},
      {'event': 'call', 'call': 'close', 'client': 'c', 'kind': 'push'},
      {'op': 'send', 'traces': [{'type': 'SubBefore', 'message_id': 'A'}, {'type': 'SubAfter', 'message_id': 'A'}]},
      {'event': 'result', 'call': 'close', 'client': 'c', 'kind': 'push', 'call_seq': 6, 'ok': true},
      {'event': 'step'}, {'event': 'step'})";
  const std::string two_messages = R"({'op': 'send', 'messages': [{'message_id': 'A', 'body_hash': '1'}]},
      {'op': 'send', 'messages': [{'message_id': 'B', 'body_hash': '2'}]})";
  return {
      {"errors-agree", failed, "42900", "40402", "the error has the code 40402"},
      {"errors-agree", failed, "'SYSTEM_BUSY', 'receipts': [{}]", "'OK', 'receipts': [{'status': 'OK'}]",
       "the server granted it"},
      {"unique-ids", two_messages, "'B'", "'A'", "the id of an earlier, different message"},
      {"in-order", ordered, "'ok'}", "'fail'}", "got message B before message A was done"},
      {"traced-once", traced, "SubBefore", "SubAfter", "has 0 trace records"},
      {"traced-once", traced, "SubAfter", "Pub", "processed 1 time, has 0 trace records"},
      {"traced-once", traced, "'SubAfter',", "'SubAfter', 'message_id': 'A'}, {'type': 'SubAfter',",
       "processed 1 time, has 2 trace records"},
      {"silent-after-close", closed, "'event': 'step' ", "'op': 'heartbeat'", "a request came 2.0 s after the close"},
      {"silent-after-close", closed, "'event': 'step' ", "'event': 'delivered', 'client': 'c', 'kind': 'push'",
       "called the application"},
      {"silent-after-close", closed_while_listening, "'op': 'unregister' ",
       "'event': 'delivered', 'client': 'c', 'kind': 'push'", "called the application 3.0 s after the close"},
      {"disconnects-after-close", closed, "'connection': 1 ", "'connection': 2",
       "was still open 3.0 s after the close"},
      {"no-false-success", send, "{'status': 'OK' ,", "{'status': 'FLUSH_DISK_TIMEOUT',",
       "the application saw success"},
      {"no-false-success", send, "'op': 'send', 'message_id'", "'op': 'send', 'reply_seq': 9, 'message_id'",
       "saw success"},
      {"no-false-success", popped, "'status': 'OK'", "'status': 'INVALID_RECEIPT_HANDLE'",
       "the application saw success"},
      {"receipts-agree", send, "7 }", "8}", "queue_offset is 8 in the result and 7 on the wire"},
      {"receipts-agree", batched_by_client, "7 }", "6}", "queue_offset is 6 in the result and 7 on the wire"},
      {"no-false-success", batched_by_client, "'H' }", "'third'}", "the message was never sent"},
      {"sent-intact", send, "'red' ,", "null,", "tag is \"red\" for the application and null on the wire"},
      {"sent-intact", send, "'v' }", "'w'}", "property k is missing or changed"},
      {"resend-keeps-id", send, "'A' ,", "'B',", "the first attempt had B"},
      {"answered-once", send, "'event': 'step'", "'event': 'result', 'mode': 'async', 'call_seq': 1", "fired again"},
      {"delivered-intact", popped, "'H' }", "'other'}", "body_hash is \"other\""},
      {"delivered-intact", popped, "'A' ,", "'B',", "delivered no message with the id B"},
      {"lite-topic-kept", popped, "'lite_topic': 'a' ,", "", "lite_topic is missing"},
      {"fresh-handles", popped, "'h2' ,", "'h1',", "was replaced"},
      {"fresh-handles", popped, "'h2' ,", "'',", "is empty"},
      {"no-loss", acked, "'ok'", "'fail'", "the client acked message A"},
      {"no-loss", "{'event': 'processed', 'message_id': 'A', 'answer': 'ok'}," + popped, "'answer': 'ok'",
       "'answer': 'fail'", "the client acked message A"},
      {"no-loss", pulled, "'commit_offset': 6", "'commit_offset': 7", "passes message C"},
      {"no-loss", pulled, "90 }", "90, 'status': 'SYSTEM_ERROR'}", "passes message B"},
      {"no-loss", pulled + ", {'op': 'query_offset', 'offset': 7 }, {'op': 'commit', 'commit_offset': 7}", "7 }", "6}",
       "passes message C"},
      {"no-loss",
       "{'op': 'query_offset', 'offset': 5 }, {'op': 'receive', 'messages': [{'message_id': 'A', 'queue_offset': 4}, "
       "{'message_id': 'B', 'queue_offset': 5}]}, {'event': 'processed', 'message_id': 'B', 'answer': 'ok'}, "
       "{'op': 'commit', 'commit_offset': 6}",
       "5 }", "4}", "passes message A"},
      {"offsets-advance", pulled, "'commit_offset': 6", "'commit_offset': 3", "goes back from 4"},
      {"offsets-advance", pulled, "4 ,", "-1,", "starts at offset -1"},
      {"no-hot-loop", refusals(40), "900", "999", "repeated 30 times"},
      {"well-formed", pulled, "'op': 'commit'", "'op': 'unknown', 'outcome': 'malformed'", "could not be decoded"},
  };
}

const Invariant& invariant_named(std::string_view name) {
  return *find_invariant(name);
}

TEST(Invariants, EachPassesARightJournalAndFailsAWrongOne) {
  std::set<std::string> tested;
  for (const Breach& breach : breaches()) {
    SCOPED_TRACE(breach.invariant + ": " + breach.wrong);
    const Invariant& invariant = invariant_named(breach.invariant);
    const CheckResult kept = invariant.judge(evidence_of(breach.records));
    EXPECT_EQ(kept.verdict, Verdict::pass) << kept.saw;
    const CheckResult broken =
        invariant.judge(evidence_of(boost::replace_all_copy(breach.records, breach.right, breach.wrong)));
    EXPECT_EQ(broken.verdict, Verdict::fail);
    EXPECT_THAT(broken.saw, testing::HasSubstr(breach.saw));
    tested.insert(breach.invariant);
  }
  tested.insert({"no-crash", "no-leak", "no-spin", "exits-by-itself", "makes-progress"});  // Below, and in the runner.
  EXPECT_EQ(tested.size(), invariants().size());
}

TEST(Invariants, RefusedRequestsAreAHotLoopOnlyIfTheyNameTheSameMessage) {
  for (const char* fields : {"'op': 'ack', 'batch_hash': '{}'", "'op': 'change_invisible', 'queue_offset': {}",
                             "'op': 'send_back', 'log_offset': {}"}) {
    for (const auto& [step, verdict] : {std::pair(0, Verdict::fail), {1, Verdict::pass}}) {
      std::string records;
      for (int index = 0; index < 40; ++index) {
        records += std::string(index == 0 ? "" : ",") + "{'status': 'SYSTEM_ERROR', 'latency_ms': 999, " +
                   fmt::format(fmt::runtime(fields), index * step) + "}";
      }
      EXPECT_EQ(invariant_named("no-hot-loop").judge(evidence_of(records)).verdict, verdict) << fields;
    }
  }
}

TEST(Invariants, AFewAttemptsBetweenPausesAreNoHotLoop) {
  for (const auto& [attempts, verdict] : {std::pair(3, Verdict::pass), {20, Verdict::fail}}) {
    std::string records;
    for (int index = 1; index <= 90; ++index) {
      records += std::string(index == 1 ? "" : ",") +
                 "{'op': 'send', 'status': 'SYSTEM_ERROR', 'latency_ms': " + (index % attempts == 0 ? "900}" : "999}");
    }
    EXPECT_EQ(invariant_named("no-hot-loop").judge(evidence_of(records)).verdict, verdict);
  }
}

TEST(Invariants, AFewAttemptsForEachCallAreNoHotLoop) {
  for (const auto& [attempts, verdict] : {std::pair(4, Verdict::pass), {20, Verdict::fail}}) {
    std::string records;
    for (int index = 0; index < 80; ++index) {
      const bool ends_a_call = (index + 1) % attempts == 0;
      records += fmt::format("{}{{'op': 'route', 'status': 'SYSTEM_ERROR', 'latency_ms': {}}}{}", index == 0 ? "" : ",",
                             ends_a_call ? 1999 : 999, ends_a_call ? ", {'event': 'call', 'call': 'send'}" : "");
    }
    EXPECT_EQ(invariant_named("no-hot-loop").judge(evidence_of(records)).verdict, verdict);
  }
}

TEST(Invariants, OnlyAFaultThatCanLoseTracesExcusesTheirLoss) {
  const std::vector<Breach> all = breaches();
  const Breach& traced = *std::ranges::find(all, "traced-once", &Breach::invariant);
  for (const auto& [actions, excuses] :
       {std::pair(R"({"delay_ms": 100})", false), {R"({"delay_ms": 9000})", true}, {R"({"drop": true})", true}}) {
    Evidence evidence = evidence_of(boost::replace_all_copy(traced.records, traced.right, traced.wrong));
    evidence.exchanges.push_back(parse_json(R"({"op": "route", "topic": "RMQ_SYS_TRACE_TOPIC", "faults": ["f"]})"));
    evidence.rules = JsonArray(1, JsonObject{{"id", "f"}, {"do", parse_json(actions)}});
    EXPECT_EQ(invariant_named("traced-once").judge(evidence).verdict != Verdict::fail, excuses) << actions;
  }
}

TEST(Invariants, AStoppedNodeExcusesALostTrace) {
  const std::vector<Breach> all = breaches();
  const Breach& traced = *std::ranges::find(all, "traced-once", &Breach::invariant);
  for (const std::string_view command : {"stop", "inject"}) {
    Evidence evidence = evidence_of(boost::replace_all_copy(traced.records, traced.right, traced.wrong));
    evidence.events.back().fields.as_object()["command"] = compact(JsonObject{{command, JsonArray()}});
    EXPECT_EQ(invariant_named("traced-once").judge(evidence).verdict == Verdict::fail, command == "inject") << command;
  }
}

TEST(Invariants, AReadOnlyTraceTopicExcusesALostTrace) {
  const std::vector<Breach> all = breaches();
  const Breach& traced = *std::ranges::find(all, "traced-once", &Breach::invariant);
  for (const bool is_writable : {true, false}) {
    Evidence evidence = evidence_of(boost::replace_all_copy(traced.records, traced.right, traced.wrong));
    evidence.exchanges.push_back(JsonObject{{"op", "route"},
                                            {"topic", "RMQ_SYS_TRACE_TOPIC"},
                                            {"outcome", "answered"},
                                            {"status", "OK"},
                                            {"queues", JsonArray(1, JsonObject{{"writable", is_writable}})}});
    EXPECT_EQ(invariant_named("traced-once").judge(evidence).verdict == Verdict::fail, is_writable);
  }
}

TEST(Invariants, OneDisturbedSampleLeavesALeakInDoubt) {
  const auto threads = [](int64_t first, int64_t middle, int64_t last) {
    return LeakMeasure{1, {{"threads", first}}, {{"threads", middle}}, {{"threads", last}}, 3};
  };
  EXPECT_TRUE(threads(20, 24, 26).is_in_doubt());
  EXPECT_TRUE(threads(24, 26, 29).is_in_doubt());
  EXPECT_TRUE(threads(12, 32, 24).is_in_doubt());
  EXPECT_TRUE(threads(44, 47, 42).is_in_doubt());
  EXPECT_FALSE(threads(20, 23, 26).is_in_doubt());
  EXPECT_FALSE(threads(20, 30, 30).is_in_doubt());
  EXPECT_FALSE(threads(20, 21, 22).is_in_doubt());
}

TEST(Invariants, ThreadsThatGrowWhileAllClientsAreClosedAreNoPoolForLong) {
  const auto may_be_a_pool = [](const std::string& figure, int64_t step, int periods, bool has_open_clients) {
    const auto after = [&](int period) { return Usage{{figure, step * period}}; };
    const LeakMeasure measure{1, after(periods - 2), after(periods - 1), after(periods), 3};
    return measure.may_be_a_pool(after(0), periods, has_open_clients);
  };
  EXPECT_TRUE(may_be_a_pool("threads", 3, 3, false));
  EXPECT_FALSE(may_be_a_pool("threads", 3, 4, false));
  EXPECT_TRUE(may_be_a_pool("threads", 3, 7, true));
  EXPECT_FALSE(may_be_a_pool("threads", 3, 8, true));
  EXPECT_FALSE(may_be_a_pool("threads", 60, 2, true));
  EXPECT_TRUE(may_be_a_pool("heap_bytes", 200'000, 7, false));
}

TEST(Invariants, ALeakNamesItsPartsAndLeavesKnownOnesOut) {
  const auto sample = [](int64_t period) {
    return Usage{{"tasks", 20 * period},           {"heap_bytes", period << 20},     {"descriptors", 7},
                 {"tasks from pool", 16 * period}, {"tasks from timer", 4 * period}, {"tasks from steady", 2}};
  };
  const auto judged = [&](std::vector<std::string> known) {
    Evidence evidence = evidence_of("");
    evidence.measures.leaks = {{1, sample(1), sample(2), sample(3), 4, 0, std::move(known)}};
    return invariant_named("no-leak").judge(evidence);
  };
  using Names = std::vector<std::string>;
  EXPECT_EQ(judged({}).parts, (Names{"pool", "timer"}));
  EXPECT_EQ(judged({}).possible_parts, Names{"steady"});
  EXPECT_EQ(judged({"p*"}).verdict, Verdict::fail);
  EXPECT_EQ(judged({"p*"}).parts, Names{"timer"});
  EXPECT_EQ(judged({"p*", "timer"}).verdict, Verdict::pass);
  EXPECT_EQ(judged({"*"}).verdict, Verdict::unsupported);
}

TEST(Invariants, MeasuresOfTheProcessPassOrFail) {
  const auto verdict_of = [](std::string_view name, ProcessMeasures measures) {
    Evidence evidence = evidence_of("");
    evidence.measures = std::move(measures);
    return invariant_named(name).judge(evidence).verdict;
  };
  const auto threads = [](int64_t first, int64_t middle, int64_t last) {
    return ProcessMeasures{.leaks = {{1, {{"threads", first}}, {{"threads", middle}}, {{"threads", last}}, 10}}};
  };
  EXPECT_EQ(verdict_of("no-leak", threads(20, 30, 40)), Verdict::fail);
  EXPECT_EQ(verdict_of("no-leak", threads(20, 40, 41)), Verdict::pass);
  EXPECT_EQ(verdict_of("no-spin", {.idle = {{1, 90}}}), Verdict::fail);
  EXPECT_EQ(verdict_of("no-spin", {.idle = {{1, 3}}}), Verdict::pass);
  EXPECT_EQ(verdict_of("exits-by-itself", {.exits = {{1, std::nullopt}}}), Verdict::fail);
  EXPECT_EQ(verdict_of("exits-by-itself", {.exits = {{1, 1}}}), Verdict::fail);
  EXPECT_EQ(verdict_of("exits-by-itself", {.exits = {{1, 0}}}), Verdict::pass);
  EXPECT_EQ(verdict_of("makes-progress", {.progress = {{1, 2, {"one"}}}}), Verdict::fail);
  EXPECT_EQ(verdict_of("makes-progress", {.progress = {{1, 2}}}), Verdict::pass);
}

TEST(Invariants, ALongPollThatEndsLateIsHeldAgainstWhatWasKnownAtItsStart) {
  const Evidence evidence = evidence_of(R"({'op': 'commit', 'commit_offset': 9, 'time_ms': 2000},
      {'op': 'commit', 'commit_offset': 9, 'time_ms': 20000}, {'op': 'receive', 'commit_offset': 1, 'time_ms': 1000})");
  EXPECT_EQ(invariant_named("offsets-advance").judge(evidence).verdict, Verdict::pass);
}

TEST(Invariants, ARemotingCodeGrantsASendButAGrpcReplyNeedsAnEntry) {
  for (const auto& [protocol, verdict] : {std::pair("remoting", Verdict::pass), {"grpc", Verdict::fail}}) {
    const Evidence evidence = evidence_of(std::string("{'op': 'send', 'messages': [{}], 'protocol': '") + protocol +
                                          "'}, {'event': 'result', 'call': 'send', 'ok': true, 'sent': [{}]}");
    EXPECT_EQ(invariant_named("no-false-success").judge(evidence).verdict, verdict) << protocol;
  }
}

TEST(Invariants, NothingToJudgeIsNoPass) {
  for (const Invariant& invariant : invariants()) {
    EXPECT_EQ(invariant.judge(evidence_of("")).verdict,
              invariant.name == crash_check ? Verdict::pass : Verdict::unsupported)
        << invariant.name;
  }
}

TEST(Invariants, TheWireAloneCannotTellASeekFromABug) {
  Evidence evidence = evidence_of("{'op': 'query_offset', 'offset': 4}, {'op': 'commit', 'commit_offset': 1}");
  evidence.origin = Evidence::Origin::capture;
  EXPECT_EQ(invariant_named("offsets-advance").judge(evidence).verdict, Verdict::warn);
  EXPECT_EQ(invariant_named("no-loss").judge(evidence).verdict, Verdict::unsupported);
}

}  // namespace
}  // namespace rmqconform
