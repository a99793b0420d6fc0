#include "base/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdio>
#include <memory>
#include <system_error>

#include "base/errors.hpp"

namespace rmqconform {
namespace {

namespace fs = std::filesystem;

struct CloseFile {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

[[noreturn]] void fail_on(const fs::path& path, std::string_view action, int error = errno) {
  throw UserError(fmt::format("{}: cannot {}: {}", path.string(), action, std::generic_category().message(error)));
}

bool is_stream(const fs::path& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored) || path == "/dev/stdout" || path == "/dev/stderr";
}

// Beside the file that a link points to, so that the rename keeps the link and stays on one file system.
std::pair<fs::path, fs::path> target_and_draft(const fs::path& path) {
  static std::atomic<unsigned> drafts;
  std::error_code error;
  const fs::path target = fs::weakly_canonical(fs::absolute(path, error), error);
  if (std::error_code absent; error || fs::is_directory(target, absent)) {
    fail_on(path, "write", error ? error.value() : EISDIR);
  }
  return {target, target.parent_path() / fmt::format(".rmqconform-{}-{}.tmp", getpid(), drafts++)};
}

bool write_all(std::FILE* file, std::string_view content) {
  return file != nullptr && std::fwrite(content.data(), 1, content.size(), file) == content.size() &&
         std::fflush(file) == 0;
}

}  // namespace

std::string read_file(const fs::path& path, size_t max_bytes) {
  const File file(std::fopen(path.c_str(), "rbe"));
  if (!file) {
    fail_on(path, "read");
  }
  std::string content;
  std::array<char, 65536> buffer{};
  while (const size_t size = std::fread(buffer.data(), 1, buffer.size(), file.get())) {
    content.append(buffer.data(), size);
    if (content.size() > max_bytes) {
      throw UserError(fmt::format("{}: larger than the limit of {} MiB", path.string(), max_bytes >> 20U));
    }
  }
  if (std::ferror(file.get()) != 0) {
    fail_on(path, "read");
  }
  return content;
}

void write_file(const fs::path& path, std::string_view content) {
  if (is_stream(path)) {
    // Standard output may be a socket, which cannot be opened by name.
    if (const File file(path == "/dev/stdout" ? fdopen(dup(STDOUT_FILENO), "w") : std::fopen(path.c_str(), "abe"));
        !write_all(file.get(), content)) {
      fail_on(path, "write");
    }
    return;
  }
  const auto [target, draft] = target_and_draft(path);
  const File file(std::fopen(draft.c_str(), "wbxe"));
  if (struct stat old{}; file && stat(target.c_str(), &old) == 0) {
    fchmod(fileno(file.get()), old.st_mode);
  }
  if (!write_all(file.get(), content) || fsync(fileno(file.get())) != 0 ||
      std::rename(draft.c_str(), target.c_str()) != 0) {
    const int error = errno;
    unlink(draft.c_str());
    fail_on(path, "write", error);
  }
}

void require_writable(const fs::path& path) {
  if (is_stream(path)) {
    return;
  }
  const fs::path draft = target_and_draft(path).second;
  if (const File file(std::fopen(draft.c_str(), "wbxe")); !file) {
    fail_on(path, "write");
  }
  unlink(draft.c_str());
}

}  // namespace rmqconform
