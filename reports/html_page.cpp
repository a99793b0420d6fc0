#include "reports/html_page.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>

#include "base/digest.hpp"
#include "base/text.hpp"
#include "reports/summary.hpp"
#include "reports/terminal.hpp"

namespace rmqconform {

EmbeddedFiles embedded_page_frame();

namespace {

constexpr size_t longest_page_text = 100'000;

std::string page_source(EmbeddedFiles own, std::string_view extension) {
  std::string source;
  for (const EmbeddedFiles files : {embedded_page_frame(), own}) {
    for (const EmbeddedFile& file : files) {
      if (file.path.ends_with(extension)) {
        source += file.content;
      }
    }
  }
  // A browser drops the CRs of a Windows checkout before it compares the content with its hash.
  std::erase(source, '\r');
  return source;
}

std::string html_text(std::string source) {
  boost::replace_all(source, "&", "&amp;");
  boost::replace_all(source, "<", "&lt;");
  return source;
}

void make_printable(Json& value) {
  if (value.is_string()) {
    value = printable(boost::replace_all_copy(clipped(as_text(value), longest_page_text), "\r\n", "\n"), "\n\t");
  } else if (auto* array = value.if_array()) {
    for (Json& item : *array) {
      make_printable(item);
    }
  } else if (auto* object = value.if_object()) {
    for (auto& item : *object) {
      make_printable(item.value());
    }
  }
}

}  // namespace

std::string html_page(PageContent content) {
  const std::string style = page_source(content.files, ".css");
  const std::string script = page_source(content.files, ".js");
  make_printable(content.data);
  // No "<" means no way to end the element that holds the data.
  const std::string data = boost::replace_all_copy(compact(content.data), "<", "\\u003c");
  return fmt::format(fmt::runtime(page_source({}, ".html")), fmt::arg("title", html_text(one_line(content.title))),
                     fmt::arg("style", style), fmt::arg("style_hash", to_base64(sha256(style))),
                     fmt::arg("script", script), fmt::arg("script_hash", to_base64(sha256(script))),
                     fmt::arg("data", data), fmt::arg("plain", html_text(printable(content.plain_text, "\n\t"))));
}

}  // namespace rmqconform
