#pragma once

#include <string>

#include "base/embedded.hpp"
#include "base/json.hpp"

namespace rmqconform {

// The text in it may be raw.
struct PageContent {
  std::string title;
  EmbeddedFiles files;     // The page's own .css and .js. They follow base.css and dom.js from reports/page.
  Json data;               // For the script, in the element with the id "report".
  std::string plain_text;  // For viewers that run no script, in the element with the id "page".
};

// One page that needs no other file and may make no request.
std::string html_page(PageContent content);

}  // namespace rmqconform
