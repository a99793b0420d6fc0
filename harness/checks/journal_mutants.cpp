#include "harness/checks/journal_mutants.hpp"

#include <algorithm>
#include <functional>

#include "harness/checks/record_edits.hpp"

namespace rmqconform {
namespace {

// A copy of the records, edited through one check's selection.
class JournalMutator {
 public:
  JournalMutator(const Check& check, Records records)
      : editor([this](const FieldPath& path) { return can_add(path); }),
        selector_(check.selector),
        records_(std::move(records)),
        selected_(selector_.select(records_)) {}
  JournalMutator(const JournalMutator&) = delete;
  JournalMutator& operator=(const JournalMutator&) = delete;

  size_t size() const { return selected_.size(); }

  void edit(size_t index, const std::function<void(Json&)>& change) {
    if (index < size()) {
      Json changed = selected_[index].fields();
      change(changed);
      // Under `each`, the item's own fields win, so the whole changed view can take its place.
      set_at(const_cast<Json&>(*selected_[index].record), selected_[index].item_path, changed);
    }
  }
  void edit_all(const std::function<void(Json&)>& change) {
    for (size_t index = 0; index < size(); ++index) {
      edit(index, change);
    }
  }
  void edit_last(const std::function<void(Json&)>& change) {
    add(size() == 0 ? 1 : 0);
    edit(size() - 1, change);
  }
  void remove_all() {
    // With no `seq`, a record is in no window.
    std::ranges::for_each(selected_, [](const Selected& one) { const_cast<Json&>(*one.record) = JsonObject(); });
  }
  void add(size_t count) {
    const Json record = size() > 0 ? *selected_.back().record : invented();
    if (selector_.is_wire()) {
      records_.exchanges.insert(records_.exchanges.end(), count, record);
    } else {
      records_.events.insert(records_.events.end(), count, EventRecord(record));
    }
    selected_ = selector_.select(records_);
  }

  Records take() { return std::move(records_); }

  const RecordEditor editor;

 private:
  // The tables say what any client can send. Only this client's own traffic shows that a raw field can exist.
  bool can_add(const FieldPath& path) const {
    const auto& protocol = path.field().protocol;
    const auto speaks_it = [&](const Json& exchange) { return is(exchange, "protocol", wire::name_of(*protocol)); };
    if (protocol && selector_.is_wire() && std::ranges::none_of(records_.exchanges, speaks_it)) {
      return false;
    }
    const std::vector<Selected> others = selector_.select_all_of_its_kind(records_);
    const auto has_it = [&](const Selected& other) { return !path.values_in(other.fields()).empty(); };
    return !path.is_raw() || protocol == wire::Protocol::grpc || others.empty() || std::ranges::any_of(others, has_it);
  }

  // A record that the selector would pick, made from one of its kind where there is one.
  Json invented() const {
    const std::vector<Selected> others = selector_.select_all_of_its_kind(records_);
    Json record = selector_.subject();
    // What no client can change has to be as the selector says, or as in the client's other records.
    for (const Pattern::Condition& condition : selector_.where().conditions()) {
      if (condition.path.field().is_fixed && condition.test.kind == FieldTest::Kind::equals) {
        const auto has_it = [&](const Selected& other) { return condition.holds(other.fields()); };
        if (others.empty() || std::ranges::any_of(others, has_it)) {
          set_at(record, condition.path.text(), condition.test.value);
        }
      }
    }
    const auto [from, to] = selector_.window(records_);
    record.as_object()["seq"] = from < to - 1 ? from + 1 : 0;
    editor.make_match(record, selector_.where());
    if (!selector_.each().empty()) {
      set_at(record, selector_.each() + ".0", Json(record));
    }
    return record;
  }

  const Selector& selector_;
  Records records_;
  std::vector<Selected> selected_;
};

struct Mutation {
  std::string description;
  std::function<void(JournalMutator&)> apply;
  // An edited record that only drops out of the selection shows that the assertion repeats the `where`.
  bool must_be_blamed = true;
};

// Lists the ways to break each kind of assertion.
struct MutationList {
  const Check& check;
  const Records& records;
  std::vector<Mutation> all;

  void operator()(const Count& count) {
    if (count.bounds.is_capped()) {
      all.push_back({"there are too many", [&](JournalMutator& journal) { journal.add(count.bounds.most + 1); }});
    }
    if (check.states_count && count.bounds.least > 0) {
      all.push_back({"there are none", [](JournalMutator& journal) { journal.remove_all(); }, false});
    }
  }

  void operator()(const EveryMatches& every) {
    all.push_back({"one record violates: " + every.pattern.in_words(), [&](JournalMutator& journal) {
                     journal.edit_last([&](Json& record) { journal.editor.make_mismatch(record, every.pattern); });
                   }});
  }

  void operator()(const NoneMatches& none) {
    all.push_back({"in one, " + none.pattern.in_words(), [&](JournalMutator& journal) {
                     journal.edit_last([&](Json& record) { journal.editor.make_match(record, none.pattern); });
                   }});
  }

  void operator()(const SomeMatches& some) {
    const auto spoil_all = [&](JournalMutator& journal) {
      journal.edit_all([&](Json& record) { journal.editor.make_mismatch(record, some.pattern); });
    };
    all.push_back({"in none, " + some.pattern.in_words(), spoil_all, false});
  }

  void operator()(const SameValue& same) {
    all.push_back({"one more has another " + same.path.text(), [&](JournalMutator& journal) {
                     journal.add(1);
                     journal.edit_last([&](Json& record) { journal.editor.change(record, same.path); });
                   }});
  }

  void operator()(const DistinctValues& distinct) {
    const auto flatten = [&](JournalMutator& journal) {
      std::optional<Json> first;
      journal.edit_all([&](Json& record) {
        const auto values = distinct.path.values_in(record);
        first = first.value_or(values.empty() || distinct.bounds.least == 1 ? Json() : *values.front());
        journal.editor.set(record, distinct.path, *first);
      });
    };
    const auto vary = [&](JournalMutator& journal) {
      for (size_t number = 0; number <= static_cast<size_t>(distinct.bounds.most); ++number) {
        journal.add(1);
        journal.edit_last([&](Json& record) { journal.editor.change(record, distinct.path); });
      }
    };
    if (distinct.bounds.least > 0) {
      all.push_back({distinct.path.text() + " never varies", flatten, false});
    }
    if (distinct.bounds.is_capped()) {
      all.push_back({distinct.path.text() + " varies more", vary});
    }
  }

  void operator()(const ListedValues& listed) {
    const auto change_first = [&](JournalMutator& journal) {
      journal.edit(0, [&](Json& record) {
        // What no client can change, it can still leave out.
        const auto is_listed = [&] {
          return std::ranges::count(listed.values, *listed.path.values_in(record).at(0)) > 0;
        };
        const Json original = record;
        for (size_t number = 0; journal.editor.change(record = original, listed.path, number); ++number) {
          if (listed.in_order || !is_listed()) {
            return;
          }
        }
        record = JsonObject();
      });
    };
    all.push_back({"one has another " + listed.path.text(), change_first, false});
  }

  void operator()(const LeastGaps& /*gaps*/) {
    all.push_back({"there is no pause", [](JournalMutator& journal) {
                     journal.edit_all([](Json& record) { set_at(record, "time_ms", 0); });
                   }});
  }

  void operator()(const Agreement& agreement) {
    const std::vector<Selected> selected = check.selector.select(records);
    for (const auto& pair : agreement.fields) {
      const FieldPath& path = pair.first;
      if (!selected.empty() && !path.values_in(selected.front().fields()).empty()) {
        all.push_back({path.text() + " differs", [&](JournalMutator& journal) {
                         journal.edit(0, [&](Json& record) { journal.editor.change(record, path); });
                       }});
      }
    }
  }
};

std::vector<Mutation> mutations_of(const Check& check, const Records& records) {
  MutationList list{check, records};
  std::for_each(check.assertions.rbegin(), check.assertions.rend(),
                [&](const Assertion& one) { std::visit(list, one); });
  return std::move(list.all);
}

Records mutated(const Check& check, const Records& records, const Mutation& mutation) {
  JournalMutator journal(check, records);
  mutation.apply(journal);
  return journal.take();
}

// Breaks each choice that holds, one at a time.
Proof prove_choices(const Check& check, Records records) {
  Proof proof;
  for (const Check& choice : check.either) {
    const auto mutations = mutations_of(choice, records);
    if (!mutations.empty() && choice.judge(records).verdict == Verdict::pass) {
      proof.mutant += (proof.mutant.empty() ? "" : ", and ") + mutations.front().description;
      records = mutated(choice, records, mutations.front());
    }
  }
  const CheckResult result = check.judge(records);
  return {proof.mutant, is_broken(result.verdict), result.saw};
}

}  // namespace

std::vector<Proof> prove_on_journal(const Check& check, const Records& records) {
  if (!check.either.empty()) {
    return {prove_choices(check, records)};
  }
  std::vector<Proof> proofs;
  for (const Mutation& mutation : mutations_of(check, records)) {
    const CheckResult result = check.judge(mutated(check, records, mutation));
    const bool caught = is_broken(result.verdict) && (!mutation.must_be_blamed || !result.evidence.empty());
    proofs.push_back({mutation.description, caught,
                      result.verdict == Verdict::pass ? "no client could make such a record" : result.saw});
  }
  if (proofs.empty()) {
    proofs.push_back({"anything", false, "no journal could fail this check"});
  }
  return proofs;
}

}  // namespace rmqconform
