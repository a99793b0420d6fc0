#include "fakes/library/input.hpp"

#include "base/document.hpp"

namespace rmqconform {

void JsonInput::interpret(const std::string& name, const std::function<void(const Json&)>& use) const {
  if (given_.is_string()) {
    Document(name, std::string(as_text(given_))).interpret(use);
    return;
  }
  try {
    use(given_);
  } catch (const ValueError& error) {
    throw UserError(name + (error.pointer().empty() ? "" : " at " + error.pointer()) + ": " + error.what());
  }
}

Pattern pattern_from(const JsonInput& input) {
  Pattern pattern;
  input.interpret("pattern", [&](const Json& source) { pattern = Pattern(source); });
  return pattern;
}

}  // namespace rmqconform
