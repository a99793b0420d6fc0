#include "harness/explore/finding_file.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/checks/invariants.hpp"

namespace rmqconform::explore {

Finding finding_of(const Shrunk& shrunk, const std::string& check, ScenarioResult failed_run,
                   const Features& features) {
  constexpr size_t longest_quote = 300;
  const CheckResult& failed = *std::ranges::find(failed_run.checks, check, &CheckResult::name);
  // A step that gets an error is no hang.
  const Harm harm = check.starts_with(step_check_prefix) && !failed.evidence.empty() ? Harm::refused
                                                                                     : failed.harm.value_or(Harm::hang);
  std::string name = check + "-" + shrunk.scenario.id;
  std::ranges::replace_if(name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '-');

  Shrunk described = shrunk;
  JsonObject source{
      {"title", fmt::format("With {}: {}", features.in_words(), failed.expected.substr(0, longest_quote))},
      {"about", fmt::format("Found by `explore`.{} The check {} saw: {}.",
                            shrunk.is_smallest ? "" : " `minimize` may make it smaller.", check,
                            failed.saw.substr(0, longest_quote))},
      {"harm", name_of(harm)}};
  // A client's text must not read as a variant's parameter.
  for (const char* key : {"title", "about"}) {
    std::string words = text(source, key);
    std::erase(words, '$');
    source[key] = words;
  }
  source.insert(shrunk.scenario.source.as_object().begin(), shrunk.scenario.source.as_object().end());
  described.scenario.source = source;
  failed_run.title = text(source, "title");
  failed_run.harm = harm;
  return {name, source_that_fails_again(described), std::move(failed_run)};
}

}  // namespace rmqconform::explore
