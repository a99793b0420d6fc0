#include <gmock/gmock.h>

#include <random>

#include "harness/clients/line_link.hpp"

namespace rmqconform {
namespace {

TEST(LineBuffer, GivesTheSameLinesHoweverTheyAreSplit) {
  const std::string stream = "one\n\nthree is longer\nfour\nunfinished";
  std::mt19937 random(3);
  for (int round = 0; round < 100; ++round) {
    LineBuffer buffer;
    std::vector<std::string> lines;
    for (size_t at = 0, size = 0; at < stream.size(); at += size) {
      size = random() % 9 + 1;
      buffer.add(std::string_view(stream).substr(at, size));
      while (const auto line = buffer.next()) {
        lines.push_back(*line);
      }
    }
    EXPECT_THAT(lines, testing::ElementsAre("one", "", "three is longer", "four"));
  }
}

}  // namespace
}  // namespace rmqconform
