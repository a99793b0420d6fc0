#include "harness/checkouts/file_kinds.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "harness/checkouts/manifest_text.hpp"

namespace rmqconform {
namespace {

bool has_any(const std::filesystem::path& folder, std::initializer_list<const char*> names) {
  std::error_code unreadable;
  return std::ranges::any_of(names, [&](const char* name) { return exists(folder / name, unreadable); });
}

}  // namespace

bool is_named(const std::filesystem::path& path, std::initializer_list<std::string_view> globs) {
  const std::string_view name = std::string_view(path.native()).substr(path.native().rfind('/') + 1);
  return std::ranges::any_of(globs, [&](std::string_view glob) { return glob_matches(glob, name); });
}

bool is_derived_folder(const std::filesystem::path& folder) {
  return is_named(folder, {".git", "node_modules", "__pycache__"}) || has_any(folder, {"pyvenv.cfg", "CACHEDIR.TAG"}) ||
         (is_named(folder, {"target"}) && has_any(folder.parent_path(), {"pom.xml", "Cargo.toml"}));
}

bool is_temporary(const std::filesystem::path& path) {
  return is_named(
      path, {".git*", ".idea", ".vscode", ".DS_Store", "._*", ".#*", "#*#", "*~", ".*.sw?", "*.tmp", "*.bak", "*.orig",
             "*.rej", "*.pyc", "*.log", "nohup.out", "*.pcap", "*.pcapng", "journal.jsonl"});
}

bool is_rmqconform_file(std::string_view content) {
  constexpr size_t head_bytes = 2000;
  const std::string_view head = content.substr(0, head_bytes);
  if (head.starts_with("Building the driver for ") || head.starts_with("Judging ")) {
    return true;
  }
  if (head.starts_with('<') || head.starts_with("## ")) {
    return contains(head, "<testsuites name=\"rmqconform") || contains(head, "RocketMQ conformance");
  }
  const Json json = parse_manifest_json(content);
  return (has(json, "schema") && (has(json, "verdict") || has(json, "failures") || has(json, "findings"))) ||
         (has(json, "steps") && (has(json, "checks") || has(json, "title")));
}

}  // namespace rmqconform
