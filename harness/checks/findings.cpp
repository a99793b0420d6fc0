#include "harness/checks/findings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "fakes/journal/fields.hpp"

namespace rmqconform {

constexpr size_t most_blamed = 8;

void Findings::blame(const Json& record, const std::string& why) {
  // A report of a run shows the events around a failure anyway; an exchange may stand alone, as in a capture.
  blame(seq_of(record), has(record, "event") ? why : fmt::format("{} [{}]", why, summarize(record)));
}

void Findings::blame(int64_t seq, const std::string& why) {
  if (blamed_.size() < most_blamed) {
    blamed_.push_back(static_cast<uint64_t>(seq));
  }
  miss(why);
}

void Findings::add(const Findings& other) {
  judged_ += other.judged_;
  left_out_ += other.left_out_;
  parts_.insert(other.parts_.begin(), other.parts_.end());
  possible_parts_.insert(other.possible_parts_.begin(), other.possible_parts_.end());
  std::ranges::for_each(other.reasons_, [&](const std::string& reason) { miss(reason); });
  blamed_.insert(blamed_.end(), other.blamed_.begin(), other.blamed_.end());
  blamed_.resize(std::min(blamed_.size(), most_blamed));
}

void Findings::miss(const std::string& what) {
  constexpr size_t most_reasons = 3;
  if (reasons_.size() < most_reasons && std::ranges::find(reasons_, what) == reasons_.end()) {
    reasons_.push_back(what);
  } else {
    ++left_out_;
  }
}

CheckResult Findings::result(std::string name, std::string expected, Verdict verdict) const {
  CheckResult result{.name = std::move(name),
                     .verdict = verdict,
                     .expected = std::move(expected),
                     .saw = join(reasons_, "; "),
                     .judged = static_cast<int64_t>(judged_),
                     .evidence = blamed_,
                     .parts = {parts_.begin(), parts_.end()},
                     .possible_parts = {possible_parts_.begin(), possible_parts_.end()}};
  if (left_out_ > 0) {
    result.saw += fmt::format("; and {} more", left_out_);
  }
  if (!any()) {
    result.verdict = judged_ > 0 ? Verdict::pass : Verdict::unsupported;
    result.saw = judged_ > 0 ? fmt::format("held in {} of {}", judged_, judged_) : "nothing to judge";
  }
  return result;
}

}  // namespace rmqconform
