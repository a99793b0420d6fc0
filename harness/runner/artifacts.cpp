#include "harness/runner/artifacts.hpp"

#include <map>

#include "base/files.hpp"
#include "base/text.hpp"
#include "captures/writing/writer.hpp"
#include "reports/outputs.hpp"

namespace rmqconform {

void prepare_artifacts(const std::filesystem::path& folder) {
  if (std::error_code error; !std::filesystem::create_directories(folder, error) && error) {
    throw UserError(folder.string() + ": cannot make this folder: " + error.message());
  }
  require_writable(folder / "journal.jsonl");
}

void write_artifacts(const std::filesystem::path& folder, const TrialOutcome& outcome) {
  // The id of a scenario file is its path, which must not lead out of the folder.
  std::filesystem::path own = folder;
  for (const std::string_view part : split(outcome.result.id, '/')) {
    own /= part == ".." ? "up" : part;
  }
  prepare_artifacts(own);

  std::map<int64_t, std::string> lines;
  for (const EventRecord& event : outcome.records.events) {
    lines[event.seq] = compact(event.fields);
  }
  for (const Exchange& exchange : outcome.exchanges) {
    lines[static_cast<int64_t>(exchange.seq)] = compact(describe(exchange, Detail::raw));
  }
  std::string journal;
  for (const auto& line : lines) {
    journal.append(line.second).append("\n");
  }
  // They hold tokens, signatures and message bodies.
  write_output(own / "journal.jsonl", journal, true);
  write_output(own / "client.log", outcome.driver_output, true);
  write_output(own / "traffic.pcap", captures::write_capture(outcome.exchanges), true);
}

}  // namespace rmqconform
