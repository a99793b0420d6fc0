#include "captures/decoding/background_sink.hpp"

#include <gtest/gtest.h>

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

TEST(BackgroundSink, PassesOnTheSinksException) {
  BackgroundSink sink([](const Exchange& /*exchange*/) { throw UserError("the disk is full"); });
  sink.add({.connection = std::make_shared<Connection>()});
  EXPECT_THROW(sink.finish(), UserError);
}

}  // namespace
}  // namespace rmqconform::captures
