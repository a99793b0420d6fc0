#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace rmqconform::bench {

using Processes = std::vector<pid_t>;

double now_seconds();
double seconds_for(const std::function<void()>& work);
// User and system time of all threads.
double cpu_seconds(const Processes& processes);
// `field` is a line of /proc/PID/status, such as "VmRSS".
double memory_megabytes(const Processes& processes, std::string_view field = "VmRSS");
// A virtual machine may hand its free memory back to the host. The first use of such a page costs eight times as much,
// and whichever server runs first gets the other pages. This gives every measurement the same kind.
void touch_free_memory();

double median(std::vector<double> values);

// Adds up what some work costs the server that does it.
class Meter {
 public:
  explicit Meter(Processes server) : server_(std::move(server)) {}

  // `work` returns how many of its requests were accepted.
  void add(const std::function<size_t()>& work);
  double seconds() const { return seconds_; }
  double per_second() const { return accepted() / seconds_; }
  double cpu_microseconds_each() const { return cpu_seconds_ * 1e6 / accepted(); }

 private:
  double accepted() const;

  Processes server_;
  double seconds_ = 0;
  double cpu_seconds_ = 0;
  size_t accepted_ = 0;
};

// Three significant digits, and commas between thousands.
std::string figure(double value, std::string_view unit = {});
// Of a Markdown table.
void print_header(const std::vector<std::string>& cells);
void print_row(const std::vector<std::string>& cells);

// A benchmark that did not do its work must not give a figure.
void require(bool holds, const std::string& what);

}  // namespace rmqconform::bench
