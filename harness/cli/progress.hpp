#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace rmqconform::cli {

// Prints results as they come. On a terminal, a line below them counts what is done.
class Progress {
 public:
  // With no total, the line shows what show_status() was given.
  explicit Progress(size_t total = 0);
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  bool colour() const { return colour_; }
  bool is_live() const { return is_live_; }
  void add_work(size_t more) { total_ += more; }
  // Without a terminal, it prints a status as a line of its own every 30 s.
  void show_status(const std::string& status);
  // `lines` must be printable already.
  void print(std::string_view lines, size_t newly_done = 1);

 private:
  size_t total_;
  size_t done_ = 0;
  std::string status_;
  std::chrono::steady_clock::time_point status_printed_ = std::chrono::steady_clock::now();
  bool is_live_;
  bool colour_;
};

}  // namespace rmqconform::cli
