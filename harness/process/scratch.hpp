#pragma once

#include <filesystem>

namespace rmqconform {

// A private temporary folder, removed with all that it holds.
class ScratchFolder {
 public:
  ScratchFolder();
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

// Like remove_all, but also through read-only folders, such as Go leaves. Never throws.
void remove_tree(const std::filesystem::path& path);

}  // namespace rmqconform
