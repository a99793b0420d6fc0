#include "harness/clients/cache.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <fstream>
#include <numeric>
#include <thread>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "harness/clients/tools.hpp"
#include "harness/process/interrupt.hpp"
#include "harness/process/scratch.hpp"

namespace rmqconform {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view default_limit = "4G";

fs::path folder_of(CacheKind kind) {
  return cache_folder() / (kind == CacheKind::driver ? "drivers" : "work");
}

fs::path lock_file_of(const fs::path& folder) {
  return folder.string() + ".lock";
}

// Empty if another holds the lock.
Descriptor try_lock(const fs::path& folder, int operation) {
  const fs::path path = lock_file_of(folder);
  Descriptor lock(open(path.c_str(), O_CREAT | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR));
  const bool is_held = lock && flock(lock.get(), operation | LOCK_NB) == 0;
  if (!is_held && errno != EWOULDBLOCK) {
    throw UserError(fmt::format("cannot lock {}: {}; set RMQCONFORM_CACHE to another folder", path.string(),
                                std::generic_category().message(errno)));
  }
  // The entry may have been removed since we opened its file.
  struct stat status{};
  return is_held && fstat(lock.get(), &status) == 0 && status.st_nlink > 0 ? std::move(lock) : Descriptor();
}

Descriptor wait_for_lock(const fs::path& folder, int operation) {
  while (!interrupted()) {
    if (Descriptor lock = try_lock(folder, operation)) {
      return lock;
    }
    std::this_thread::sleep_for(interrupt_poll);
  }
  throw Interrupted();
}

// Entries share files through hard links. Each link counts for its share, so that the sizes add up to the disk's.
uint64_t bytes_in(const fs::path& folder) {
  constexpr uint64_t block_bytes = 512;
  uint64_t bytes = 0;
  std::error_code ignored;
  for (fs::recursive_directory_iterator entry(folder, ignored); entry != fs::end(entry); entry.increment(ignored)) {
    if (struct stat status{}; lstat(entry->path().c_str(), &status) == 0) {
      bytes += static_cast<uint64_t>(status.st_blocks) * block_bytes /
               (S_ISDIR(status.st_mode) ? 1 : std::max<uint64_t>(status.st_nlink, 1));
    }
  }
  return bytes;
}

// In place, because a new file would be another lock.
void write_record(const fs::path& folder, uint64_t bytes, const std::string& description) {
  std::ofstream(lock_file_of(folder)) << bytes << ' ' << description;
}

// With the sizes that their builds recorded.
std::vector<CacheItem> recorded_items() {
  std::vector<CacheItem> items;
  for (const CacheKind kind : {CacheKind::driver, CacheKind::work}) {
    std::error_code absent;
    for (const fs::path& path : fs::directory_iterator(folder_of(kind), absent)) {
      if (path.extension() == ".lock") {
        CacheItem item{.kind = kind, .folder = fs::path(path).replace_extension()};
        item.last_use = fs::last_write_time(path, absent);
        std::ifstream record(path);
        std::getline(record >> item.bytes >> std::ws, item.description);
        items.push_back(item);
      }
    }
  }
  std::ranges::sort(items, {}, &CacheItem::last_use);
  return items;
}

}  // namespace

fs::path cache_folder() {
  if (const std::string own = environment_variable("RMQCONFORM_CACHE"); !own.empty()) {
    return fs::absolute(own);
  }
  const fs::path shared = environment_variable("XDG_CACHE_HOME");
  const fs::path home = environment_variable("HOME");
  if (!shared.is_absolute() && home.empty()) {
    throw UserError("there is no folder for built drivers; set HOME, XDG_CACHE_HOME or RMQCONFORM_CACHE");
  }
  return (shared.is_absolute() ? shared : fs::absolute(home) / ".cache") / "rmqconform";
}

uint64_t cache_limit_bytes() {
  constexpr double most_bytes = 1e18;
  const std::string given = environment_variable("RMQCONFORM_CACHE_LIMIT");
  const std::string size = upper(given.empty() ? default_limit : given);
  char* unit = nullptr;
  double bytes = std::strtod(size.c_str(), &unit);
  for (const std::string prefix : {"K", "M", "G", "T"}) {
    bytes *= 1024;
    const std::string_view rest = unit + (*unit == ' ' ? 1 : 0);
    if (unit != size.c_str() && bytes >= 0 && (rest == prefix || rest == prefix + "B" || rest == prefix + "IB")) {
      return static_cast<uint64_t>(std::min(bytes, most_bytes));
    }
  }
  throw UserError(fmt::format(R"(RMQCONFORM_CACHE_LIMIT is "{}"; write a size such as 500M or 10G)", given));
}

CacheEntry::CacheEntry(CacheKind kind, const std::string& name) {
  const fs::path parent = folder_of(kind);
  if (std::error_code error; !fs::create_directories(parent, error) && error) {
    throw UserError(fmt::format("cannot make the cache {}: {}; set RMQCONFORM_CACHE to another folder", parent.string(),
                                error.message()));
  }
  // If the cache is inside a checkout, these hide it from git, from backups and from our own list of sources.
  if (!fs::exists(parent / "CACHEDIR.TAG")) {
    write_file(parent / ".gitignore", "*\n");
    write_file(parent / "CACHEDIR.TAG", "Signature: 8a477f597d28d172789f06886806bc55\n");
  }
  folder_ = fs::canonical(parent) / name;
}

void CacheEntry::lock_for_reading() {
  unlock();
  lock_ = wait_for_lock(folder_, LOCK_SH);
}

void CacheEntry::lock_for_writing() {
  unlock();
  lock_ = wait_for_lock(folder_, LOCK_EX);
}

bool CacheEntry::try_lock_for_writing() {
  unlock();
  lock_ = try_lock(folder_, LOCK_EX);
  return static_cast<bool>(lock_);
}

void CacheEntry::mark_used() const {
  std::error_code absent;
  fs::last_write_time(lock_file_of(folder_), fs::file_time_type::clock::now(), absent);
}

void CacheEntry::record(const std::string& description) const {
  write_record(folder_, bytes_in(folder_), printable(description));
}

std::vector<CacheItem> measure_cache() {
  std::vector<CacheItem> items = recorded_items();
  for (CacheItem& item : items) {
    const uint64_t recorded = std::exchange(item.bytes, bytes_in(item.folder));
    if (std::error_code gone; item.bytes != recorded) {
      write_record(item.folder, item.bytes, item.description);
      fs::last_write_time(lock_file_of(item.folder), item.last_use, gone);
    }
  }
  return items;
}

uint64_t total_bytes(const std::vector<CacheItem>& items) {
  return std::transform_reduce(items.begin(), items.end(), uint64_t{0}, std::plus(),
                               [](const CacheItem& item) { return item.bytes; });
}

bool remove_from_cache(const CacheItem& item) {
  const Descriptor lock = try_lock(item.folder, LOCK_EX);
  if (!lock) {
    return false;
  }
  // Out of the way first, so that a removal that is cut short leaves nothing that looks finished.
  const fs::path removed = item.folder.string() + ".removed";
  std::error_code ignored;
  remove_tree(removed);
  fs::rename(item.folder, removed, ignored);
  remove_tree(removed);
  fs::remove(lock_file_of(item.folder), ignored);
  return true;
}

void trim_cache() {
  const uint64_t limit = cache_limit_bytes();
  // Measuring is slow, so we do it only when the records call for it, and then make room for many builds.
  if (total_bytes(recorded_items()) <= limit) {
    return;
  }
  // A removal frees less than the item's share if other items hold the same files, so we measure again.
  for (bool has_removed = true; has_removed;) {
    const std::vector<CacheItem> items = measure_cache();
    uint64_t total = total_bytes(items);
    const uint64_t goal = total > limit ? limit / 4 * 3 : limit;
    has_removed = false;
    for (const CacheItem& item : items) {
      if (total > goal && remove_from_cache(item)) {
        total -= item.bytes;
        has_removed = true;
      }
    }
  }
}

}  // namespace rmqconform
