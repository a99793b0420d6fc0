#pragma once

#include <filesystem>
#include <string>

#include "base/errors.hpp"
#include "base/json.hpp"

namespace rmqconform {

// JSON that a person wrote. Comments, trailing commas and a byte-order mark are allowed; a repeated key is not.
// Every error is a UserError that starts with "name:line:".
class Document {
 public:
  static constexpr size_t usual_max_bytes = size_t{16} << 20U;

  Document(std::string name, std::string source);
  static Document read(const std::filesystem::path& path, size_t max_bytes = usual_max_bytes);

  const std::string& name() const { return name_; }
  const std::string& source() const { return source_; }
  const Json& root() const { return root_; }

  // "name:line" of the value at a JSON pointer. It reads the whole source again, so it is for errors.
  std::string place(const std::string& pointer) const;

  // Calls `read` with the root, and gives any ValueError from it this file's name and line.
  template <class Read>
  auto interpret(Read&& read) const {
    try {
      return std::forward<Read>(read)(root_);
    } catch (const ValueError& error) {
      throw UserError(place(error.pointer()) + ": " + error.what());
    }
  }

 private:
  std::string name_;
  std::string source_;
  Json root_;
};

}  // namespace rmqconform
