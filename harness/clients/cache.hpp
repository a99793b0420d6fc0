#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "harness/process/descriptor.hpp"

namespace rmqconform {

std::filesystem::path cache_folder();
// From RMQCONFORM_CACHE_LIMIT. Throws a UserError if that is no size.
uint64_t cache_limit_bytes();

enum class CacheKind {
  driver,  // A finished driver. It never changes.
  work,    // What one build leaves for the next.
};

// A folder in the cache, with a lock file beside it. The lock file holds the folder's size and description, and its
// time is that of the last use. A lock lasts until the next call or the end of this object.
class CacheEntry {
 public:
  // Throws a UserError if the cache cannot be made.
  CacheEntry(CacheKind kind, const std::string& name);

  const std::filesystem::path& folder() const { return folder_; }

  // The first two wait, and throw Interrupted.
  void lock_for_reading();
  void lock_for_writing();
  bool try_lock_for_writing();
  void unlock() { lock_ = Descriptor(); }

  void mark_used() const;
  // Stores the present size. Needs the lock for writing.
  void record(const std::string& description) const;

 private:
  std::filesystem::path folder_;
  Descriptor lock_;
};

struct CacheItem {
  CacheKind kind;
  std::filesystem::path folder;
  std::string description;
  uint64_t bytes = 0;
  std::filesystem::file_time_type last_use;
};

// Measures each entry. The one that was used longest ago comes first.
std::vector<CacheItem> measure_cache();
uint64_t total_bytes(const std::vector<CacheItem>& items);
// Returns false, and does nothing, if a run is using the item.
bool remove_from_cache(const CacheItem& item);
// If the cache is above its limit, removes the entries that were used longest ago.
void trim_cache();

}  // namespace rmqconform
