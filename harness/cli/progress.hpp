#pragma once

#include <string>
#include <string_view>

namespace rmqconform::cli {

// Prints results as they come. On a terminal, a line below them counts what is done.
class Progress {
 public:
  explicit Progress(size_t total);
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  bool colour() const { return colour_; }
  bool is_live() const { return is_live_; }
  void add_work(size_t more) { total_ += more; }
  // `lines` must be printable already.
  void print(std::string_view lines, size_t newly_done = 1);

 private:
  size_t total_;
  size_t done_ = 0;
  bool is_live_;
  bool colour_;
};

}  // namespace rmqconform::cli
