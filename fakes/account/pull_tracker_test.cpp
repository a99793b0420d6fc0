#include "fakes/account/traffic_fixture.hpp"

namespace rmqconform::account::test {
namespace {

// Ten messages, of which the group has pulled three.
Traffic started() {
  return Traffic().store(10).query(0).pull(0, 3);
}

TEST(Pulls, AMessageWaitsUntilACommitPassesIt) {
  Traffic traffic = started();
  EXPECT_EQ(traffic.totals(), "attempted=10 stored=10 waiting=10");
  const Report report = traffic.pull(3, 10, R"("commit_offset": 2)").report();
  EXPECT_EQ(report.totals.waiting, 8);
  EXPECT_EQ(compact(to_json(report).at("queues")),
            R"([{"group":"G","topic":"T","broker":"b","queue":0,"end":10,"lag":8,"committed":2}])");
  EXPECT_EQ(traffic.commit(10, busy).commit(-1).report().totals.waiting, 8);
  EXPECT_EQ(traffic.commit(10).totals(), "attempted=10 stored=10");
}

TEST(Pulls, ACommitBeyondThePullsFails) {
  const Report report = started().commit(7).report();
  EXPECT_EQ(totals_of(report), "attempted=10 stored=10 skipped=4 waiting=3");
  const Finding& finding = report.findings.at(0);
  EXPECT_TRUE(finding.proven);
  EXPECT_EQ(finding.check, "no-skipped-messages");
  EXPECT_EQ(finding.text,
            "group G skipped 4 messages of T, queue 0, from offset 3: it committed an offset beyond where its pulls "
            "had reached");
  EXPECT_THAT(finding.message_ids, testing::ElementsAre("m3", "m4", "m5", "m6"));
  EXPECT_THAT(finding.seqs, testing::ElementsAre(23, 25));

  const Causes lost = {"FAIL commit-beyond-pulls 4"};
  EXPECT_EQ(started().commit(7).causes(capture), lost);
  EXPECT_EQ(started().commit(7, other_client).causes(capture), lost);
  EXPECT_EQ(started().commit(7).query(7, other_client).pull(7, 10, other_client).commit(10, other_client).causes(),
            lost);
  EXPECT_EQ(started().add("max_offset", {{"offset", 10}}).commit(10).causes(), Causes{"FAIL commit-beyond-pulls 7"});
  EXPECT_EQ(started().commit(500).causes(), Causes{"FAIL commit-beyond-pulls 7"});
  EXPECT_EQ(started().pull(3, 10).commit(11).causes(), Causes{"FAIL commit-beyond-end 0"});
}

TEST(Pulls, AnEarlyCommitThatLostNothingOnlyWarns) {
  EXPECT_EQ(started().commit(7).pull(3, 10).causes(), Causes{"early-commit 0"});
  EXPECT_EQ(started().commit(7).commit(3).causes(), Causes{"early-commit 0"});
}

TEST(Pulls, MovingOnAfterAReplyThatNeverArrivedFails) {
  for (const std::string_view fault :
       {reply_lost, std::string_view(R"("malformed": "reply: bad", "messages": null)")}) {
    EXPECT_EQ(started().pull(3, 6, fault).pull(6, 10).commit(10).causes(), Causes{"FAIL unread-reply 3"});
    EXPECT_EQ(started().pull(3, 6, fault).pull(3, 10).commit(10).causes(), Causes());
  }
}

TEST(Pulls, AJumpFailsOnlyForAConsumerThatCannotSeek) {
  EXPECT_EQ(started().pull(5, 10).commit(10).causes(), Causes{"pulls-jumped 2"});
  EXPECT_EQ(started().join(push_consumer).pull(5, 10).causes(), Causes{"push-consumer-jumped 2"});
  EXPECT_EQ(started().join(push_consumer).pull(5, 10).commit(10).causes(), Causes{"FAIL push-consumer-jumped 2"});
  EXPECT_EQ(started().pull(5, 10).pull(0, 10).commit(10).causes(), Causes());
}

TEST(Pulls, ASeekWarnsThoughItsCommitMayEndBeforeItsPull) {
  EXPECT_EQ(started().add("min_offset").add("max_offset").commit(10).causes(), Causes{"seek 7"});
  EXPECT_EQ(started().add("min_offset").pull(3, 4).pull(9, 10).causes(), Causes{"seek 5"});
  EXPECT_EQ(started().add("min_offset").pull(3, 4).commit(9).pull(9, 10).causes(), Causes{"seek 5"});
  EXPECT_EQ(started().add("min_offset").pull(3, 4).commit(9).causes(), Causes{"FAIL commit-beyond-pulls 5"});
  Traffic traffic = started();
  traffic.begin_pull(10);
  EXPECT_EQ(traffic.commit(10).causes(), Causes{"pulls-jumped 7"});
}

TEST(Pulls, ANewGroupThatStartsAtTheEndWarns) {
  Traffic traffic;
  traffic.store(4).query_fails("QUERY_NOT_FOUND").begin_pull(4);
  const Report report = traffic.commit(4).report();
  EXPECT_EQ(totals_of(report), "attempted=4 stored=4 skipped=4");
  EXPECT_EQ(report.findings.at(0).check, "no-skipped-backlog");
  EXPECT_EQ(traffic.causes(capture), Causes{"new-group 4"});
  EXPECT_EQ(Traffic().query_fails("QUERY_NOT_FOUND").pull(0, 0).causes(), Causes());
  EXPECT_EQ(Traffic().query_fails("QUERY_NOT_FOUND").pull(40, 40, R"("min_offset": 40)").causes(capture), Causes());
}

TEST(Pulls, ACommitPastAHeldFirstPullIsNoStartAtTheEnd) {
  Traffic traffic;
  traffic.query_fails("QUERY_NOT_FOUND").begin_pull(0);
  EXPECT_EQ(traffic.commit(5).causes(), Causes{"FAIL commit-beyond-end 0"});
}

TEST(Pulls, StartingFurtherOnAfterAFailedLookUpFails) {
  const Traffic traffic = started().commit(3).query_fails("SYSTEM_ERROR").pull(10, 10).commit(10);
  EXPECT_EQ(traffic.causes(), Causes{"FAIL lookup-failed 7"});
  EXPECT_EQ(traffic.causes(capture), Causes{"lookup-failed 7"});
}

TEST(Pulls, AnAdministratorsMoveOnlyWarns) {
  const std::string_view moved = R"("status": "PULL_OFFSET_MOVED", "messages": null)";
  EXPECT_EQ(started().commit(3).pull(3, 8, moved).commit(8).causes(), Causes{"offset-moved 5"});
  EXPECT_EQ(started().add("reset_offset", {{"from", "server"}}).commit(8).causes(), Causes{"offset-reset 5"});
  EXPECT_EQ(started().add("consume_stats", {}, other_client).commit(8, other_client).causes(),
            Causes{"outside-commit 5"});
  EXPECT_EQ(Traffic().store(10).commit(8).causes(), Causes{"outside-commit 8"});
  EXPECT_EQ(started().commit(2).pull(3, 0, moved).commit(3).commit(0).pull(0, 10).causes(), Causes());
  EXPECT_EQ(Traffic().query_fails("QUERY_NOT_FOUND").pull(0, 70, moved).commit(70).pull(70, 72).causes(capture),
            Causes());
}

TEST(Pulls, WhatTheTestItselfDidIsNoLoss) {
  const std::string_view offset_8 = R"("group": "G", "topic": "T", "offset": 8)";
  Traffic traffic = started().commit(3).command("set_offset", offset_8);
  traffic.pull(3, 8, R"("status": "PULL_OFFSET_MOVED", "messages": null)").commit(8);
  EXPECT_EQ(traffic.totals(), "attempted=10 stored=10 waiting=2");
  EXPECT_EQ(traffic.causes(), Causes());
  EXPECT_EQ(Traffic().command("inject", R"("topic": "T", "message_id": "A")").totals(), "waiting=1");
}

TEST(Pulls, AResetKeepsTheFindingsAndDropsTheMessages) {
  Traffic traffic = started().commit(7).command("reset", "");
  EXPECT_EQ(traffic.commit(10).pull(10, 10).totals(), "attempted=10 stored=10 skipped=4");
  EXPECT_EQ(traffic.store(2).commit(12).totals(), "attempted=12 stored=12 skipped=6");
  EXPECT_EQ(started().command("reset", "").query_fails("QUERY_NOT_FOUND").pull(10, 10).causes(), Causes());
}

TEST(Pulls, FilteredOffsetsAreNeitherSkippedNorWaiting) {
  Traffic traffic;
  traffic.store(3).send(Traffic::message("A", R"("tag": "red")")).query(0);
  traffic.pull(0, 3, R"("expression": "blue || red", "status": "PULL_RETRY_IMMEDIATELY", "messages": null)").commit(3);
  EXPECT_EQ(traffic.totals(), "attempted=4 stored=4 waiting=1");
}

TEST(Pulls, AStoredMessageThatAReplyLeavesOutWarnsIfThereIsNoFilter) {
  const auto given_nothing = [](const std::string& more) {
    return Traffic().store(2).query(0).pull(0, 2, R"("messages": null, )" + more).commit(2).causes();
  };
  EXPECT_EQ(given_nothing(R"("expression": "*")"), Causes{"left-out 2"});
  EXPECT_EQ(given_nothing(R"("expression": "a > 1", "filter": "sql")"), Causes());
  EXPECT_EQ(given_nothing(R"("expression": "*", "incomplete": "reply")"), Causes());
  EXPECT_EQ(given_nothing(R"("expression": null)"), Causes());
}

TEST(Pulls, ABroadcastConsumerCommitsNothing) {
  EXPECT_EQ(Traffic().store(3).join(R"("broadcast": true)").pull(0, 3).totals(), "attempted=3 stored=3");
  EXPECT_EQ(Traffic().store(3).join(R"("broadcast": true)").pull(3, 3).causes(), Causes{"new-group 3"});
  EXPECT_EQ(Traffic().join(R"("broadcast": true)").pull(10, 12).pull(90, 92, other_client).causes(capture), Causes());
}

TEST(Captures, WhatOthersMayHaveReadIsNoLoss) {
  EXPECT_EQ(Traffic().commit(40).commit(45).pull(50, 52).commit(52).causes(capture), Causes());
  EXPECT_EQ(started().join(push_consumer).commit(3).query(8).pull(8, 10).commit(10).causes(capture), Causes());
  EXPECT_EQ(started().pull(3, 5, R"("suggested_broker_id": 1)").commit(10).causes(capture), Causes());
  EXPECT_EQ(started().join(push_consumer).commit(7, other_client).pull(7, 10, other_client).causes(capture),
            Causes{"pulls-jumped 4"});
  EXPECT_EQ(Traffic().query(5, other_client).pull(50, 52).causes(capture), Causes());
}

TEST(Captures, GapsProveNothing) {
  Traffic traffic = started().join(push_consumer).pull(5, 6);
  traffic.has_gaps = true;
  EXPECT_EQ(traffic.commit(6).causes(capture), Causes());
  EXPECT_EQ(traffic.commit(9).causes(capture), Causes{"commit-beyond-pulls 3"});
  EXPECT_EQ(traffic.pull(9, 10).causes(capture), Causes());

  Traffic new_group = Traffic().query_fails("QUERY_NOT_FOUND");
  new_group.has_gaps = true;
  EXPECT_EQ(Traffic(new_group).pull(16, 17).causes(capture), Causes());
  EXPECT_EQ(new_group.add("max_offset", {{"offset", 16}}).pull(16, 17).causes(capture), Causes{"new-group 16"});
}

TEST(Captures, PullsShowTheLagWithoutTheSends) {
  const Report report = Traffic().pull(20, 25, R"("max_offset": 340, "commit_offset": 20)").report(capture);
  EXPECT_EQ(report.queues.at(0).lag, 320);
  EXPECT_EQ(totals_of(report), "waiting=320");
}

Traffic sent_back(std::string_view more = "") {
  return Traffic().store(3).query(0).pull(0, 3).add("send_back", {{"log_offset", 100}, {"message_id", "m1"}}, more);
}

JsonObject retry_of_m1() {
  return {{"next_offset", 1},
          {"messages",
           Traffic::list(Traffic::stored(0, "m1", R"("attempt": 2, "original_topic": "T", "log_offset": 900)"))}};
}

constexpr std::string_view on_retry_topic = R"("topic": "%RETRY%G")";

TEST(Retries, AMessageWaitsUntilItsRetryIsCommitted) {
  Traffic traffic;
  const size_t poll = traffic.store(3).query(0).pull(0, 3).begin_pull(0, on_retry_topic);
  EXPECT_EQ(traffic.add("send_back", {{"log_offset", 100}}).commit(3).totals(), "attempted=3 stored=3 waiting=1");
  traffic.end(poll, retry_of_m1());
  EXPECT_EQ(traffic.totals(), "attempted=3 stored=3 waiting=1");
  EXPECT_EQ(traffic.commit(1, on_retry_topic).totals(), "attempted=3 stored=3");
}

TEST(Retries, ACommitAfterARefusedRetryWarns) {
  EXPECT_EQ(sent_back(busy).commit(1).causes(), Causes());
  EXPECT_EQ(sent_back(busy).commit(3).causes(), Causes{"retry-refused 1"});
  EXPECT_EQ(sent_back(busy).send(Traffic::message("m1"), on_retry_topic).commit(3).totals(),
            "attempted=3 stored=3 waiting=1");
  EXPECT_EQ(sent_back(busy).send(Traffic::message("new", R"("body_hash": "m1")"), on_retry_topic).commit(3).causes(),
            Causes());
  EXPECT_EQ(sent_back(busy).pull(1, 3, other_client).commit(3).causes(), Causes());

  Traffic unanswered = sent_back(cut_off).commit(3);
  EXPECT_EQ(unanswered.causes(capture), Causes{"retry-refused 1"});
  unanswered.end(unanswered.begin_pull(0, on_retry_topic), retry_of_m1());
  EXPECT_EQ(unanswered.causes(capture), Causes());
}

TEST(Retries, ADeadLetterIsCountedOnce) {
  const std::string dead = "attempted=3 stored=3 dead_lettered=1";
  EXPECT_EQ(sent_back(R"("delay_level": -1)").commit(3).totals(), dead);
  EXPECT_EQ(sent_back(R"("max_retries": 0)").commit(3).totals(), dead);
  EXPECT_EQ(sent_back(R"("max_retries": 1)").commit(3).causes(), Causes());
  EXPECT_EQ(sent_back(busy).send(Traffic::message("m1"), R"("topic": "%DLQ%G")").commit(3).totals(), dead);
  Traffic orderly = sent_back(busy).add("lock", {}, R"("granted": [{}])");
  EXPECT_EQ(orderly.send(Traffic::message("m1"), on_retry_topic).commit(3).totals(), dead);

  const std::string_view reader = R"("topic": "%DLQ%G", "group": "Reader")";
  Traffic read = sent_back(R"("delay_level": -1)").commit(3);
  read.end(read.begin_pull(0, reader), retry_of_m1());
  EXPECT_EQ(read.commit(1, reader).totals(), dead);
}

}  // namespace
}  // namespace rmqconform::account::test
