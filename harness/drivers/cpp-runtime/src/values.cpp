#include <algorithm>
#include <boost/beast/core/detail/base64.hpp>

#include "driver.hpp"

namespace driver {

namespace base64 = boost::beast::detail::base64;

std::string to_base64(std::string_view bytes) {
  std::string text(base64::encoded_size(bytes.size()), '\0');
  base64::encode(text.data(), bytes.data(), bytes.size());
  return text;
}

std::string from_base64(const std::string& text) {
  std::string bytes(text.size(), '\0');
  const auto [written, read] = base64::decode(bytes.data(), text.data(), text.size());
  if (text.find_first_not_of('=', read) != std::string::npos) {
    throw Fault("a body is not in base64");
  }
  bytes.resize(written);
  return bytes;
}

void accept_only(const Json& object, const Names& names, const Names& more) {
  for (const auto& field : object.items()) {
    if (field.value() != false && std::ranges::count(names, field.key()) + std::ranges::count(more, field.key()) == 0) {
      throw Unsupported(field.key());
    }
  }
}

void add_text(Json& object, const char* name, const std::string& value) {
  if (!value.empty()) {
    object[name] = value;
  }
}

}  // namespace driver
