#pragma once

#include <map>
#include <string>
#include <string_view>
#include <tuple>

#include "base/json.hpp"
#include "fakes/journal/exchange.hpp"

namespace rmqconform::captures {

// One exchange, with the fields that most detectors read. It points into `fields`, which describe() gave.
struct Observation {
  Observation(const Exchange& exchange, const Json& described);

  const Json& fields;
  std::string_view op;
  std::string_view node;
  std::string_view topic;
  std::string_view group;
  std::string_view broker;
  std::string_view status;
  int64_t queue = -1;
  double start_ms = 0;
  double end_ms = 0;  // Of the reply, or else of the connection or the capture.
  bool from_client = true;
  bool is_remoting = true;
  bool answered = false;
  bool unanswered = false;  // A reply was due, and the capture shows that none came.
  // The status of a refusal, or `no_reply`. Empty for an ordinary answer, such as that of an empty poll.
  std::string_view error;

  double latency_ms() const { return end_ms - start_ms; }
};

constexpr std::string_view no_reply = "no reply";

// The broker's and the client's own topics, which every cluster makes for itself.
bool is_system_topic(std::string_view topic);

// A map whose keys are tuples of strings and numbers. A capture can have any number of names, so its size is limited.
template <class Value, class... Parts>
class KeyedTable : public std::map<std::tuple<Parts...>, Value, std::less<>> {
 public:
  // Adds the key if it is new. Past the limit, it gives a value that is not kept.
  template <class... Views>
  Value& operator()(const Views&... parts) {
    constexpr size_t most_bytes = size_t{16} << 20U;
    constexpr size_t key_bytes = 64 * sizeof...(Parts);
    if (const auto found = this->find(std::tie(parts...)); found != this->end()) {
      return found->second;
    }
    if (this->size() * (sizeof(Value) + key_bytes) > most_bytes) {
      return spare_ = Value();
    }
    return (*this)[std::tuple<Parts...>(Parts(parts)...)];
  }

 private:
  Value spare_{};
};

}  // namespace rmqconform::captures
