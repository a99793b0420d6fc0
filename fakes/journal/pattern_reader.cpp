#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "fakes/journal/pattern.hpp"

namespace rmqconform {
namespace {

using TestKind = FieldTest::Kind;

template <class Read>
void read_choices(Json& choices, Read read) {
  if (!choices.is_array() || choices.get_array().empty()) {
    throw ValueError("", "this must be a list of at least one choice");
  }
  for (size_t index = 0; index < choices.get_array().size(); ++index) {
    within("/" + std::to_string(index), [&] { read(choices.get_array()[index]); });
  }
}

// Reads the test of one field, and rewrites each value as records spell it.
class FieldTestReader {
 public:
  FieldTestReader(const FieldPath& path, const FieldScope& scope) : path_(path), scope_(scope) {}

  FieldTest read(Json& written) const {
    if (written.is_null()) {
      return {.kind = TestKind::present, .value = false};
    }
    if (written.is_array()) {
      return read_list(written);
    }
    if (!written.is_object()) {
      written = path_.read_value(written, scope_);
      return {.value = written};
    }
    FieldTest all{.kind = TestKind::all_of};
    for (auto& [name, argument] : written.get_object()) {
      const std::string_view key = name;
      if (key != "min" && key != "max") {
        all.parts.push_back(within("/" + std::string(key), [&, &its = argument] { return read_operator(key, its); }));
      }
    }
    if (written.get_object().contains("min") || written.get_object().contains("max")) {
      all.parts.push_back(read_range(written));
    }
    if (all.parts.empty()) {
      throw ValueError("", R"(this test is empty, so anything matches it; write a value, or {"present": true})");
    }
    return all.parts.size() == 1 ? all.parts[0] : all;
  }

 private:
  FieldTest read_list(Json& written) const {
    FieldTest test{.kind = TestKind::one_of};
    const JsonArray given = written.get_array();
    read_choices(written, [&](Json& choice) {
      // Listing both 3 and "3" is fair where the type is not known, as in an address's query.
      const auto is_other_form = [&](const Json& other) {
        return other.is_string() != choice.is_string() &&
               as_text(other, compact(other)) == as_text(choice, compact(choice));
      };
      const bool is_wrong_form = choice.is_string() != (path_.field().type == FieldType::text);
      if (is_wrong_form && std::ranges::any_of(given, is_other_form)) {
        test.parts.push_back({.value = choice});
      } else {
        test.parts.push_back(read(choice));
      }
    });
    return test;
  }

  FieldTest read_range(const Json& written) const {
    FieldTest test{.kind = TestKind::range};
    for (const auto& [key, bound] : {std::pair("min", &test.least), {"max", &test.most}}) {
      if (written.get_object().contains(key) && !member(written, key).is_number()) {
        throw ValueError(fmt::format("/{}", key), fmt::format("\"{}\" takes a number", key));
      }
      *bound = real(written, key, *bound);
    }
    const Field& field = path_.field();
    if (field.type != FieldType::integer && field.type != FieldType::number && field.type != FieldType::any) {
      throw ValueError("", fmt::format(R"("{}" is not a number, so it cannot have a range{})", path_.text(),
                                       field.is_list ? R"(; test its length with "size")" : ""));
    }
    const double least = std::max(test.least, field.least);
    if ((field.type == FieldType::integer ? std::ceil(least) : least) > test.most) {
      throw ValueError("", fmt::format(R"(this range is empty: no "{}" is at least {} and at most {})", path_.text(),
                                       least, test.most));
    }
    if (field.name == "size" && test.least <= 0 && !has(written, "max")) {
      throw ValueError("", R"(every size is at least 0; raise "min", or add a "max")");
    }
    return test;
  }

  FieldTest read_size(Json& argument) const {
    static const FieldTable length{"", {Field{"size", FieldType::integer}.from(0)}};
    const FieldScope scope{{&length}};
    return {.kind = TestKind::size, .parts = {FieldTestReader(FieldPath("size", scope), scope).read(argument)}};
  }

  FieldTest read_exact(Json& argument) const {
    if (!argument.is_array() && path_.field().is_list) {
      throw ValueError("", fmt::format(R"("{}" is a list, so "is" needs a list)", path_.text()));
    }
    if (argument.is_array() && path_.field().is_list) {
      read_choices(argument, [&](Json& item) { item = path_.read_value(item, scope_); });
    } else {
      argument = path_.read_value(argument, scope_);
    }
    if (argument.is_null()) {
      throw ValueError("", R"(an absent field equals nothing; write null in place of {"is": null})");
    }
    return {.kind = TestKind::exactly, .value = argument};
  }

  FieldTest read_item(Json& argument) const {
    FieldTest test{.kind = TestKind::has};
    if (path_.field().inner != nullptr) {
      test.item.emplace_back(argument, scope_.of_items(path_.field()));
      argument = test.item[0].source();
      return test;
    }
    // The parts of a raw value have no table, so each is checked by its whole path.
    FieldTable parts;
    for (const auto& part : argument.is_object() ? argument.get_object() : JsonObject()) {
      const std::string key(part.key());
      if (key != "any") {
        within("/" + key, [&] { return FieldPath(path_.text() + "." + key, scope_); });
        parts.fields.push_back({key.substr(0, key.find('.')), FieldType::any});
      }
    }
    test.item.emplace_back(argument, FieldScope{{&parts}});
    return test;
  }

  FieldTest read_operator(std::string_view name, Json& argument) const {
    if (name == "not" || name == "all") {
      return {.kind = name == "not" ? TestKind::negation : TestKind::every_item, .parts = {read(argument)}};
    }
    if (name == "size") {
      return read_size(argument);
    }
    if (name == "is") {
      return read_exact(argument);
    }
    if (name == "has") {
      return read_item(argument);
    }
    if (name == "present" && argument.is_bool()) {
      return {.kind = TestKind::present, .value = argument};
    }
    if (name == "like" && argument.is_string()) {
      path_.check_glob(as_text(argument), scope_);
      return {.kind = TestKind::like, .value = argument};
    }
    if (name == "present" || name == "like") {
      throw ValueError("", fmt::format("\"{}\" takes {}", name, name == "like" ? "text" : "true or false"));
    }
    if (const Field& field = path_.field(); field.type == FieldType::map || field.type == FieldType::record) {
      throw ValueError("", fmt::format(R"(name a part of "{0}" with a dot, as in "{0}.{1}")", path_.text(), name));
    }
    throw ValueError(
        "", unknown_name("operator", name, {"all", "has", "is", "like", "max", "min", "not", "present", "size"}));
  }

  const FieldPath& path_;
  const FieldScope& scope_;
};

// A pattern that names its operations can only mean their fields.
FieldScope narrowed_by_op(const Json& pattern, FieldScope scope) {
  std::vector<std::string> named;
  for (const Json& operation : as_list(member(pattern, "op"))) {
    const std::string name(as_text(operation));
    const std::vector<std::string>& possible = scope.owners.empty() ? wire::operation_names() : scope.owners;
    if (std::ranges::find(possible, name) == possible.end()) {
      return scope;
    }
    named.push_back(name);
  }
  scope.owners = named.empty() ? scope.owners : named;
  return scope;
}

}  // namespace

Pattern::Pattern(Json source, const FieldScope& scope) : source_(std::move(source)) {
  if (source_.is_null()) {
    return;
  }
  if (!source_.is_object()) {
    throw ValueError("", "a pattern must be an object");
  }
  const FieldScope narrowed = narrowed_by_op(source_, scope);
  for (auto& field : source_.get_object()) {
    const std::string name(field.key());
    Condition& condition = conditions_.emplace_back();
    within("/" + name, [&] {
      if (name == "any") {
        read_choices(field.value(), [&](Json& choice) {
          choice = condition.choices.emplace_back(choice.is_null() ? Json(0) : choice, narrowed).source();
        });
      } else {
        // Outside a scenario's checks, asking for the absence of another operation's field does no harm.
        const bool asks_for_absence = field.value().is_null() || member(field.value(), "present") == false;
        condition.path = FieldPath(name, asks_for_absence && !scope.check_name ? FieldScope{scope.tables} : narrowed);
        condition.test = FieldTestReader(condition.path, narrowed).read(field.value());
      }
    });
    needs_raw_ = needs_raw_ || condition.path.is_raw() || std::ranges::any_of(condition.choices, &Pattern::needs_raw);
  }
}

}  // namespace rmqconform
