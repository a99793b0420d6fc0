// A driver's bytes, in pieces whose size the first one gives, read as DriverProcess reads them.
#include "base/errors.hpp"
#include "base/fuzzing.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "harness/clients/driver_lines.hpp"
#include "harness/clients/line_link.hpp"

namespace rmqconform {
namespace {

void read_line(const std::string& line) {
  insist(is_utf8(printable(line)), "a line can be shown");
  Json value;
  try {
    value = parse_json(valid_utf8(line));
    read_call_answer(value);
    if (has(value, "callback")) {
      read_callback(value);
    }
  } catch (const DecodeError&) {
    return;
  }
  from_base64(text(value, "body_base64"));
  integer(value, "id");
  const std::string written = compact(value);
  insist(written.find('\n') == std::string::npos, "a value is written as one line");
  insist(compact(parse_json(pretty(value))) == compact(parse_json(written)), "both forms of a value read alike");
}

}  // namespace

void fuzz(std::string_view input) {
  const size_t piece_bytes = input.empty() ? 1 : 1 + static_cast<uint8_t>(input[0]) % 32;
  std::string_view unread = input;
  LineBuffer buffer;
  for (size_t start = 0; start < input.size(); start += piece_bytes) {
    buffer.add(input.substr(start, piece_bytes));
    while (const auto line = buffer.next()) {
      insist(*line == take_part(unread, '\n'), "lines come out as they went in");
      read_line(*line);
    }
  }
  insist(unread.find('\n') == std::string_view::npos, "every whole line comes out");
}

}  // namespace rmqconform
