#include "fakes/library/input.hpp"

#include "base/document.hpp"

namespace rmqconform {

void interpret(const JsonInput& input, const std::string& name, const std::function<void(const Json&)>& use) {
  const Document document(name, input.text());
  if (!input.is_value()) {
    document.interpret(use);
    return;
  }
  try {
    use(document.root());
  } catch (const ValueError& error) {
    throw UserError(name + (error.pointer().empty() ? "" : " at " + error.pointer()) + ": " + error.what());
  }
}

Pattern pattern_from(const JsonInput& input) {
  Pattern pattern;
  interpret(input, "pattern", [&](const Json& source) { pattern = Pattern(source); });
  return pattern;
}

}  // namespace rmqconform
