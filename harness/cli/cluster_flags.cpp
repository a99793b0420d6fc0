#include "harness/cli/cluster_flags.hpp"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <set>

#include "base/files.hpp"
#include "base/java_properties.hpp"
#include "base/text.hpp"

namespace rmqconform::cli {

namespace {

// `place` says where the user wrote it.
void add_setting(JsonObject& description, const JavaProperty& setting, const std::string& place) {
  try {
    check_description(JsonObject{{"server", name_of(server_of(description))},
                                 {"settings", JsonObject{{setting.key, setting.value}}}});
  } catch (const ValueError& error) {
    throw UserError(fmt::format("{}: {}", place, error.what()));
  }
  description["settings"].as_object()[setting.key] = setting.value;
}

std::vector<JavaProperty> read_broker_conf(const std::string& path) {
  const std::string source = read_file(path, size_t{1} << 20U);
  if (source.find('\0') != std::string::npos) {
    throw UserError(path + ": this is UTF-16 or not text; save it as UTF-8, which the real broker needs too");
  }
  std::vector<JavaProperty> settings = parse_java_properties(source);
  for (const JavaProperty& setting : settings) {
    if (!std::ranges::all_of(setting.key,
                             [](unsigned char letter) {
                               return std::isalnum(letter) != 0 || letter == '_' || letter == '.' || letter == '-';
                             }) ||
        setting.key.empty()) {
      throw UserError(fmt::format(
          "{}:{}: this line is not KEY=VALUE in ASCII letters, nor a comment that starts with #", path, setting.line));
    }
  }
  // The last line for a key wins.
  std::set<std::string> seen;
  std::ranges::reverse(settings);
  std::erase_if(settings, [&](const JavaProperty& setting) { return !seen.insert(setting.key).second; });
  std::ranges::reverse(settings);
  return settings;
}

}  // namespace

void ServerFlags::add_version_to(CLI::App& command) {
  const auto read = [this](const std::string& given) {
    // "4.9.7" is taken for "4.9".
    version = given.substr(0, given.find('.', given.find('.') + 1));
    if (!server_version_named(version)) {
      throw CLI::ValidationError("--server takes 4.9 or 5.5, not \"" + printable(given) + "\"");
    }
  };
  command
      .add_option_function<std::string>("--server", read, "The RocketMQ release that the fake follows (default: 5.5)")
      ->type_name("4.9|5.5");
}

void ServerFlags::add_to(CLI::App& command) {
  add_version_to(command);
  command.add_option("--set", settings, "A broker setting by its real name; the others then have their stock values")
      ->type_name("KEY=VALUE");
  command.add_option("--broker-conf", broker_conf, "Read such settings from a broker.conf")->type_name("FILE");
  command.add_flag_function(
      "--stock,!--no-stock", [this](int64_t count) { stock = count > 0; },
      "Refuse what a stock broker refuses, such as SQL92; by default that is only a warning");
}

void ServerFlags::apply_to(JsonObject& description) const {
  if (!version.empty()) {
    description["server"] = version;
  }
  if (stock) {
    description["stock"] = *stock;
  }
  if (!broker_conf.empty() || !settings.empty()) {
    description.emplace("settings", JsonObject());
  }
  for (const JavaProperty& setting :
       broker_conf.empty() ? std::vector<JavaProperty>() : read_broker_conf(broker_conf)) {
    add_setting(description, setting, fmt::format("{}:{}", broker_conf, setting.line));
  }
  for (const std::string& given : settings) {
    const size_t equals = given.find('=');
    if (equals == std::string::npos || equals == 0) {
      throw UserError("--set takes KEY=VALUE, as in enablePropertyFilter=true, not \"" + given + "\"");
    }
    add_setting(description, {boost::trim_copy(given.substr(0, equals)), boost::trim_copy(given.substr(equals + 1))},
                "--set");
  }
}

std::string ServerFlags::as_flags() const {
  std::string line = version.empty() ? "" : " --server " + version;
  line += broker_conf.empty() ? "" : " --broker-conf " + shell_quote(broker_conf);
  for (const std::string& given : settings) {
    const std::string key = lower(given.substr(0, given.find('=')));
    const bool is_secret =
        std::ranges::any_of(split("password secret credential token key authenticationuser", ' '),
                            [&](std::string_view word) { return key.find(word) != std::string::npos; });
    line += is_secret ? "" : " --set " + shell_quote(given);
  }
  if (stock) {
    line += *stock ? " --stock" : " --no-stock";
  }
  return line;
}

std::map<std::string, uint16_t> ports_in(const std::vector<std::string>& values) {
  std::map<std::string, uint16_t> ports;
  for (const std::string& given : values) {
    const size_t equals = given.find('=');
    const auto port = equals == std::string::npos ? std::nullopt : to_integer(given.substr(equals + 1));
    if (!port || *port < 0 || *port > UINT16_MAX) {
      throw UserError("--port takes NODE=PORT, as in proxy=18081, not \"" + given + "\"");
    }
    ports[given.substr(0, equals)] = static_cast<uint16_t>(*port);
  }
  return ports;
}

CLI::Option* add_upstream_flags(CLI::App& command, std::optional<Upstream>& upstream) {
  CLI::Option* remote = command.add_flag("--allow-remote")->description("Allow --upstream to connect to remote hosts");
  const auto read = [&upstream, remote](const std::string& given) {
    const size_t comma = given.find(',');
    const auto address_in = [&](const std::string& part) {
      const auto address = Address::parse(part);
      if (!address || address->port == 0 || part.find_first_of(",;") != std::string::npos) {
        throw CLI::ValidationError(
            "--upstream takes HOST:PORT of one NameServer and maybe of a proxy, as in "
            "127.0.0.1:9876,127.0.0.1:8081, not \"" +
            printable(given) + "\"");
      }
      return *address;
    };
    upstream = {address_in(given.substr(0, comma)),
                comma != std::string::npos ? std::optional(address_in(given.substr(comma + 1))) : std::nullopt,
                remote->count() > 0};
  };
  CLI::Option* named =
      command.add_option_function<std::string>("--upstream", read, "Forward requests to this real cluster");
  remote->needs(named);
  return named->type_name("NAMESERVER[,PROXY]");
}

std::string upstream_flags(const Upstream& upstream) {
  const std::string proxy = upstream.proxy ? "," + upstream.proxy->to_string() : "";
  return " --upstream " + shell_quote(upstream.nameserver.to_string() + proxy) +
         (upstream.allow_remote ? " --allow-remote" : "");
}

}  // namespace rmqconform::cli
