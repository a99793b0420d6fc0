#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/embedded.hpp"
#include "harness/scenario/scenario.hpp"

namespace rmqconform {

// scenarios/ and known-failures/.
EmbeddedFiles embedded_catalogue();

struct CatalogueEntry {
  std::string id;
  const EmbeddedFile* file;
};
// Every variant of every built-in scenario.
const std::vector<CatalogueEntry>& catalogue_entries();

struct ScenarioSelection {
  std::vector<Scenario> scenarios;
  std::vector<std::string> left_in_slow_tier;
};

// Each argument is a glob over ids, a file (`FILE#VARIANT` for one variant) or a folder of files; none means the whole
// catalogue. Without `slow`, a slow scenario is selected only by its own id or file. Throws a UserError for an
// argument that matches nothing, or that is both an id and a folder of scenarios.
ScenarioSelection select_scenarios(const std::vector<std::string>& arguments, bool slow);

// The scenarios with these ids, from among those that `arguments` select. With no arguments, each id is looked up in
// the catalogue and as a file. Throws UserError.
ScenarioSelection select_by_id(const std::vector<std::string>& ids, const std::vector<std::string>& arguments);

// The files that such arguments may read.
std::vector<std::filesystem::path> files_named_by(const std::vector<std::string>& arguments);

// The ids of the catalogue and of `selection`, slow ones included: all that a known failure may name.
std::vector<std::string> existing_ids(const ScenarioSelection& selection = {});

// The one scenario that `serve` or `exec` is given, which needs no steps or checks.
Scenario select_setting(const std::string& argument);

// The argument that selects this scenario again.
std::string argument_for(const Scenario& scenario);

}  // namespace rmqconform
