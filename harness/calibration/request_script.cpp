#include "harness/calibration/request_script.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <chrono>

#include "base/document.hpp"
#include "base/text.hpp"

namespace rmqconform::calibration {
namespace {

// Two long paths have short names.
std::string full_path(std::string_view path) {
  if (path == "handle") {
    return "replies/1/message/system_properties/receipt_handle";
  }
  constexpr std::string_view system = "system/";
  return path.starts_with(system) ? "request/messages/0/system_properties/" + std::string(path.substr(system.size()))
                                  : std::string(path);
}

// Null removes what is there.
void put_at(Json& root, std::string_view path, const Json& value) {
  const std::string_view key = path.substr(0, path.find('/'));
  if (!root.is_structured()) {
    root.emplace_object();
  }
  if (key.size() == path.size() && value.is_null()) {
    root.as_object().erase(key);
    return;
  }
  Json& inner = root.is_array() ? root.get_array().at(std::stoul(std::string(key))) : root.get_object()[key];
  if (key.size() == path.size()) {
    inner = value;
  } else {
    put_at(inner, path.substr(key.size() + 1), value);
  }
}

std::vector<Case> read_cases(const Json& root, std::vector<Case> known) {
  const auto inherited = std::ssize(known);
  for (const auto& [name, changes] : members(root, "cases")) {
    Json request = JsonObject();
    if (has(changes, "like")) {
      const auto model = std::ranges::find(known.rbegin(), known.rend(), text(changes, "like"), &Case::name);
      if (model == known.rend()) {
        throw ValueError(fmt::format("/cases/{}/like", std::string_view(name)),
                         "no template or earlier case has this name");
      }
      request = model->request;
    }
    for (const auto& change : changes.as_object()) {
      put_at(request, full_path(change.key()), change.value());
    }
    known.push_back({name, std::move(request)});
  }
  return {known.begin() + inherited, known.end()};
}

Json evaluate(std::string_view expression, const std::string& prefix, const Replies& earlier) {
  if (const size_t colon = expression.find(':'); colon != std::string_view::npos) {
    const auto reply = earlier.find(expression.substr(0, colon));
    if (reply == earlier.end()) {
      throw UserError(fmt::format("${{{}}} names no earlier case", expression));
    }
    return value_at(reply->second, full_path(expression.substr(colon + 1)));
  }
  if (expression.starts_with("now")) {
    const int64_t now_ms = std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
    const int64_t time_ms = now_ms + std::stoll(std::string(expression.substr(expression.find(' ') + 1)));
    return expression.starts_with("now_s") ? time_ms / 1000 : time_ms;
  }
  const size_t star = expression.rfind('*');
  const size_t count = std::stoul(std::string(expression.substr(star + 1)));
  const std::string_view unit = expression.substr(0, star);
  if (unit == "name") {
    return Json(prefix + std::string(count - prefix.size(), 'x'));
  }
  if (unit == "list" || unit == "map") {
    JsonArray list;
    JsonObject map;
    for (size_t index = 0; index < count; ++index) {
      map[list.emplace_back("k" + std::to_string(index)).get_string()] = "v";
    }
    return unit == "list" ? Json(list) : Json(map);
  }
  std::string repeated;
  for (size_t done = 0; done < count; ++done) {
    repeated += unit;
  }
  return Json(repeated);
}

Json fill_in_text(std::string_view source, const std::string& prefix, const Replies& earlier) {
  std::string filled = boost::replace_all_copy(std::string(source), "@", prefix);
  for (size_t start = 0; (start = filled.find("${", start)) != std::string::npos;) {
    const size_t size = filled.find('}', start) + 1 - start;
    Json value = evaluate(std::string_view(filled).substr(start + 2, size - 3), prefix, earlier);
    if (size == filled.size()) {
      return value;
    }
    const std::string written = value.is_string() ? std::string(as_text(value)) : compact(value);
    filled.replace(start, size, written);
    start += written.size();
  }
  return Json(filled);
}

}  // namespace

std::vector<RequestScript> read_scripts(const std::filesystem::path& folder, ServerVersion server) {
  const auto is_for_another = [&](const Json& part) {
    return text(part, "server", name_of(server)) != name_of(server);
  };
  const std::vector<Case> templates =
      Document::read(folder / "templates.json").interpret([](const Json& root) { return read_cases(root, {}); });
  std::vector<RequestScript> scripts;
  for (const auto& file : std::filesystem::directory_iterator(folder / "scripts")) {
    scripts.push_back(Document::read(file.path()).interpret([&](const Json& root) {
      std::vector<Case> cases = read_cases(root, templates);
      std::erase_if(cases, [&](const Case& one) { return is_for_another(root) || is_for_another(one.request); });
      return RequestScript{file.path().stem(), flag(root, "alone"), std::move(cases)};
    }));
  }
  std::ranges::sort(scripts, {}, &RequestScript::name);
  return scripts;
}

Json fill_in(const Json& request, const std::string& prefix, const Replies& earlier) {
  if (request.is_string()) {
    return fill_in_text(as_text(request), prefix, earlier);
  }
  Json filled = request;
  if (JsonArray* list = filled.if_array()) {
    for (Json& item : *list) {
      item = fill_in(item, prefix, earlier);
    }
  } else if (JsonObject* object = filled.if_object()) {
    for (auto& entry : *object) {
      entry.value() = fill_in(entry.value(), prefix, earlier);
    }
  }
  return filled;
}

Json value_at(const Json& root, std::string_view path) {
  boost::system::error_code absent;
  const Json* found = root.find_pointer("/" + std::string(path), absent);
  return found != nullptr ? *found : Json();
}

}  // namespace rmqconform::calibration
