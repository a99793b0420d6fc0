#include "harness/calibration/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cctype>
#include <future>

#include "base/text.hpp"

namespace rmqconform::calibration {
namespace {

using Fields = std::map<std::string, std::string>;

bool lists_place(const Json& rules, std::string_view key, std::string_view place) {
  return matches_any(names_in(member(rules, key)), place);
}

// Keeps a value's type and punctuation, and the lengths of times and ids: "0 1700000000000 b-a" becomes "_ _13 _-_".
std::string shape_of(std::string_view value) {
  constexpr ptrdiff_t shortest_kept_length = 10;
  const auto is_in_word = [](char character) { return std::isalnum(static_cast<unsigned char>(character)) != 0; };
  std::string shape;
  while (!value.empty()) {
    const ptrdiff_t length = std::ranges::find_if_not(value, is_in_word) - value.begin();
    shape += length == 0 ? value.front() : '_';
    shape += length < shortest_kept_length ? "" : std::to_string(length);
    value.remove_prefix(static_cast<size_t>(std::max<ptrdiff_t>(length, 1)));
  }
  return shape;
}

// Turns one side's replies into values by path, without what must differ between any two clusters.
class Flattener {
 public:
  Flattener(Addresses servers, const Json& rules, std::string prefix)
      : servers_(std::move(servers)), rules_(rules), prefix_(std::move(prefix)) {}

  void add(Fields& fields, const std::string& path, const Json& value) const {
    const std::string parent = path.empty() ? "" : path + "/";
    if (const JsonObject* object = value.if_object(); object != nullptr && !object->empty()) {
      for (const auto& [key, inner] : *object) {
        add(fields, parent + neutral(key), inner);
      }
    } else if (const JsonArray* list = value.if_array(); list != nullptr && !list->empty()) {
      const Json& order = member(rules_, "unordered");
      const auto keyed =
          std::ranges::find_if(order.as_object(), [&](const auto& rule) { return glob_matches(rule.key(), path); });
      for (size_t index = 0; index < list->size(); ++index) {
        add(fields,
            parent +
                (keyed == order.as_object().end() ? std::to_string(index) : name_of((*list)[index], keyed->value())),
            (*list)[index]);
      }
    } else if (path.find("rmqconform") == std::string::npos) {  // Lists also have what other scripts made.
      fields[path] = neutral(compact(value));
    }
  }

 private:
  std::string name_of(const Json& item, const Json& key_path) const {
    if (key_path == "*") {
      return neutral(item.as_object().begin()->key());
    }
    const Json key = as_text(key_path).empty() ? item : value_at(item, as_text(key_path));
    return neutral(key.is_string() ? std::string(as_text(key)) : compact(key));
  }

  std::string neutral(std::string text) const {
    constexpr std::string_view loopback = "127.0.0.1:";
    boost::replace_all(text, prefix_, "@");
    boost::replace_all(text, servers_.broker, "BROKER");
    for (size_t start = 0; (start = text.find(loopback, start)) != std::string::npos;) {
      text.replace(start, text.find_first_not_of("0123456789", start + loopback.size()) - start, "CLIENT");
    }
    return text;
  }

  Addresses servers_;
  const Json& rules_;
  std::string prefix_;
};

void compare_fields(const std::string& subject, const Fields& fake, const Fields& real, const Json& rules,
                    Comparison& comparison) {
  Fields both = fake;
  both.insert(real.begin(), real.end());
  ++comparison.subjects;
  for (const auto& [path, any_value] : both) {
    const std::string place = fmt::format("{}:{}", subject, path);
    const bool is_count = lists_place(rules, "any_count", place);
    const auto on = [&, key = path](const Fields& side) -> std::optional<std::string> {
      if (side.contains(key)) {
        return side.at(key);
      }
      return is_count ? std::optional("0") : std::nullopt;
    };
    const bool is_volatile = on(fake) && on(real) && (is_count || lists_place(rules, "by_shape", place));
    ++comparison.fields;
    comparison.fields_by_shape += is_volatile ? 1 : 0;
    if (is_volatile ? shape_of(*on(fake)) != shape_of(*on(real)) : on(fake) != on(real)) {
      comparison.differences.push_back({subject, path, on(fake), on(real)});
    }
  }
}

// Null if there is none.
const Json& entry_with(const JsonArray& entries, std::string_view key, const std::string& value) {
  static const Json none;
  const auto* found = std::ranges::find_if(entries, [&](const Json& entry) { return text(entry, key) == value; });
  return found != entries.end() ? *found : none;
}

std::string subject_of(const Json& report, const Json& scenario) {
  return text(member(report, "client"), "name") + " " + text(scenario, "id");
}

std::string outcome_of(const std::string& check, const Json& scenario) {
  if (text(scenario, "verdict") == "error") {
    return "is not judged: " + text(scenario, "reason");
  }
  const std::string verdict = text(entry_with(items(scenario, "checks"), "name", check), "verdict");
  if (verdict == "fail" || verdict == "warn" || verdict == "known_failure") {
    return "fails";
  }
  return verdict == "pass" ? "passes" : "is not reached";
}

bool explains(const Json& entry, const Difference& difference) {
  const std::string place = difference.subject + ":" + difference.path;
  return lists_place(entry, "at", place) || (!difference.fake && lists_place(entry, "absent", place));
}

std::string shown(const std::optional<std::string>& value) {
  constexpr size_t longest = 300;
  return value ? printable(value->substr(0, longest)) + (value->size() > longest ? "..." : "") : "(absent)";
}

}  // namespace

Comparison compare_replies(const std::vector<RequestScript>& scripts, const Addresses& fake, const Addresses& real,
                           const Json& fields, const std::string& mark) {
  struct Played {
    const RequestScript& script;
    std::string prefix;
    std::shared_future<Replies> on_fake;
    std::shared_future<Replies> on_real;
  };
  std::vector<Played> played;
  for (const bool alone : {false, true}) {
    for (const RequestScript& script : scripts) {
      if (script.alone != alone) {
        continue;
      }
      const std::string prefix = fmt::format("{}{:02}-", mark, played.size());
      // A deferred one is played when it is read below, after all those before it.
      const auto when = alone ? std::launch::deferred : std::launch::async;
      played.push_back(
          {script, prefix, std::async(when, play, script, fake, prefix), std::async(when, play, script, real, prefix)});
    }
  }
  Comparison comparison;
  for (const auto& [script, prefix, on_fake, on_real] : played) {
    for (const Case& one : script.cases) {
      if (on_fake.get().contains(one.name)) {
        Fields of_fake;
        Fields of_real;
        Flattener(fake, fields, prefix).add(of_fake, "", on_fake.get().at(one.name));
        Flattener(real, fields, prefix).add(of_real, "", on_real.get().at(one.name));
        compare_fields(script.name + "/" + one.name, of_fake, of_real, fields, comparison);
      }
    }
  }
  return comparison;
}

Comparison compare_verdicts(const Json& fake, const Json& real) {
  Comparison comparison;
  for (const Json& on_fake : items(fake, "scenarios")) {
    const Json& on_real = entry_with(items(real, "scenarios"), "id", text(on_fake, "id"));
    if (text(on_fake, "verdict") == "unsupported") {
      ++comparison.not_compared["the client cannot run it"];
    } else if (text(on_real, "verdict") == "unsupported") {
      ++comparison.not_compared[text(on_real, "reason")];
    } else {
      // An error is no verdict, so two of them do not agree.
      compare_fields(subject_of(fake, on_fake), {{"verdict", text(on_fake, "verdict")}},
                     {{"verdict", text(on_real, "verdict") == "error" ? "an error" : text(on_real, "verdict")}}, {},
                     comparison);
    }
  }
  return comparison;
}

Comparison compare_known_failures(const Json& fake, const Json& real) {
  Comparison comparison;
  for (const Json& on_fake : items(fake, "scenarios")) {
    const Json& on_real = entry_with(items(real, "scenarios"), "id", text(on_fake, "id"));
    for (const Json& check : items(on_fake, "checks")) {
      if (text(check, "verdict") != "known_failure") {
        continue;
      }
      if (text(on_real, "verdict") == "unsupported") {
        ++comparison.not_compared[text(on_real, "reason")];
      } else {
        const std::string name = text(check, "name");
        compare_fields(subject_of(fake, on_fake), {{name, "fails"}}, {{name, outcome_of(name, on_real)}}, {},
                       comparison);
      }
    }
  }
  return comparison;
}

size_t print_differences(std::ostream& out, const std::vector<Difference>& differences, const Json& known) {
  const JsonArray& entries = items(known, "differences");
  std::map<std::string, size_t> explained;
  size_t unexplained = 0;
  for (const Difference& difference : differences) {
    const auto* entry = std::ranges::find_if(entries, [&](const Json& one) { return explains(one, difference); });
    if (entry != entries.end()) {
      ++explained[text(*entry, "fake")];
    } else {
      ++unexplained;
      out << fmt::format("{}:{}\n  fake {}\n  real {}\n", difference.subject, printable(difference.path),
                         shown(difference.fake), shown(difference.real));
    }
  }
  for (const auto& [what, count] : explained) {
    out << fmt::format("{:6} known: {}\n", count, what);
  }
  return unexplained;
}

}  // namespace rmqconform::calibration
