#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "base/json.hpp"
#include "base/server_version.hpp"

// The requests of a calibration, as data. README.md beside this file has the format.
namespace rmqconform::calibration {

struct Case {
  std::string name;
  Json request;  // With what it is `like` filled in.
};

// Cases that are played in order, on topics and groups of their own.
struct RequestScript {
  std::string name;
  bool alone = false;  // It changes the whole broker.
  std::vector<Case> cases;
};

// Reads templates.json and scripts/*.json. Throws a UserError that names the file and the line.
// Leaves out the scripts and cases that are for another server.
std::vector<RequestScript> read_scripts(const std::filesystem::path& folder,
                                        ServerVersion server = ServerVersion::v5_5);

// Replies by the name of their case.
using Replies = std::map<std::string, Json, std::less<>>;

// `request` with each "@" and "${...}" filled in.
Json fill_in(const Json& request, const std::string& prefix, const Replies& earlier);

// The value at a path such as "fields/offset"; null if there is none.
Json value_at(const Json& root, std::string_view path);

}  // namespace rmqconform::calibration
