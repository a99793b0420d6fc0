#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "harness/checks/assertions.hpp"

namespace rmqconform {
namespace {

// Calls `read` with each field that the object at `key` names, and its value.
template <class Read>
void for_each_named_field(const Json& check, const char* key, const FieldScope& scope, ReadingContext& context,
                          Read read) {
  for (const auto& field : members(check, key)) {
    within(fmt::format("/{}/{}", key, std::string_view(field.key())),
           [&] { read(context.path(field.key(), scope), field.value()); });
  }
}

ListedValues read_listed_values(FieldPath path, const Json& written, bool in_order, const FieldScope& scope) {
  ListedValues listed{std::move(path), {}, in_order};
  for (const Json& value : written.as_array()) {
    within(fmt::format("/{}", listed.values.size()),
           [&] { listed.values.push_back(listed.path.read_value(value, scope)); });
  }
  return listed;
}

Agreement read_agreement(const Json& check, const FieldScope& scope, ReadingContext& context) {
  FieldScope their_scope;
  Agreement agreement{within("/agrees", [&] { return Selector(member(check, "agrees"), context, &their_scope); })};
  for_each_named_field(check, "fields", scope, context, [&](FieldPath ours, const Json& theirs) {
    agreement.fields.emplace_back(std::move(ours), context.path(as_text(theirs), their_scope));
  });
  return agreement;
}

}  // namespace

Bounds::Bounds(const Json& source)
    : least(as_integer(source, integer(source, "min", 1))),
      most(as_integer(source, integer(source, "max", std::numeric_limits<int64_t>::max()))) {
  if (has(source, "min") && least > most) {
    throw ValueError("", fmt::format(R"("min" is {}, which is more than "max")", least));
  }
  least = std::min(least, most);
}

Count read_count(const Json& check) {
  Count count{within("/count", [&] { return Bounds(member(check, "count")); })};
  if (has(check, "per_ms")) {
    if (!has(member(check, "count"), "max")) {
      throw ValueError("/per_ms", R"(this needs a "count" with a "max")");
    }
    count.per_ms = integer(check, "per_ms");
  }
  return count;
}

std::vector<Assertion> read_assertions(const Json& check, const FieldScope& scope, ReadingContext& context) {
  std::vector<Assertion> all;
  if (has(check, "is")) {
    all.emplace_back(EveryMatches{context.pattern(check, "is", scope)});
  }
  if (has(check, "not")) {
    all.emplace_back(NoneMatches{context.pattern(check, "not", scope)});
  }
  if (has(check, "some")) {
    all.emplace_back(SomeMatches{context.pattern(check, "some", scope)});
  }
  for (const Json& field : as_list(member(check, "same"))) {
    if (field == "op" && scope.owners.size() == 1) {
      throw ValueError("/same", R"(only one operation is selected, so "op" is always the same)");
    }
    all.emplace_back(SameValue{within("/same", [&] { return context.path(as_text(field), scope); })});
  }
  for_each_named_field(check, "distinct", scope, context, [&](FieldPath path, const Json& written) {
    const Bounds bounds(written);
    if (bounds.least == 0 && !bounds.is_capped()) {
      throw ValueError("", R"(any number of values is at least 0; raise "min", or add a "max")");
    }
    all.emplace_back(DistinctValues{std::move(path), bounds});
  });
  for (const bool in_order : {true, false}) {
    for_each_named_field(check, in_order ? "values" : "set", scope, context, [&](FieldPath path, const Json& values) {
      all.emplace_back(read_listed_values(std::move(path), values, in_order, scope));
    });
  }
  if (has(check, "min_gap_ms")) {
    LeastGaps gaps;
    for (const Json& gap : as_list(member(check, "min_gap_ms"))) {
      gaps.gaps_ms.push_back(gap.to_number<double>());
    }
    all.emplace_back(std::move(gaps));
  }
  if (has(check, "agrees")) {
    all.emplace_back(read_agreement(check, scope, context));
  }
  return all;
}

}  // namespace rmqconform
