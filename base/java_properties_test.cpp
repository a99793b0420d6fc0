#include "base/java_properties.hpp"

#include <gmock/gmock.h>

namespace rmqconform {
namespace {

TEST(JavaProperties, ReadsAFileAsPeopleWriteIt) {
  std::vector<std::string> read;
  for (const JavaProperty& property : parse_java_properties("\xEF\xBB\xBF# note \\\r\n  a = 1 \r\n\r\n! other\nb:x "
                                                            "y\nc\t2\nd=1s \\\n   5s\ne=C\\:\\\\mq\\u4e2d\rf=\ng")) {
    read.push_back(std::to_string(property.line) + " " + property.key + "=" + property.value);
  }
  EXPECT_THAT(
      read, testing::ElementsAre("2 a=1", "5 b=x y", "6 c=2", "7 d=1s 5s", "9 e=C:\\mq\xE4\xB8\xAD", "10 f=", "11 g="));
}

}  // namespace
}  // namespace rmqconform
