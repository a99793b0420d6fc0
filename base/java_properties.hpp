#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rmqconform {

struct JavaProperty {
  std::string key;
  std::string value;
  int line = 0;  // Where it starts, from 1.
};

// Reads a file such as broker.conf as Java's Properties does. Unlike Java, it skips a byte-order mark, drops the
// spaces after a value, and takes a no-break space for a space.
std::vector<JavaProperty> parse_java_properties(std::string_view source);

}  // namespace rmqconform
