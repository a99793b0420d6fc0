#include "base/message.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace rmqconform {
namespace {

TEST(Properties, FindAndEraseTakeTheEntriesOfThatKeyAndNoPartOfAnother) {
  std::mt19937 random(5);
  const auto random_text = [&](size_t longest) {
    std::string made(random() % (longest + 1), '\0');
    std::ranges::generate(made, [&] { return "ab\x01\x02"[random() % 4]; });
    return made;
  };
  for (int round = 0; round < 5000; ++round) {
    const Properties properties(random_text(16));
    const std::string key = random_text(2);
    auto entries = properties.entries();
    const auto first = std::ranges::find_if(entries, [&](const auto& entry) { return entry.first == key; });
    ASSERT_EQ(properties.find(key), first == entries.end() ? std::nullopt : std::optional(first->second)) << round;

    Properties rest = properties;
    rest.erase(key);
    std::erase_if(entries, [&](const auto& entry) { return entry.first == key; });
    ASSERT_EQ(rest.entries(), entries) << round;
  }
}

}  // namespace
}  // namespace rmqconform
