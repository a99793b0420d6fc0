#include "base/document.hpp"

#include <gmock/gmock.h>

namespace rmqconform {
namespace {

using testing::HasSubstr;
using testing::StartsWith;
using testing::ThrowsMessage;

auto reading(std::string source) {
  return [source = std::move(source)] { Document("a.json", source); };
}

TEST(Document, ReadsFilesAsPeopleSaveThem) {
  const Json clean = parse_json(R"({"a": [1, 2], "b": "é"})");
  for (const char* source :
       {"\xEF\xBB\xBF{\"a\": [1, 2], \"b\": \"é\"}", "{\r\n\"a\": [1,\r\n2],\r\n\"b\": \"é\"\r\n}\r\n\r\n",
        "// why\n{\"a\": [1, /* two\nlines */ 2,], // more\n\"b\": \"é\",\n}\n// the end\n\n// really"}) {
    EXPECT_EQ(Document("a.json", source).root(), clean) << source;
  }
}

TEST(Document, NamesTheLineOfBadSyntax) {
  EXPECT_THAT(reading("{\n\"a\": 1\n\"b\": 2\n}"),
              ThrowsMessage<UserError>(StartsWith("a.json:3: not valid JSON at `\"b\"")));
  EXPECT_THAT(reading("{\"a\": 1}\n{}"), ThrowsMessage<UserError>(StartsWith("a.json:2: not valid JSON")));
  EXPECT_THAT(reading("{\"a\": [1,\n"), ThrowsMessage<UserError>(HasSubstr("ends before")));
  EXPECT_THAT(reading(""), ThrowsMessage<UserError>(HasSubstr("ends before")));
  EXPECT_THAT(reading(std::string(100, '[')), ThrowsMessage<UserError>(HasSubstr("nested more than 64")));
}

TEST(Document, SaysWhenAFileIsNotUtf8) {
  EXPECT_THAT(reading(std::string("\xFF\xFE{\0}\0", 6)), ThrowsMessage<UserError>(HasSubstr("save the file as UTF-8")));
  EXPECT_THAT(reading("{\"a\":\n\"caf\xE9\"}"), ThrowsMessage<UserError>(StartsWith("a.json:2: this is not UTF-8")));
}

TEST(Document, RefusesARepeatedKey) {
  EXPECT_THAT(reading("{\"a\": {\"k\": 1},\n\"b\": {\"k\": 1,\n\"k\": 2}}"),
              ThrowsMessage<UserError>("a.json:3: the key \"k\" is repeated"));
}

TEST(Document, GivesAValueErrorItsLine) {
  const Document document("a.json", "{\"ab\": 1,\n\"a\": [\n{\"x\": 1},\n{\n\"x\": 2}]}");
  const auto fail = [](const Json& /*root*/) { within("/a/1", [] { throw ValueError("/x", "too big"); }); };
  EXPECT_THAT([&] { document.interpret(fail); }, ThrowsMessage<UserError>("a.json:5: too big"));
  EXPECT_EQ(document.place("/a/1/absent"), "a.json:4");
}

}  // namespace
}  // namespace rmqconform
