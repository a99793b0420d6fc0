#include "captures/decoding/background_sink.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <latch>

#include "base/errors.hpp"

namespace rmqconform::captures {
namespace {

TEST(BackgroundSink, KeepsTheOrderAndEachConnectionAsItWas) {
  std::vector<uint64_t> added;
  std::vector<uint64_t> seen;
  BackgroundSink sink([&](const Exchange& exchange) { seen.push_back(exchange.connection->id); });
  const auto connection = std::make_shared<Connection>();
  const Bytes request(std::string(10'000, 'x'));
  while (++connection->id < 1000) {
    sink.add({.connection = connection, .request = request});
    added.push_back(connection->id);
  }
  sink.finish();
  EXPECT_EQ(seen, added);
}

TEST(BackgroundSink, WorkThatTheCallerDoesWhileItIsBehindKeepsItsPlace) {
  std::vector<uint64_t> seen;
  std::latch may_go_on(1);
  BackgroundSink sink([&](const Exchange& exchange) {
    may_go_on.wait();
    seen.push_back(exchange.seq);
  });
  const auto connection = std::make_shared<Connection>();
  const Bytes request(std::string(10'000, 'x'));
  int posted = 0;
  for (uint64_t seq = 0; seq < 5000; ++seq) {
    if (!sink.is_behind()) {
      sink.add({.seq = seq, .connection = connection, .request = request});
      continue;
    }
    if (posted++ == 0) {
      may_go_on.count_down();
    }
    sink.post([&seen, seq] { seen.push_back(seq); }, request.size());
  }
  sink.finish();
  EXPECT_EQ(seen.size(), 5000);
  EXPECT_TRUE(std::ranges::is_sorted(seen));
}

TEST(BackgroundSink, PassesOnTheSinksException) {
  BackgroundSink sink([](const Exchange& /*exchange*/) { throw UserError("the disk is full"); });
  sink.add({.connection = std::make_shared<Connection>()});
  EXPECT_THROW(sink.finish(), UserError);
}

}  // namespace
}  // namespace rmqconform::captures
