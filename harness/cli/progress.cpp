#include "harness/cli/progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <iostream>
#include <utility>

#include "reports/terminal.hpp"

namespace rmqconform::cli {
namespace {

constexpr std::string_view erase_line = "\r\x1b[K";

bool can_redraw() {
  const char* terminal = std::getenv("TERM");
  return isatty(STDOUT_FILENO) != 0 && std::getenv("CI") == nullptr && terminal != nullptr &&
         std::string_view(terminal) != "dumb";
}

}  // namespace

Progress::Progress(size_t total) : total_(total), is_live_(can_redraw()), colour_(use_colour(STDOUT_FILENO)) {
  print("", 0);
}

Progress::~Progress() {
  std::cout << (is_live_ ? erase_line : "") << std::flush;
}

void Progress::show_status(const std::string& status) {
  constexpr std::chrono::seconds line_interval{30};
  const auto now = std::chrono::steady_clock::now();
  const bool is_line_due = !is_live_ && !status.empty() && now > status_printed_ + line_interval;
  if (std::exchange(status_, status) != status) {
    print(is_line_due ? status + "\n" : "", 0);
    status_printed_ = is_line_due ? now : status_printed_;
  }
}

void Progress::print(std::string_view lines, size_t newly_done) {
  done_ += newly_done;
  std::cout << (is_live_ ? erase_line : "") << lines;
  if (is_live_) {
    std::cout << (total_ > 0 ? fmt::format("{} of {} done", done_, total_) : status_);
  }
  std::cout << std::flush;
}

}  // namespace rmqconform::cli
