#include "harness/checks/journal_mutants.hpp"

#include <algorithm>
#include <functional>

#include "harness/checks/record_edits.hpp"

namespace rmqconform {
namespace {

// A copy of the evidence, edited through one check's selection.
class Forgery {
 public:
  Forgery(const Check& check, Evidence evidence)
      : check_(check), evidence_(std::move(evidence)), selected_(check.selector.select(evidence_)) {}

  size_t size() const { return selected_.size(); }
  const Json& fields(size_t index) const { return selected_[index].fields(); }

  void edit(size_t index, const std::function<void(Json&)>& change) {
    if (index >= size()) {
      return;
    }
    Json changed = fields(index);
    change(changed);
    // Under `each`, the item's own fields win, so the whole changed view can take its place.
    Json& record = records()[static_cast<size_t>(selected_[index].record - records().data())];
    set_at(record, selected_[index].item_path, changed);
  }
  void edit_all(const std::function<void(Json&)>& change) {
    for (size_t index = 0; index < size(); ++index) {
      edit(index, change);
    }
  }
  void spoil(size_t index, std::string_view path) {
    edit(index, [&](Json& record) {
      const auto values = values_at(record, path);
      set_at(record, path, something_else(values.empty() ? Json() : *values.front()));
    });
  }
  void remove_all() {
    for (const Selected& one : selected_) {
      records()[static_cast<size_t>(one.record - records().data())] = JsonObject();
    }
  }
  void add(size_t count) {
    Json record = size() > 0 ? *selected_.back().record : invented();
    records().insert(records().end(), count, record);
    selected_ = check_.selector.select(evidence_);
  }

  Evidence take() { return std::move(evidence_); }

 private:
  std::vector<Json>& records() { return check_.selector.is_wire() ? evidence_.exchanges : evidence_.events; }

  Json invented() const {
    const auto [from, to] = check_.selector.window(evidence_);
    Json record = JsonObject{{"seq", from < to ? from + 1 : 0}};
    make_match(record, check_.selector.subject().source());
    make_match(record, check_.selector.where().source());
    if (!check_.selector.each().empty()) {
      set_at(record, check_.selector.each() + ".0", Json(record));
    }
    return record;
  }

  const Check& check_;
  Evidence evidence_;
  std::vector<Selected> selected_;
};

struct Mutation {
  std::string description;
  std::function<void(Forgery&)> apply;
  // A spoiled record that merely drops out of the selection shows that the assertion repeats the `where`.
  bool must_be_blamed = true;
};

void add_pattern_mutations(const Check& check, std::vector<Mutation>& all) {
  const auto in_the_last = [](auto change) {
    return [change](Forgery& forgery) {
      if (forgery.size() == 0) {
        forgery.add(1);
      }
      forgery.edit(forgery.size() - 1, change);
    };
  };
  if (!check.every.empty()) {
    all.push_back({"one lacks " + compact(check.every.source()),
                   in_the_last([&](Json& record) { make_mismatch(record, check.every.source()); })});
  }
  if (!check.none.empty()) {
    all.push_back({"one has " + compact(check.none.source()),
                   in_the_last([&](Json& record) { make_match(record, check.none.source()); })});
  }
  if (!check.some.empty()) {
    const auto spoil = [&](Json& record) { make_mismatch(record, check.some.source()); };
    all.push_back(
        {"none has " + compact(check.some.source()), [=](Forgery& forgery) { forgery.edit_all(spoil); }, false});
  }
}

void add_value_mutations(const Check& check, std::vector<Mutation>& all) {
  for (const Json& field : as_list(member(check.source, "same"))) {
    const std::string path(as_text(field));
    all.push_back({"one more has another " + path, [path](Forgery& forgery) {
                     forgery.add(1);
                     forgery.spoil(forgery.size() - 1, path);
                   }});
  }
  for (const auto& field : members(check.source, "distinct")) {
    const std::string path(field.key());
    const Bounds wanted(field.value());
    if (wanted.least > 0) {
      const auto flatten = [=](Json& record) { set_at(record, path, wanted.least > 1 ? Json("one value") : Json()); };
      all.push_back({path + " never varies", [=](Forgery& forgery) { forgery.edit_all(flatten); }, false});
    }
    if (wanted.is_capped()) {
      all.push_back({path + " varies more", [=](Forgery& forgery) {
                       for (int64_t value = 0; value <= wanted.most; ++value) {
                         forgery.add(1);
                         forgery.edit(forgery.size() - 1, [&](Json& record) { set_at(record, path, value); });
                       }
                     }});
    }
  }
  for (const char* key : {"values", "set"}) {
    for (const auto& field : members(check.source, key)) {
      const std::string path(field.key());
      all.push_back({"one has another " + path, [path](Forgery& forgery) { forgery.spoil(0, path); }, false});
    }
  }
}

std::vector<Mutation> mutations_of(const Check& check, const Evidence& evidence) {
  std::vector<Mutation> all;
  add_pattern_mutations(check, all);
  add_value_mutations(check, all);
  if (check.count.is_capped()) {
    all.push_back(
        {"there are too many", [&](Forgery& forgery) { forgery.add(static_cast<size_t>(check.count.most) + 1); }});
  }
  if (has(check.source, "count") && check.count.least > 0) {
    all.push_back({"there are none", [](Forgery& forgery) { forgery.remove_all(); }, false});
  }
  if (has(check.source, "min_gap_ms")) {
    const auto at_once = [](Json& record) { set_at(record, "time_ms", 0); };
    all.push_back({"there is no pause", [=](Forgery& forgery) { forgery.edit_all(at_once); }});
  }
  const auto selected = check.selector.select(evidence);
  for (const auto& field : members(check.source, "fields")) {
    const std::string path(field.key());
    if (!selected.empty() && !values_at(selected.front().fields(), path).empty()) {
      all.push_back({path + " differs", [path](Forgery& forgery) { forgery.spoil(0, path); }});
    }
  }
  return all;
}

Evidence mutated(const Check& check, const Evidence& evidence, const Mutation& mutation) {
  Forgery forgery(check, evidence);
  mutation.apply(forgery);
  return forgery.take();
}

// Spoils each choice that holds, in turn.
Proof prove_choices(const Check& check, Evidence evidence) {
  Proof proof;
  for (const Check& choice : check.either) {
    const auto mutations = mutations_of(choice, evidence);
    if (!mutations.empty() && choice.judge(evidence, Verdict::fail).verdict == Verdict::pass) {
      proof.mutant += (proof.mutant.empty() ? "" : ", and ") + mutations.front().description;
      evidence = mutated(choice, evidence, mutations.front());
    }
  }
  const CheckResult result = check.judge(evidence, Verdict::fail);
  return {proof.mutant, result.verdict == Verdict::fail, result.saw};
}

}  // namespace

std::vector<Proof> prove_on_journal(const Check& check, const Evidence& evidence) {
  if (!check.either.empty()) {
    return {prove_choices(check, evidence)};
  }
  std::vector<Proof> proofs;
  for (const Mutation& mutation : mutations_of(check, evidence)) {
    const CheckResult result = check.judge(mutated(check, evidence, mutation), Verdict::fail);
    const bool caught = result.verdict == Verdict::fail && (!mutation.must_be_blamed || !result.evidence.empty());
    proofs.push_back({mutation.description, caught, result.saw});
  }
  if (proofs.empty()) {
    proofs.push_back({"anything", false, "no journal could fail this check"});
  }
  return proofs;
}

}  // namespace rmqconform
