#pragma once

#include <gmock/gmock.h>

#include <fstream>

#include "harness/process/scratch.hpp"

namespace rmqconform {

// A test with a folder of its own. Paths are relative to it.
class FilesTest : public testing::Test {
 protected:
  using Path = std::filesystem::path;

  Path at(const Path& path) const { return std::filesystem::canonical(scratch_.path()) / path; }

  void put(const Path& path, std::string_view content = "text") const {
    std::filesystem::create_directories(at(path).parent_path());
    std::ofstream(at(path)) << content;
  }

  void put_program(const Path& path, std::string_view script) const {
    put(path, "#!/bin/sh\n" + std::string(script));
    std::filesystem::permissions(at(path), std::filesystem::perms::owner_exec, std::filesystem::perm_options::add);
  }

  std::string get(const Path& path) const {
    std::ifstream file(at(path));
    return {std::istreambuf_iterator<char>(file), {}};
  }

  // Lasts until the end of the test.
  void set_variable(const std::string& name, const std::string& value) {
    const char* old = std::getenv(name.c_str());
    old_variables_.emplace(name, old != nullptr ? std::optional<std::string>(old) : std::nullopt);
    setenv(name.c_str(), value.c_str(), 1);
  }

  void TearDown() override {
    for (const auto& [name, value] : old_variables_) {
      value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
    }
  }

 private:
  ScratchFolder scratch_;
  std::map<std::string, std::optional<std::string>> old_variables_;
};

}  // namespace rmqconform
