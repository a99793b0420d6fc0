#include <CLI/CLI.hpp>
#include <boost/json/monotonic_resource.hpp>
#include <cstdio>
#include <iostream>
#include <system_error>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "captures/analysis/message_trail.hpp"
#include "captures/analysis/transcript.hpp"
#include "captures/decoding/background_sink.hpp"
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

// The output's reader has had enough, as `head` does.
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

int decode_capture(const DecodeOptions& options) {
  const Pattern pattern = options.filter.pattern();
  const Detail detail = options.raw || pattern.needs_raw() ? Detail::raw : Detail::fields;
  const bool json = options.json || options.raw;
  const bool following = !options.message.empty();
  captures::MessageTrail trail(options.message);
  uint64_t chosen = 0;
  std::vector<unsigned char> scratch(size_t{64} << 10U);
  captures::BackgroundSink printer([&](const Exchange& exchange) {
    ++chosen;
    boost::json::monotonic_resource memory(scratch.data(), scratch.size());
    const Json fields = describe(exchange, detail, &memory);
    if (pattern.matches(fields) && (!following || (trail.add(fields) && json))) {
      print_decoded(json ? compact(fields) + '\n' : captures::transcribe(fields));
    }
  });
  const auto summary = captures::read_capture(options.input.files, options.input.options,
                                              [&](Exchange exchange) { printer.add(std::move(exchange)); });
  printer.finish();
  print_decoded(json ? "" : trail.tell());
  require_written(std::fflush(stdout) == 0);
  finish_reading(options.input, summary, chosen);
  if (following && trail.empty()) {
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
  decode.add_option("--message", options->message, "Tell where the message with this id or key went");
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
