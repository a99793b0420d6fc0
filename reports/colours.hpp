#pragma once

#include <array>
#include <string>
#include <string_view>

#include "reports/report.hpp"

namespace rmqconform {

// The terminal's Select Graphic Rendition codes.
namespace sgr {
constexpr std::string_view bold = "1";
constexpr std::string_view dim = "2";
constexpr std::string_view red = "1;31";
constexpr std::string_view green = "32";
constexpr std::string_view yellow = "33";
constexpr std::string_view magenta = "1;35";
constexpr std::string_view cyan = "36";
}  // namespace sgr

struct Painter {
  bool colour;

  std::string operator()(std::string_view style, std::string_view words) const {
    return colour ? "\x1b[" + std::string(style) + "m" + std::string(words) + "\x1b[0m" : std::string(words);
  }

  std::string operator()(Verdict verdict, std::string_view words) const {
    constexpr std::array styles = {sgr::green, sgr::red, sgr::yellow, sgr::dim, sgr::cyan, sgr::magenta};
    return (*this)(styles.at(static_cast<size_t>(verdict)), words);
  }

  std::string tag(Verdict verdict) const {
    constexpr std::array tags = {"PASS ", "FAIL ", "WARN ", "SKIP ", "KNOWN", "ERROR"};
    return (*this)(verdict, tags.at(static_cast<size_t>(verdict)));
  }
};

}  // namespace rmqconform
