#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <boost/json/monotonic_resource.hpp>
#include <cstdio>
#include <iostream>
#include <map>
#include <set>
#include <system_error>

#include "base/counted.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"
#include "captures/analysis/transcript.hpp"
#include "captures/decoding/background_sink.hpp"
#include "fakes/account/message_body.hpp"
#include "fakes/account/message_history.hpp"
#include "fakes/journal/fields.hpp"
#include "harness/cli/capture.hpp"
#include "harness/cli/commands.hpp"

namespace rmqconform::cli {
namespace {

struct DecodeOptions {
  CaptureInput input;
  ExchangeFilter filter;
  std::string message;
  bool json = false;
  bool raw = false;
};

// The reader closed the pipe, as `head` does.
struct OutputClosed : std::exception {};

void require_written(bool written) {
  if (!written && errno == EPIPE) {
    throw OutputClosed();
  }
  if (!written) {
    throw UserError("cannot write to standard output: " + std::generic_category().message(errno));
  }
}

void print_decoded(std::string_view text) {
  require_written(std::fwrite(text.data(), 1, text.size(), stdout) == text.size());
}

void print_line(std::string_view line) {
  print_decoded(printable(line) + '\n');
}

// Each line of the body is indented, so that none can be mistaken for our own output.
void print_body(const std::string& body) {
  if (!is_utf8(body)) {
    print_line(fmt::format("  Body, {} that are not text, in base64:", counted(body.size(), "byte")));
    return print_line("    " + to_base64(body));
  }
  print_line(fmt::format("  Body, {}:", counted(body.size(), "byte")));
  for (std::string_view rest = body; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    print_decoded("    " + printable(line, "\t") + '\n');
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
  }
}

void print_fates(const std::vector<account::Fate>& fates) {
  for (const account::Fate& fate : fates) {
    if (!fate.group.empty()) {
      print_line(fmt::format("  In the end, for group {}: {}.", fate.group, fate.text));
    } else if (fate.state != "stored") {
      print_line(fmt::format("  In the end: {}.", fate.text));
    } else if (fates.size() == 1) {
      print_line("  In the end: it was stored, and no delivery was captured.");
    }
  }
}

// What --message prints.
class MessageFollower {
 public:
  explicit MessageFollower(const std::string& wanted) : history_(wanted, {.whole = false}) {}

  // Says whether the exchange is about a followed message, and then gives that message its whole body in `fields`.
  // A step that is not `shown` still counts towards the message's end.
  bool add(const Exchange& exchange, Json& fields, bool shown) {
    if (!history_.add(fields)) {
      return false;
    }
    if (!shown) {
      hidden_.insert(exchange.seq);
    }
    const account::MessageBodies bodies(exchange);
    for (const auto& [history, index] : history_.carried()) {
      if (auto body = bodies.at(index)) {
        account::put_whole_body(fields.at("messages").at(index).as_object(), *body);
        if (kept_bytes_ < most_kept_bytes && !bodies_.contains(history)) {
          kept_bytes_ += body->size();
          bodies_.emplace(history, std::move(*body));
        }
      }
    }
    return true;
  }

  // Returns how many messages it followed.
  size_t finish(bool has_gaps, bool tell) {
    if (has_gaps) {
      history_.note_gaps();
    }
    const std::vector<account::History> histories = history_.histories();
    for (size_t index = 0; tell && index < histories.size(); ++index) {
      const std::string& id = histories[index].message_id;
      const std::string origin = captures::explain_id(id);
      print_line(fmt::format("message {}{}", id, origin.empty() ? "" : " (" + origin + ")"));
      for (const account::Step& step : histories[index].steps) {
        if (!hidden_.contains(step.seq)) {
          print_line(fmt::format("  {} {}", captures::time_of_day(step.time_ms), step.text));
        }
      }
      print_fates(histories[index].fates);
      if (bodies_.contains(index)) {
        print_body(bodies_.at(index));
      } else if (kept_bytes_ >= most_kept_bytes) {
        print_line("  To see its body, give its id to --message.");
      }
    }
    if (history_.left_some_out()) {
      std::cerr << "only the first " << histories.size() << " messages with this key are shown\n";
    }
    return histories.size();
  }

 private:
  static constexpr size_t most_kept_bytes = size_t{32} << 20U;

  account::MessageHistory history_;
  std::map<size_t, std::string> bodies_;
  size_t kept_bytes_ = 0;
  std::set<uint64_t> hidden_;
};

int decode_capture(const DecodeOptions& options) {
  const Pattern pattern = options.filter.pattern();
  const bool json = options.json || options.raw;
  const bool following = !options.message.empty();
  const Detail detail = options.raw || pattern.needs_raw()      ? Detail::raw
                        : json || following || !pattern.empty() ? Detail::fields
                                                                : Detail::outline;
  MessageFollower follower(options.message);
  uint64_t chosen = 0;
  const auto text_of = [&](const Exchange& exchange) {
    thread_local std::vector<unsigned char> scratch(size_t{64} << 10U);
    boost::json::monotonic_resource memory(scratch.data(), scratch.size());
    Json fields = describe(exchange, detail, &memory);
    const bool matches = pattern.matches(fields);
    const bool is_shown = (!following || (follower.add(exchange, fields, matches) && json)) && matches;
    return !is_shown ? "" : json ? compact(fields) + '\n' : captures::transcribe(fields);
  };
  captures::BackgroundSink printer([&](const Exchange& exchange) { print_decoded(text_of(exchange)); });
  const auto summary = captures::read_capture(options.input.files, options.input.options, [&](Exchange exchange) {
    ++chosen;
    // The follower must see the exchanges in order.
    if (following || !printer.is_behind()) {
      printer.add(std::move(exchange));
      return;
    }
    std::string text = text_of(exchange);
    const size_t bytes = text.size() + exchange.request.size() + sizeof exchange;
    printer.post([text = std::move(text)] { print_decoded(text); }, bytes);
  });
  printer.finish();
  const size_t followed = follower.finish(summary.has_gaps(), !json);
  require_written(std::fflush(stdout) == 0);
  finish_reading(options.input, summary, chosen);
  if (following && followed == 0) {
    std::cerr << "no message has the id or key \"" << printable(options.message) << "\"\n";
    return 1;
  }
  return 0;
}

}  // namespace

void add_capture_decode(CLI::App& capture) {
  const auto options = std::make_shared<DecodeOptions>();
  CLI::App& decode = *capture.add_subcommand("decode", "Print the RocketMQ conversation in a capture");
  decode.footer(
      "Examples:\n"
      "  rmqconform capture decode incident.pcap\n"
      "  rmqconform capture decode incident.pcap --json");
  add_capture_input(decode, options->input);
  add_exchange_filter(decode, options->filter);
  decode.add_option("--message", options->message, "Show where the message with this id or key went, and its body");
  decode.add_flag("--json", options->json, "Print one exchange a line, as JSON");
  decode.add_flag("--raw", options->raw, "Print JSON that also has each protocol's own fields, signatures included");
  on_run(decode, [options] {
    try {
      return decode_capture(*options);
    } catch (const OutputClosed&) {
      return 0;
    }
  });
}

}  // namespace rmqconform::cli
