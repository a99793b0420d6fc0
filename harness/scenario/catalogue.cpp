#include "harness/scenario/catalogue.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/files.hpp"
#include "base/text.hpp"
#include "harness/scenario/variants.hpp"

namespace rmqconform {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view catalogue_folder = "scenarios/";
constexpr std::string_view extension = ".json";
constexpr std::string_view before_variant = ".json#";

Document document_of(const EmbeddedFile& file) {
  return {std::string(file.path), std::string(file.content)};
}

std::string id_of_path(std::string_view path) {
  return std::string(path.substr(0, path.size() - (path.ends_with(extension) ? extension.size() : 0)));
}

std::string id_of(const EmbeddedFile& file) {
  return id_of_path(file.path.substr(catalogue_folder.size()));
}

// A glob that names a file or a folder of the catalogue also selects what is under it.
bool selects(const std::string& glob, const std::string& id) {
  return glob_matches(glob, id) || glob_matches(glob + (glob.ends_with('/') ? "*" : "/*"), id);
}

std::vector<Scenario> from_file(const fs::path& path, bool must_be_runnable) {
  // A file in the working folder has one id, however it was named.
  const fs::path near = path.is_absolute() ? proximate(path.parent_path()) / path.filename() : path;
  const std::string id = id_of_path((*near.begin() == ".." ? path : near).lexically_normal().string());
  auto scenarios = read_scenarios(Document::read(path), id, must_be_runnable);
  for (Scenario& scenario : scenarios) {
    scenario.file = path.string();
  }
  return scenarios;
}

std::vector<Scenario> from_folder(const fs::path& folder, bool must_be_runnable) {
  std::vector<Scenario> scenarios;
  for (const fs::path& path : files_named_by({folder})) {
    std::ranges::move(from_file(path, must_be_runnable), std::back_inserter(scenarios));
  }
  return scenarios;
}

std::vector<Scenario> from_catalogue(const std::string& glob) {
  std::vector<Scenario> scenarios;
  const EmbeddedFile* last_read = nullptr;
  for (const CatalogueEntry& entry : catalogue_entries()) {
    if (entry.file != last_read && selects(glob, entry.id)) {
      last_read = entry.file;
      std::ranges::move(read_scenarios(document_of(*entry.file), id_of(*entry.file)), std::back_inserter(scenarios));
    }
  }
  std::erase_if(scenarios, [&](const Scenario& scenario) { return !selects(glob, scenario.id); });
  return scenarios;
}

// Judged by the text, so that a scenario with a mistake counts, and a client's own `filter/package.json` does not.
bool looks_like_a_scenario(const fs::path& path) {
  if (!fs::is_regular_file(path) || fs::file_size(path) > Document::usual_max_bytes) {
    return false;
  }
  std::string source = read_file(path, Document::usual_max_bytes);
  std::erase(source, '\0');  // It may have been saved as UTF-16.
  return source.find("\"steps\"") != std::string::npos || source.find("\"checks\"") != std::string::npos;
}

std::vector<Scenario> named_by(const std::string& argument, bool must_be_runnable) {
  std::error_code ignored;
  const size_t hash = argument.rfind(before_variant);
  std::vector<Scenario> scenarios;
  if (hash != std::string::npos) {
    const std::string variant = "/" + argument.substr(hash + extension.size() + 1);
    scenarios = from_file(argument.substr(0, hash + extension.size()), must_be_runnable);
    std::erase_if(scenarios, [&](const Scenario& scenario) { return !scenario.id.ends_with(variant); });
  } else if (argument.ends_with(extension)) {
    scenarios = from_file(argument, must_be_runnable);
  } else if (scenarios = from_catalogue(argument); scenarios.empty() && fs::exists(argument, ignored)) {
    scenarios = (fs::is_directory(argument) ? from_folder : from_file)(argument, must_be_runnable);
  } else if (fs::is_directory(argument, ignored) &&
             std::ranges::any_of(files_named_by({argument}), looks_like_a_scenario)) {
    throw UserError(
        fmt::format("\"{0}\" is both a folder of scenarios here and a part of the catalogue; write ./{0} for "
                    "the folder, or '{0}*' for the catalogue",
                    argument));
  }
  if (scenarios.empty()) {
    throw UserError(fmt::format("nothing matches: {} (`rmqconform list` shows them all)",
                                unknown_name("scenario", argument, existing_ids())));
  }
  return scenarios;
}

}  // namespace

const std::vector<CatalogueEntry>& catalogue_entries() {
  static const auto entries = [] {
    std::vector<CatalogueEntry> all;
    for (const EmbeddedFile& file : embedded_catalogue()) {
      if (file.path.starts_with(catalogue_folder)) {
        for (const Variant& variant : document_of(file).interpret(variants_of)) {
          all.push_back({variant.id_under(id_of(file)), &file});
        }
      }
    }
    return all;
  }();
  return entries;
}

std::vector<fs::path> files_named_by(const std::vector<std::string>& arguments) {
  std::vector<fs::path> files;
  for (const std::string& argument : arguments) {
    if (std::error_code ignored; fs::is_directory(argument, ignored)) {
      std::ranges::copy_if(fs::recursive_directory_iterator(argument), std::back_inserter(files),
                           [](const fs::path& path) { return lower(path.extension().string()) == extension; });
    } else {
      const size_t hash = argument.rfind(before_variant);
      files.emplace_back(hash == std::string::npos ? argument : argument.substr(0, hash + extension.size()));
    }
  }
  return files;
}

ScenarioSelection select_scenarios(const std::vector<std::string>& arguments, bool slow) {
  std::map<std::string, Scenario> chosen;
  std::map<std::string, bool> wanted;
  for (const std::string& argument : arguments.empty() ? std::vector<std::string>{"*"} : arguments) {
    for (Scenario& scenario : named_by(argument, true)) {
      const bool named_alone = argument == scenario.file || argument == argument_for(scenario);
      wanted[scenario.id] |= slow || named_alone || !scenario.is_slow;
      const auto [first, added] = chosen.emplace(scenario.id, scenario);
      if (!added && first->second.source != scenario.source) {
        throw UserError(fmt::format("two different scenarios have the id \"{}\"; rename one", scenario.id));
      }
    }
  }
  ScenarioSelection selection;
  for (auto& [id, scenario] : chosen) {
    wanted[id] ? selection.scenarios.push_back(std::move(scenario)) : selection.left_in_slow_tier.push_back(id);
  }
  return selection;
}

ScenarioSelection select_by_id(const std::vector<std::string>& ids, const std::vector<std::string>& arguments) {
  std::vector<std::string> wanted = arguments;
  for (const std::string& id : arguments.empty() ? ids : std::vector<std::string>()) {
    // The id of a variant is that of its file, and then its name.
    const std::vector<std::string> files = {id + std::string(extension),
                                            id.substr(0, id.rfind('/')) + std::string(extension)};
    const auto file = std::ranges::find_if(files, [](const std::string& path) { return fs::is_regular_file(path); });
    const bool is_ours = std::ranges::count(catalogue_entries(), id, &CatalogueEntry::id) > 0;
    wanted.push_back(is_ours || file == files.end() ? id : *file);
  }
  ScenarioSelection selection = select_scenarios(wanted, true);
  std::erase_if(selection.scenarios,
                [&](const Scenario& scenario) { return std::ranges::count(ids, scenario.id) == 0; });
  if (selection.scenarios.empty()) {
    throw UserError("none of the report's failed scenarios is among those that you named");
  }
  return selection;
}

std::vector<std::string> existing_ids(const ScenarioSelection& selection) {
  std::vector<std::string> ids = selection.left_in_slow_tier;
  std::ranges::transform(selection.scenarios, std::back_inserter(ids), &Scenario::id);
  std::ranges::transform(catalogue_entries(), std::back_inserter(ids), &CatalogueEntry::id);
  return ids;
}

Scenario select_setting(const std::string& argument) {
  std::vector<Scenario> scenarios = named_by(argument, false);
  if (scenarios.size() > 1) {
    throw UserError(fmt::format("\"{}\" names {} scenarios; pick one, such as {}", argument, scenarios.size(),
                                argument_for(scenarios.front())));
  }
  return std::move(scenarios.front());
}

std::string argument_for(const Scenario& scenario) {
  if (scenario.file.empty()) {
    return scenario.id;
  }
  const size_t file_id_size = id_of_path(fs::path(scenario.file).lexically_normal().string()).size();
  return scenario.file + (scenario.id.size() > file_id_size ? "#" + scenario.id.substr(file_id_size + 1) : "");
}

}  // namespace rmqconform
