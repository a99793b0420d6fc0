#include "base/text.hpp"

#include <gmock/gmock.h>

#include <random>

#include "base/json.hpp"

namespace rmqconform {
namespace {

TEST(Text, EncodingsRoundTripAndJsonStaysValid) {
  std::mt19937 random(1);
  for (size_t size = 0; size < 200; ++size) {
    std::string bytes(size, '\0');
    std::ranges::generate(bytes, [&] { return static_cast<char>(random()); });
    EXPECT_EQ(from_base64(to_base64(bytes)), bytes);
    EXPECT_EQ(from_hex(to_hex(bytes)), bytes);
    EXPECT_EQ(as_text(parse_json(compact(Json(bytes)))), valid_utf8(bytes));
  }
}

TEST(Text, PrintableKeepsEscapeCodesOffTheTerminal) {
  EXPECT_EQ(printable("a\x1b[2J\xff\xc2\x9b\n好", "\n"), "a\\x1b[2J\\xff\\x9b\n好");
}

TEST(Text, QuotesOnlyWhatTheShellWouldChange) {
  EXPECT_EQ(shell_quote("node@1.0.8"), "node@1.0.8");
  EXPECT_EQ(shell_quote("it's $(x)*"), R"('it'\''s $(x)*')");
}

TEST(Text, AStarCrossesSlashes) {
  EXPECT_TRUE(glob_matches("send/not-ok*", "send/not-ok/async"));
  EXPECT_FALSE(glob_matches("send", "send/not-ok"));
}

TEST(Text, SuggestsTheNearestName) {
  EXPECT_EQ(unknown_name("key", "tiems", {"skip", "times"}), "unknown key \"tiems\"; did you mean \"times\"?");
  EXPECT_EQ(unknown_name("key", "count", {"skip", "do"}), "unknown key \"count\"; choose from: skip, do");
}

TEST(Json, PrettyBreaksOnlyWhatIsTooWide) {
  const std::string wide(110, 'x');
  EXPECT_EQ(pretty(JsonObject{{"a", JsonArray{1, 2.5}}, {"b", wide}}),
            "{\n  \"a\": [1, 2.5],\n  \"b\": \"" + wide + "\"\n}");
}

}  // namespace
}  // namespace rmqconform
