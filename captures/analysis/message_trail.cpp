#include "captures/analysis/message_trail.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "captures/analysis/transcript.hpp"
#include "fakes/journal/dead_letter.hpp"

namespace rmqconform::captures {
namespace {

std::string result_of(const Json& fields) {
  const std::string outcome = text(fields, "outcome");
  return text(fields, "status", text(fields, "grpc_status", outcome == "oneway" ? "no reply is due" : "no reply"));
}

bool went_through(const Json& fields, const Json& item) {
  return text(item, "status", text(fields, "status")) == "OK" || text(fields, "outcome") == "oneway";
}

std::string place_of(const Json& fields, const Json& item) {
  std::string place = text(item, "topic", text(fields, "topic"));
  if (has(item, "lite_topic")) {
    place += ":" + text(item, "lite_topic");
  }
  if (has(fields, "broker")) {
    place += " on " + text(fields, "broker");
  }
  if (has(item, "queue")) {
    place += fmt::format(", queue {}", integer(item, "queue"));
  }
  if (has(item, "queue_offset")) {
    place += fmt::format(", offset {}", integer(item, "queue_offset"));
  }
  return place;
}

std::string log_place_of(const Json& fields, const Json& item) {
  return fmt::format("{} {} {}", text(fields, "group"), text(fields, "broker"), integer(item, "log_offset", -1));
}

}  // namespace

bool MessageTrail::add(const Json& fields) {
  const size_t before = steps_;
  const std::string op = text(fields, "op");
  if (has(fields, "commit_offset")) {
    add_commit(fields);
  }
  if (op == "send") {
    add_sends(fields);
  } else if (op == "receive") {
    add_deliveries(fields);
  } else if (op == "ack") {
    for (const Json& entry : items(fields, "entries")) {
      add_reference(fields, entry);
    }
  } else if (op != "commit") {
    add_reference(fields, has(fields, "messages") ? items(fields, "messages").front() : fields);
  }
  return steps_ > before;
}

std::optional<size_t> MessageTrail::story_of(const Json& item, const Json& receipt) {
  std::vector<std::string> names;
  for (const Json* holder : {&item, &receipt}) {
    for (const std::string_view key :
         {"message_id", "offset_message_id", "receipt_handle", "new_receipt_handle", "recall_handle"}) {
      if (has(*holder, key)) {
        names.push_back(upper(text(*holder, key)));
      }
    }
  }
  std::optional<size_t> story;
  for (const std::string& name : names) {
    if (const auto known = aliases_.find(name); known != aliases_.end() && !story) {
      story = known->second;
    }
  }
  const JsonArray& keys = items(item, "keys");
  if (!story && (std::ranges::find(names, upper(wanted_)) != names.end() ||
                 std::ranges::any_of(keys, [&](const Json& key) { return as_text(key) == wanted_; }))) {
    story = stories_.size();
    stories_.push_back({.id = text(item, "message_id", text(receipt, "offset_message_id", wanted_))});
  }
  for (size_t i = 0; story && i < names.size(); ++i) {
    aliases_.emplace(names[i], *story);
  }
  return story;
}

void MessageTrail::note(size_t story, const Json& fields, std::string words, std::string ending) {
  // A delivery happens at the reply, which for a long poll is well after the request.
  const bool at_reply = words.starts_with("delivered");
  const int64_t place = at_reply ? integer(fields, "reply_seq", integer(fields, "seq")) : integer(fields, "seq");
  const double time_ms = real(fields, "time_ms") + (at_reply ? real(fields, "latency_ms") : 0);
  const std::string op = text(fields, "op");
  const bool producing = op == "send" || op == "recall" || op.ends_with("_transaction");
  stories_[story].steps.emplace(
      place, Step{time_ms, std::move(words), producing ? "" : text(fields, "group"), std::move(ending)});
  ++steps_;
}

void MessageTrail::add_sends(const Json& fields) {
  const JsonArray& messages = items(fields, "messages");
  const JsonArray& receipts = items(fields, "receipts");
  for (size_t i = 0; i < messages.size(); ++i) {
    const Json receipt = i < receipts.size() ? receipts[i] : Json();
    if (const auto story = story_of(messages[i], receipt)) {
      const std::string status = text(receipt, "status", result_of(fields));
      const bool stored = has(receipt, "queue_offset");
      note(
          *story, fields, fmt::format("sent to {}: {}", place_of(fields, stored ? receipt : messages[i]), status),
          fmt::format("its last send got {}", text(fields, "outcome") == "oneway" ? "no reply, being oneway" : status));
    }
  }
}

void MessageTrail::add_deliveries(const Json& fields) {
  const std::string group = text(fields, "group");
  for (const Json& message : items(fields, "messages")) {
    const auto story = story_of(message);
    if (!story) {
      continue;
    }
    const bool pulled = text(fields, "mode") == "pull";
    note(*story, fields,
         fmt::format("delivered to group {} from {}, attempt {}", group, place_of(fields, message),
                     integer(message, "attempt", 1)),
         pulled ? "delivered, and no commit past it was captured" : "delivered, and no accepted ack was captured");
    if (pulled) {
      Pulled& copy = pulled_[log_place_of(fields, message)];
      copy = {*story, integer(message, "queue_offset"), integer(message, "attempt", 1), integer(fields, "reply_seq")};
      uncommitted_.emplace(Queue(group, text(fields, "topic"), text(fields, "broker"), integer(message, "queue")),
                           &copy);
    }
  }
}

void MessageTrail::add_commit(const Json& fields) {
  const int64_t offset = integer(fields, "commit_offset");
  const bool failed = text(fields, "op") == "commit" && !went_through(fields, fields);
  auto [waiting, last] = uncommitted_.equal_range(
      {text(fields, "group"), text(fields, "topic"), text(fields, "broker"), integer(fields, "queue")});
  while (waiting != last) {
    const bool passed = offset > waiting->second->offset && integer(fields, "seq") > waiting->second->delivered_seq;
    if (passed) {
      note(waiting->second->story, fields,
           fmt::format("group {} committed offset {} of {}{}", text(fields, "group"), offset, text(fields, "topic"),
                       failed ? ": " + result_of(fields) : ""),
           failed || waiting->second->sent_back ? "" : "consumed and committed");
    }
    waiting = passed && !failed ? uncommitted_.erase(waiting) : std::next(waiting);
  }
}

// A request that names a message without carrying it to or from a queue.
void MessageTrail::add_reference(const Json& fields, const Json& item) {
  const std::string op = text(fields, "op");
  const auto pulled = op == "send_back" ? pulled_.find(log_place_of(fields, item)) : pulled_.end();
  const auto story = pulled != pulled_.end() ? pulled->second.story : story_of(item);
  if (!story) {
    return;
  }
  const bool done = went_through(fields, item);
  const auto step = [&](const std::string& words, std::string_view ending) {
    note(*story, fields, fmt::format("{}: {}", words, text(item, "status", result_of(fields))),
         std::string(done ? ending : ""));
  };
  const std::string group = "group " + text(fields, "group");
  if (op == "ack") {
    step("acked by " + group, "consumed and acked");
  } else if (op == "change_invisible") {
    step(fmt::format("hidden by {} for {} ms", group, integer(fields, "invisible_ms")),
         "put off for later, and no ack or next delivery was captured");
  } else if (op == "dead_letter" ||
             (op == "send_back" && is_dead_letter(fields, pulled != pulled_.end() ? pulled->second.attempt : 1))) {
    step("sent to the dead-letter topic by " + group, "in the dead-letter topic");
  } else if (op == "send_back") {
    step("sent back for a retry by " + group, "sent back, and its retry was not captured");
  } else if (op == "end_transaction") {
    step("transaction ended with " + text(fields, "resolution"),
         "its transaction ended with " + text(fields, "resolution"));
  } else if (op == "recall") {
    step("recalled", "it was recalled");
  } else {
    step(op == "check_transaction" ? "the server asked about its transaction" : op, "");
  }
  if (pulled != pulled_.end()) {
    pulled->second.sent_back = done;
  }
}

std::string MessageTrail::tell() const {
  std::string out;
  const auto say = [&](const std::string& line) { out += printable(line) + '\n'; };
  for (const Story& story : stories_) {
    const std::string origin = explain_id(story.id);
    say(fmt::format("message {}{}", story.id, origin.empty() ? "" : " (" + origin + ")"));
    std::map<std::string, std::string> endings;
    for (const auto& [place, step] : story.steps) {
      say(fmt::format("  {} {}", time_of_day(step.time_ms), step.words));
      if (!step.ending.empty()) {
        endings[step.group] = step.ending;
      }
    }
    for (const auto& [group, ending] : endings) {
      if (!group.empty()) {
        say(fmt::format("  In the end, for group {}: {}.", group, ending));
      } else if (endings.size() == 1) {
        say(fmt::format("  In the end: {}, and no delivery was captured.", ending));
      }
    }
  }
  return out;
}

}  // namespace rmqconform::captures
