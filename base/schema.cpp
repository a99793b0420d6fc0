#include "base/schema.hpp"

#include <fmt/format.h>

#include <map>
#include <memory>
#include <mutex>
#include <valijson/adapters/boost_json_adapter.hpp>
#include <valijson/schema.hpp>
#include <valijson/schema_parser.hpp>
#include <valijson/validator.hpp>

#include "base/embedded.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"

namespace rmqconform {
namespace {

using Adapter = valijson::adapters::BoostJsonAdapter;

std::mutex schemas_mutex;

const Json& schema_file(std::string_view name) {
  static std::map<std::string, Json, std::less<>> files;
  auto found = files.find(name);
  if (found == files.end()) {
    const EmbeddedFile* file = find_embedded(embedded_schemas(), "schemas/" + std::string(name));
    if (file == nullptr) {
      throw std::logic_error("no schema " + std::string(name));
    }
    found = files.emplace(name, parse_json(file->content)).first;
  }
  return found->second;
}

// A schema's node, with the file that its references are relative to.
struct Place {
  std::string_view file;
  const Json* node;
};

Place resolve(std::string_view reference, std::string_view file = {}) {
  const size_t hash = std::min(reference.find('#'), reference.size());
  file = hash == 0 ? file : reference.substr(0, hash);
  const Json& node = schema_file(file).at_pointer(reference.substr(std::min(hash + 1, reference.size())));
  return has(node, "$ref") ? resolve(as_text(member(node, "$ref")), file) : Place{file, &node};
}

// valijson cannot follow references between files that have no address, so they are filled in first.
Json without_references(const Json& node, std::string_view file) {
  if (member(node, "$ref").is_string()) {
    const Place target = resolve(as_text(member(node, "$ref")), file);
    return without_references(*target.node, target.file);
  }
  Json copy = node;
  if (auto* object = copy.if_object()) {
    object->erase("definitions");
    object->erase("$id");
    for (auto& item : *object) {
      item.value() = without_references(item.value(), file);
    }
  } else if (auto* array = copy.if_array()) {
    for (Json& item : *array) {
      item = without_references(item, file);
    }
  }
  return copy;
}

struct Compiled {
  Json source;
  valijson::Schema schema;
};

const Compiled& compiled(std::string_view reference) {
  static std::map<std::string, std::unique_ptr<Compiled>, std::less<>> cache;
  const std::lock_guard lock(schemas_mutex);
  auto& entry = cache[std::string(reference)];
  if (!entry) {
    auto made = std::make_unique<Compiled>();
    const Place place = resolve(reference);
    made->source = without_references(*place.node, place.file);
    valijson::SchemaParser().populateSchema(Adapter(made->source), made->schema);
    entry = std::move(made);
  }
  return *entry;
}

// Adds `node` and the branches of it that may apply to the same value.
void add_with_branches(std::vector<const Json*>& nodes, const Json& node) {
  if (!node.is_object()) {
    return;
  }
  nodes.push_back(&node);
  add_with_branches(nodes, member(node, "then"));
  add_with_branches(nodes, member(node, "else"));
  for (const Json& branch : items(node, "allOf")) {
    add_with_branches(nodes, branch);
  }
}

std::vector<const Json*> nodes_for(const Json& schema, const std::vector<std::string>& path) {
  std::vector<const Json*> nodes;
  add_with_branches(nodes, schema);
  for (const std::string& part : path) {
    for (const Json* node : std::exchange(nodes, {})) {
      const Json& named = member(member(*node, "properties"), part);
      add_with_branches(nodes, named.is_null() ? member(*node, "additionalProperties") : named);
      add_with_branches(nodes, member(*node, "items"));
    }
  }
  return nodes;
}

std::vector<std::string> names_under(const std::vector<const Json*>& nodes, std::string_view keyword) {
  std::vector<std::string> names;
  for (const Json* node : nodes) {
    for (const auto& item : members(*node, keyword)) {
      names.emplace_back(item.key());
    }
    for (const Json& item : member(*node, keyword).is_object() ? JsonArray() : as_list(member(*node, keyword))) {
      names.push_back(item.is_string() ? std::string(as_text(item)) : compact(item));
    }
  }
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

// valijson's own words name neither the allowed keys nor the allowed values.
ValueError explain(const valijson::ValidationResults::Error& error, const Json& schema) {
  std::vector<std::string> path;
  for (size_t i = 1; i < error.context.size(); ++i) {
    path.push_back(error.context[i].substr(1, error.context[i].size() - 2));
  }
  const std::string pointer = path.empty() ? "" : "/" + join(path, "/");
  const std::string subject = path.empty() ? "the value" : "\"" + join(path, ".") + "\"";
  const std::string& words = error.description;
  const size_t key_start = words.rfind(" '") + 2;
  const std::string key = words.substr(key_start, words.rfind('\'') - key_start);
  const auto nodes = nodes_for(schema, path);

  if (words.starts_with("Object contains a property")) {
    return {pointer + "/" + key, unknown_name("key", key, names_under(nodes, "properties"))};
  }
  if (words.starts_with("Missing required property")) {
    return {pointer, fmt::format("{} needs the key \"{}\"", subject, key)};
  }
  if (words.starts_with("Value type not permitted")) {
    return {pointer, fmt::format("{} must be of type {}", subject, join(names_under(nodes, "type"), " or "))};
  }
  if (words.starts_with("Failed to match against any enum")) {
    return {pointer, fmt::format("{} must be one of: {}", subject, join(names_under(nodes, "enum"), ", "))};
  }
  return {pointer, subject + ": " + words};
}

}  // namespace

void check_schema(const Json& value, std::string_view schema) {
  const Compiled& rules = compiled(schema);
  valijson::Validator validator;
  if (validator.validate(rules.schema, Adapter(value), nullptr)) {
    return;
  }
  valijson::ValidationResults results;
  validator.validate(rules.schema, Adapter(value), &results);
  // A misspelt key is also a missing one, and the misspelling is the cause.
  const auto unknown_key = std::find_if(results.begin(), results.end(), [](const auto& error) {
    return error.description.starts_with("Object contains a property");
  });
  throw explain(unknown_key != results.end() ? *unknown_key : *results.begin(), rules.source);
}

}  // namespace rmqconform
