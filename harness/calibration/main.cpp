// The comparing half of scripts/calibrate.
#include <fmt/format.h>

#include <iostream>
#include <span>

#include "base/document.hpp"
#include "base/java_properties.hpp"
#include "base/text.hpp"
#include "fakes/cluster/cluster.hpp"
#include "fakes/upstream/admin.hpp"
#include "harness/calibration/comparison.hpp"

namespace rmqconform::calibration {
namespace {

constexpr const char* usage =
    "usage: calibrate FOLDER requests NAMESERVER[,PROXY] GLOB [KEY=VALUE...]\n"
    "       calibrate FOLDER verdicts FAKE_REPORT REAL_REPORT\n"
    "       calibrate FOLDER known-failures FAKE_REPORT REAL_REPORT";

Address address_in(const std::string& argument) {
  const auto address = Address::parse(argument);
  if (!address) {
    throw UserError(usage);
  }
  return *address;
}

Json report_at(const std::string& path) {
  constexpr size_t largest_report_bytes = size_t{1} << 30U;
  return Document::read(path, largest_report_bytes).root();
}

Comparison calibrate_requests(const std::filesystem::path& folder, const upstream::Survey& real, std::string_view glob,
                              std::span<const std::string> real_settings) {
  std::vector<RequestScript> scripts = read_scripts(folder, real.server);
  std::erase_if(scripts, [&](const RequestScript& script) { return !glob_matches(glob, script.name); });
  JsonObject settings;
  for (const JavaProperty& setting : parse_java_properties(join({real_settings.begin(), real_settings.end()}, "\n"))) {
    settings[setting.key] = setting.value;
  }
  const Cluster fake(
      {.description = JsonObject{{"server", name_of(real.server)}, {"stock", false}, {"settings", settings}}});
  // The real proxy has its remoting port just below its gRPC port.
  const Address proxy = real.proxy.value_or(Address());
  const Address proxy_remoting{proxy.host, static_cast<uint16_t>(proxy.port - 1)};
  const std::string mark = upstream::random_mark();
  Comparison comparison =
      compare_replies(scripts, {fake.nameserver(), fake.brokers().front(), fake.proxy(), fake.proxy_remoting()},
                      {real.nameserver.to_string(), real.brokers.front().address.to_string(), proxy.to_string(),
                       proxy_remoting.to_string()},
                      Document::read(folder / "fields.json").root(), mark);
  upstream::delete_marked(real, mark);
  std::cout << fmt::format("Compared {} replies: {} fields, {} of them by shape\n", comparison.subjects,
                           comparison.fields, comparison.fields_by_shape);
  return comparison;
}

int calibrate(const std::vector<std::string>& arguments) {
  Comparison comparison;
  std::optional<ServerVersion> server;
  if (arguments.size() >= 4 && arguments[1] == "requests") {
    const size_t comma = arguments[2].find(',');
    const auto proxy =
        comma != std::string::npos ? std::optional(address_in(arguments[2].substr(comma + 1))) : std::nullopt;
    const upstream::Survey real = upstream::survey(address_in(arguments[2].substr(0, comma)), proxy, false);
    server = real.server;
    comparison = calibrate_requests(arguments[0], real, arguments[3], std::span(arguments).subspan(4));
  } else if (arguments.size() == 4 && arguments[1] == "verdicts") {
    comparison = compare_verdicts(report_at(arguments[2]), report_at(arguments[3]));
    std::cout << fmt::format("Compared {} verdicts\n", comparison.subjects);
  } else if (arguments.size() == 4 && arguments[1] == "known-failures") {
    comparison = compare_known_failures(report_at(arguments[2]), report_at(arguments[3]));
    std::cout << fmt::format("Confirmed {} of {} known failures that could run\n",
                             comparison.subjects - comparison.differences.size(), comparison.subjects);
  } else {
    throw UserError(usage);
  }
  for (const auto& [reason, count] : comparison.not_compared) {
    std::cout << fmt::format("{:6} not compared: {}\n", count, printable(reason));
  }
  if (comparison.subjects == 0) {
    throw UserError("nothing was compared");
  }
  Json known = Document::read(arguments[0] + "/differences.json").root();
  const std::string version = server ? std::string(name_of(*server)) : text(report_at(arguments[2]), "server", "5.5");
  JsonArray& entries = known.at("differences").as_array();
  entries.erase(std::remove_if(entries.begin(), entries.end(),
                               [&](const Json& entry) { return text(entry, "server", version) != version; }),
                entries.end());
  const size_t unexplained = print_differences(std::cout, comparison.differences, known);
  std::cout << fmt::format("{} differences, {} of them unexplained\n", comparison.differences.size(), unexplained);
  return unexplained == 0 ? 0 : 1;
}

}  // namespace
}  // namespace rmqconform::calibration

int main(int argc, char** argv) {
  try {
    return rmqconform::calibration::calibrate({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::cerr << "calibrate: " << error.what() << '\n';
    return 2;
  }
}
