#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace rmqconform {

// Something that the user can fix: a bad file, flag or request, or a missing tool. The message says what and where.
class UserError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A bad value in a JSON document. Whoever read the document turns the pointer into a file and a line.
class ValueError : public UserError {
 public:
  ValueError(std::string pointer, const std::string& cause) : UserError(cause), pointer_(std::move(pointer)) {}
  const std::string& pointer() const { return pointer_; }

 private:
  std::string pointer_;
};

// Runs `read` on the part of a document at `pointer`, so that its errors point into the whole.
template <class Read>
decltype(auto) within(const std::string& pointer, Read&& read) {
  try {
    return std::forward<Read>(read)();
  } catch (const ValueError& error) {
    throw ValueError(pointer + error.pointer(), error.what());
  }
}

// Bytes from a peer or a capture that do not follow the protocol.
class DecodeError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace rmqconform
