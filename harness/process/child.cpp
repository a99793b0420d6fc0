#include "harness/process/child.hpp"

#include <fcntl.h>
#include <sys/wait.h>

#include <array>
#include <cstdlib>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "harness/process/guardian.hpp"
#include "harness/process/interrupt.hpp"

namespace rmqconform {
namespace {

constexpr size_t kept_output_bytes = size_t{1} << 20U;

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) {
      throw std::system_error(errno, std::generic_category(), "cannot make a pipe");
    }
    read_end = Descriptor(ends[0]);
    write_end = Descriptor(ends[1]);
  }

  Descriptor read_end;
  Descriptor write_end;
};

std::vector<std::string> environment_for(const Launch& launch) {
  std::vector<std::string> variables;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const std::string entry = *variable;
    if (!launch.environment.contains(entry.substr(0, entry.find('=')))) {
      variables.push_back(entry);
    }
  }
  for (const auto& [name, value] : launch.environment) {
    if (value) {
      variables.push_back(name + "=" + *value);
    }
  }
  return variables;
}

}  // namespace

std::optional<std::filesystem::path> find_program(const std::string& name) {
  const char* folders = name.find('/') != std::string::npos ? "." : std::getenv("PATH");
  for (const std::string_view folder : split(folders != nullptr ? folders : "/usr/bin:/bin", ':')) {
    std::error_code ignored;
    auto path = std::filesystem::absolute(std::filesystem::path(folder) / name, ignored);
    if (std::filesystem::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0) {
      return path;
    }
  }
  return std::nullopt;
}

Child::Child(const Launch& launch) {
  const auto program = find_program(launch.command.at(0));
  if (!program) {
    throw UserError(launch.command[0] + ": no such program, or it is not executable");
  }
  Pipe output;
  Pipe lifeline;
  guardian_ = start_guarded({.path = *program,
                             .arguments = launch.command,
                             .environment = environment_for(launch),
                             .folder = launch.folder,
                             .output = launch.shares_terminal ? -1 : output.write_end.get(),
                             .lifeline = lifeline.read_end.get()});
  lifeline_ = std::move(lifeline.write_end);
  collector_ = std::thread([this, from = std::move(output.read_end)] { collect(from); });
}

Child::~Child() {
  kill();
  collector_.join();
}

void Child::collect(const Descriptor& output) {
  std::array<char, 65536> buffer{};
  for (ssize_t size = 0; (size = TEMP_FAILURE_RETRY(read(output.get(), buffer.data(), buffer.size()))) > 0;) {
    const std::lock_guard lock(mutex_);
    output_.append(buffer.data(), static_cast<size_t>(size));
    if (output_.size() > 2 * kept_output_bytes) {
      output_.erase(0, output_.size() - kept_output_bytes);
    }
  }
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(guardian_, &status, 0));
  const std::lock_guard lock(mutex_);
  status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  ended_.notify_all();
}

std::optional<int> Child::wait_for(std::chrono::milliseconds limit) {
  std::unique_lock lock(mutex_);
  ended_.wait_for(lock, limit, [&] { return status_.has_value(); });
  return status_;
}

int Child::wait() {
  while (!interrupted()) {
    if (const auto status = wait_for(interrupt_poll)) {
      return *status;
    }
  }
  throw Interrupted();
}

void Child::kill() {
  const std::lock_guard lock(mutex_);
  lifeline_ = Descriptor();
}

std::string Child::output(size_t bytes) const {
  const std::lock_guard lock(mutex_);
  return output_.substr(output_.size() - std::min(bytes, output_.size()));
}

}  // namespace rmqconform
