#include "base/counted.hpp"
#include "captures/summary/summary.hpp"
#include "reports/html_page.hpp"

namespace rmqconform {

EmbeddedFiles embedded_summary_page();

std::string captures::summary_page(Json summary, JsonObject charts) {
  std::string title = counted(items(summary, "findings").size(), "finding") + " in a capture";
  std::string plain_text = summary_text(summary, true);
  summary.as_object()["charts"] = std::move(charts);
  return html_page({std::move(title), embedded_summary_page(), std::move(summary), std::move(plain_text)});
}

}  // namespace rmqconform
