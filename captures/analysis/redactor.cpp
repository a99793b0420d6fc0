#include "captures/analysis/redactor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <utility>
#include <vector>

#include "base/address.hpp"
#include "base/text.hpp"

namespace rmqconform::captures {
namespace {

enum class Treatment : uint8_t { keep, name, id, handle, client, address, node, key, expression, cause };

// Text in any other field is dropped, so that a field that is added later leaks nothing.
const Treatment* treatment_of(std::string_view field) {
  static const auto table = [] {
    std::unordered_map<std::string_view, Treatment> all;
    const auto add = [&](Treatment treatment, std::string_view fields) {
      for (const std::string_view name : split(fields, ' ')) {
        all.emplace(name, treatment);
      }
    };
    add(Treatment::keep,
        "protocol op from outcome status grpc_status incomplete kind mode filter action type types resolution "
        "consume_type policy compression");
    add(Treatment::name, "topic topics original_topic group tag lite_topic lite_topics");
    add(Treatment::id, "message_id offset_message_id");
    add(Treatment::handle, "receipt_handle new_receipt_handle");
    add(Treatment::client, "client_id members");
    add(Treatment::address, "client_address server_address");
    add(Treatment::node, "node broker");
    add(Treatment::key, "keys message_group");
    add(Treatment::expression, "expression");
    add(Treatment::cause, "malformed");
    return all;
  }();
  const auto found = table.find(field);
  return found == table.end() ? nullptr : &found->second;
}

// The runs of letters and digits, so that "db1.example.com" is also found in "orders_DB1_example_com".
std::vector<std::string_view> words_of(std::string_view name) {
  const auto is_word = [](char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0; };
  std::vector<std::string_view> words;
  for (auto start = std::ranges::find_if(name, is_word); start != name.end();) {
    const auto end = std::find_if_not(start, name.end(), is_word);
    words.emplace_back(start, end);
    start = std::find_if(end, name.end(), is_word);
  }
  return words;
}

std::string spelling_of(const std::vector<std::string_view>& words, size_t first, size_t count) {
  std::string spelling;
  for (size_t index = first; index < first + count; ++index) {
    spelling.append(index == first ? "" : ".").append(lower(words[index]));
  }
  return spelling;
}

bool is_octet(std::string_view word) {
  return word.size() <= 3 && to_integer(word).value_or(256) < 256;
}

std::string in_base(size_t number, std::string_view digits) {
  std::string written;
  for (size_t rest = number; rest > 0; rest = (rest - 1) / digits.size()) {
    written.insert(written.begin(), digits[(rest - 1) % digits.size()]);
  }
  return written;
}

constexpr std::string_view small_letters = "abcdefghijklmnopqrstuvwxyz";

}  // namespace

size_t Redactor::number_of(const std::string& kind, std::string_view value) {
  constexpr size_t most_counted = 20'000;
  auto& numbers = numbers_[kind];
  // Past the limit, a salted hash takes the place of the count. It needs no memory, and gives nothing away either.
  if (for_checks_ && numbers.size() >= most_counted) {
    const auto counted = numbers.find(std::string(value));
    return counted != numbers.end() ? counted->second : std::hash<std::string>()(salt_ + std::string(value));
  }
  return numbers.emplace(value, numbers.size() + 1).first->second;
}

std::string Redactor::numbered(const std::string& kind, std::string_view value) {
  return reveal_ || value.empty() ? std::string(value) : fmt::format("{}-{}", kind, number_of(kind, value));
}

// At most `size` long, unless there are more short values than letters to spell them with.
std::string Redactor::label(char letter, std::string_view value, size_t size) {
  std::string usual = fmt::format("{}{}", letter, number_of({letter}, value));
  return usual.size() <= size || size == 0
             ? usual.substr(0, size)
             : in_base(number_of(fmt::format("{} of {}", letter, size), value), small_letters);
}

std::string Redactor::same_size(char letter, std::string_view value) {
  std::string stand_in = reveal_ ? std::string(value) : label(letter, value, value.size());
  stand_in.resize(std::max(stand_in.size(), value.size()), '.');
  return stand_in;
}

void Redactor::learn(const StandIn& known) {
  const bool is_host = known.stand_in.starts_with("host");
  const auto words = words_of(known.real);
  learn_host(known.real);
  stand_ins_.emplace(is_host ? "host " + spelling_of(words, 0, words.size()) : "client " + known.real, known.stand_in);
}

// One that the reader did not number, such as a server's host or a member that is only listed, gets letters.
std::string Redactor::stand_in_for(const std::string& kind, const std::string& value) {
  const auto [place, is_new] = stand_ins_.try_emplace(kind + " " + value);
  if (is_new) {
    place->second = kind + "-" + in_base(number_of(kind, value), small_letters);
  }
  return place->second;
}

std::string Redactor::client(std::string_view id) {
  if (!stand_ins_.contains("client " + std::string(id))) {
    learn_host(id);
  }
  return reveal_ || id.empty() ? std::string(id) : stand_in_for("client", std::string(id));
}

std::string Redactor::host(std::string_view name) {
  const auto words = words_of(name);
  const std::string spelling = spelling_of(words, 0, words.size());
  return reveal_ ? std::string(name) : stand_in_for("host", spelling);
}

std::string Redactor::node(std::string_view name) {
  const size_t dash = name.rfind('-');
  const std::string_view suffix = dash == std::string_view::npos ? "" : name.substr(dash + 1);
  const std::string_view role = to_integer(suffix) ? name.substr(0, dash) : name;
  if (reveal_ || name.empty() || role == "nameserver" || role == "proxy" || role == "unnamed-broker") {
    return std::string(name);
  }
  if (suffix.starts_with('s') && to_integer(suffix.substr(1))) {
    return fmt::format("{}-{}", node(name.substr(0, dash)), suffix);
  }
  if (!name.starts_with("broker") && !numbers_["broker"].contains(std::string(name))) {
    learn_host(name);
  }
  return "broker-" + in_base(number_of("broker", name), small_letters);
}

void Redactor::learn_host(std::string_view id_or_address) {
  const auto address = Address::parse(id_or_address);
  const std::string name(address ? address->host : id_or_address.substr(0, id_or_address.find('@')));
  // The short form of a host name counts too, but not the first number of an address.
  for (const std::string& form : {name, name.substr(0, name.find('.'))}) {
    if (const auto words = words_of(form); !words.empty() && (words.size() > 1 || !to_integer(words[0]))) {
      hosts_.insert(spelling_of(words, 0, words.size()));
    }
  }
}

Json Redactor::redact_value(std::string_view key, const Json& value, const JsonObject& record) {
  if (value.is_object()) {
    return redact(value.get_object());
  }
  if (value.is_array()) {
    JsonArray all;
    for (const Json& item : value.get_array()) {
      if (Json redacted = redact_value(key, item, record); !redacted.is_null()) {
        all.push_back(std::move(redacted));
      }
    }
    return all.empty() ? Json() : Json(std::move(all));
  }
  if (!value.is_string()) {
    return value;
  }
  const Treatment* treatment = treatment_of(key);
  if (treatment == nullptr) {
    return {};
  }
  const std::string_view content = as_text(value);
  switch (*treatment) {
    case Treatment::id:
      return Json(numbered("id", content));
    case Treatment::handle:
      return Json(numbered("handle", content));
    case Treatment::client:
      return Json(client(content));
    case Treatment::node:
      return Json(node(content));
    case Treatment::key:
      return Json(same_size('k', content));
    case Treatment::address: {
      const std::string_view name = content.substr(0, content.rfind(':'));
      const auto [known, is_new] = hosts_of_addresses_.try_emplace(std::string(name));
      if (is_new) {
        learn_host(content);
        known->second = host(Address::parse(content).value_or(Address()).host);
      }
      return Json(known->second + std::string(content.substr(name.size())));
    }
    case Treatment::expression:
      // SQL spells out the values of properties.
      return record.contains("filter") && record.at("filter") == "sql" ? Json(numbered("sql", content)) : value;
    case Treatment::cause:
      return reveal_ ? value : Json(std::string(content.substr(0, content.find(':'))) + ": it cannot be decoded");
    default:
      return value;
  }
}

JsonObject Redactor::redact(const JsonObject& record) {
  JsonObject kept(record.size());
  for (const auto& [key, value] : record) {
    if (for_checks_ && (key == "properties" || key == "keys" || key == "queues" || key == "offset_message_id")) {
      continue;
    }
    if (for_checks_ && key == "body_hash") {
      kept[key] = numbered("body", as_text(value));
    } else if (key == "properties") {
      for (const auto& property : value.as_object()) {
        // Brokers add these, and they are no application's.
        if (!property.key().starts_with("__") && !property.key().starts_with("INNER_MULTI_")) {
          Json& properties = kept["properties"];
          (properties.is_null() ? properties.emplace_object() : properties.get_object())[property.key()] =
              same_size('v', as_text(property.value()));
        }
      }
    } else if (key == "body_hash") {
      const auto size = static_cast<size_t>(record.contains("body_size") ? as_integer(record.at("body_size")) : 0);
      kept["body"] = reveal_ && record.contains("body") ? record.at("body") : Json(label('m', as_text(value), size));
    } else if (Json redacted = redact_value(key, value, record); !redacted.is_null()) {
      kept[key] = std::move(redacted);
    }
  }
  return kept;
}

Json Redactor::redact_for_checks(const Json& exchange) {
  for_checks_ = true;
  return redact(exchange.get_object());
}

std::string Redactor::without_hosts(const std::string& name) {
  constexpr size_t most_words_in_host = 12;
  if (std::exchange(hosts_in_names_, hosts_.size()) != hosts_.size()) {
    names_.clear();
  }
  const auto [known, is_new] = names_.emplace(name, name);
  if (reveal_ || !is_new) {
    return known->second;
  }
  const auto words = words_of(name);
  std::string hidden;
  const char* copied = name.data();
  for (size_t first = 0; first < words.size(); ++first) {
    for (size_t count = std::min(most_words_in_host, words.size() - first); count > 0; --count) {
      const std::string spelling = spelling_of(words, first, count);
      const auto start = words.begin() + static_cast<ptrdiff_t>(first);
      if (hosts_.contains(spelling) || (count == 4 && std::all_of(start, start + 4, is_octet))) {
        hidden.append(copied, words[first].data()).append(host(spelling));
        first += count - 1;
        copied = words[first].data() + words[first].size();
        break;
      }
    }
  }
  return known->second = hidden.append(copied, name.data() + name.size());
}

void Redactor::hide_clients(ReadSummary& summary) {
  for (SeenClient& seen : summary.clients) {
    seen = {client(seen.id), host(seen.host)};
  }
}

void Redactor::hide_hosts(Json& record) {
  if (record.is_string()) {
    record = without_hosts(std::string(as_text(record)));
  } else if (record.is_array()) {
    std::ranges::for_each(record.get_array(), [&](Json& item) { hide_hosts(item); });
  } else if (record.is_object()) {
    for (auto& field : record.get_object()) {
      Json& value = field.value();
      const Treatment* treatment = treatment_of(field.key());
      if (field.key() == "properties") {
        JsonObject renamed;
        for (const auto& property : value.as_object()) {
          renamed[without_hosts(std::string(property.key()))] = property.value();
        }
        value = std::move(renamed);
      } else if (treatment == nullptr ? value.is_structured()
                                      : *treatment == Treatment::name || *treatment == Treatment::expression) {
        hide_hosts(value);
      }
    }
  }
}

}  // namespace rmqconform::captures
