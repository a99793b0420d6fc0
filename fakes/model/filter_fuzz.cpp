// The input is an expression, and on the next line a message's properties.
#include "base/fuzzing.hpp"
#include "fakes/model/filter.hpp"
#include "fakes/model/refusal.hpp"

void rmqconform::fuzz(std::string_view input) {
  const std::string_view expression = take_part(input, '\n');
  const Message message{.properties = Properties(std::string(input))};
  for (const auto compile : {model::Filter::sql, model::Filter::tags}) {
    model::Filter filter;
    try {
      filter = compile(expression);
    } catch (const model::Refusal&) {
      continue;
    }
    const bool exactly = filter.matches_exactly(message);
    insist(filter.matches(message) || !exactly, "a broker lets through all that matches exactly");
  }
}
