#include "benchmarks/measure.hpp"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <ctime>
#include <stdexcept>

#include "base/files.hpp"
#include "base/text.hpp"

namespace rmqconform::bench {

double now_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

double seconds_for(const std::function<void()>& work) {
  const double began = now_seconds();
  work();
  return now_seconds() - began;
}

double cpu_seconds(const Processes& processes) {
  double total = 0;
  for (const pid_t process : processes) {
    clockid_t clock = 0;
    timespec used{};
    require(clock_getcpuclockid(process, &clock) == 0 && clock_gettime(clock, &used) == 0, "the server to be running");
    total += static_cast<double>(used.tv_sec) + static_cast<double>(used.tv_nsec) / 1e9;
  }
  return total;
}

double memory_megabytes(const Processes& processes, std::string_view field) {
  double kibibytes = 0;
  for (const pid_t process : processes) {
    const std::string status = read_file(fmt::format("/proc/{}/status", process), size_t{1} << 20U);
    kibibytes += std::stod(status.substr(status.find(':', status.find(field)) + 1));
  }
  return kibibytes * 1024 / 1e6;
}

void touch_free_memory() {
  constexpr size_t bytes = size_t{768} << 20U;
  void* block = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  require(block != MAP_FAILED, "768 MiB of free memory");
  munmap(block, bytes);
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values.at(values.size() / 2);
}

void Meter::add(const std::function<size_t()>& work) {
  const double cpu_before = cpu_seconds(server_);
  seconds_ += seconds_for([&] { accepted_ += work(); });
  cpu_seconds_ += cpu_seconds(server_) - cpu_before;
}

double Meter::accepted() const {
  require(accepted_ > 0, "the server to accept a request");
  return static_cast<double>(accepted_);
}

std::string figure(double value, std::string_view unit) {
  const double rounded = std::stod(fmt::format("{:.3g}", value));
  const int decimals = rounded > 0 ? std::clamp(2 - static_cast<int>(std::floor(std::log10(rounded))), 0, 3) : 0;
  std::string digits = fmt::format("{:.{}f}", rounded, decimals);
  for (size_t end = std::min(digits.find('.'), digits.size()); end > 3; end -= 3) {
    digits.insert(end - 3, ",");
  }
  return unit.empty() ? digits : fmt::format("{} {}", digits, unit);
}

void print_header(const std::vector<std::string>& cells) {
  fmt::print("\n");
  print_row(cells);
  print_row(std::vector<std::string>(cells.size(), "---"));
}

void print_row(const std::vector<std::string>& cells) {
  fmt::print("| {} |\n", join(cells, " | "));
  std::fflush(stdout);
}

void require(bool holds, const std::string& what) {
  if (!holds) {
    throw std::runtime_error("expected " + what);
  }
}

}  // namespace rmqconform::bench
