#pragma once

#include "fakes/journal/pattern.hpp"
#include "rmqconform/fakes.hpp"

// Between the public types and our own.
namespace rmqconform {

struct Call::Record {
  Json fields;
};

inline const Json& fields_of(const Call& call) {
  return call.record().fields;
}

// Calls `use` with the value. A ValueError from it becomes "NAME:LINE: cause" or "NAME at /POINTER: cause".
void interpret(const JsonInput& input, const std::string& name, const std::function<void(const Json&)>& use);

Pattern pattern_from(const JsonInput& input);

}  // namespace rmqconform
