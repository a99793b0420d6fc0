#include "harness/runner/shard.hpp"

#include "base/digest.hpp"
#include "base/text.hpp"

namespace rmqconform {

Shard read_shard(const std::string& which, const std::string& shared_out) {
  constexpr int64_t most_shards = 10'000;
  const size_t slash = which.find('/');
  const int64_t index = to_integer(which.substr(0, slash)).value_or(0);
  const int64_t count = slash == std::string::npos ? 0 : to_integer(which.substr(slash + 1)).value_or(0);
  if (index < 1 || index > count || count > most_shards) {
    throw UserError("--shard " + which + ": write I/N, with I from 1 to N, such as 2/4");
  }
  return {static_cast<int>(index), static_cast<int>(count), "sha256:" + lower(to_hex(sha256(shared_out)))};
}

Shard keep_shard(ScenarioSelection& selection, const std::string& which) {
  std::string shared_out;
  for (const Scenario& scenario : selection.scenarios) {
    shared_out += scenario.id + compact(scenario.source);
  }
  const Shard shard = read_shard(which, shared_out);
  int position = 0;
  std::erase_if(selection.scenarios, [&](const Scenario&) { return position++ % shard.count != shard.index - 1; });
  return shard;
}

}  // namespace rmqconform
