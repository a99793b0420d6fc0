#include <algorithm>
#include <memory>
#include <pugixml.hpp>

#include "base/errors.hpp"
#include "harness/checkouts/build_systems.hpp"
#include "harness/checkouts/file_kinds.hpp"
#include "harness/checkouts/manifest_text.hpp"

namespace rmqconform {
namespace {

namespace fs = std::filesystem;

std::string text_of(pugi::xml_node element) {
  return std::string(trimmed(element.text().get()));
}

// Reads the poms of a multi-module project. A pom is known by the path of its file.
class MavenProject {
 public:
  explicit MavenProject(SourceSet& sources) : sources_(sources) {}

  std::string artifact_of(const fs::path& pom) { return text_of(project(pom).child("artifactId")); }

  // The pom and all its modules.
  std::set<fs::path> reactor_of(const fs::path& top) {
    std::set<fs::path> reactor;
    for (std::vector<fs::path> waiting{top}; !waiting.empty();) {
      const fs::path pom = waiting.back();
      waiting.pop_back();
      if (reactor.insert(pom).second) {
        for (const auto& module : project(pom).select_nodes("modules/module | profiles/profile/modules/module")) {
          waiting.push_back(pom_at(pom, text_of(module.node())));
        }
      }
    }
    return reactor;
  }

  // The outermost pom that has this one among its modules.
  fs::path top_of(const fs::path& pom) {
    std::vector<fs::path> candidates = with_parents(pom);
    for (const fs::path& folder : enclosing_folders(pom.parent_path())) {
      candidates.push_back(folder / "pom.xml");
    }
    fs::path top = pom;
    for (const fs::path& candidate : candidates) {
      top = reactor_of(candidate).contains(top) ? candidate : top;
    }
    return top;
  }

  // The pom, and those of its parents that are in the checkout, nearest first.
  std::vector<fs::path> with_parents(const fs::path& pom) {
    std::vector<fs::path> poms{pom};
    while (const pugi::xml_node parent = project(poms.back()).child("parent")) {
      const pugi::xml_node place = parent.child("relativePath");
      const fs::path file = pom_at(poms.back(), place.empty() ? ".." : text_of(place));
      if (artifact_of(file) != text_of(parent.child("artifactId")) || std::ranges::count(poms, file) > 0) {
        break;
      }
      poms.push_back(file);
    }
    return poms;
  }

  // Adds the sources of the artifact's module, and of each module of the reactor that it uses.
  void add_module(const std::string& artifact, const std::set<fs::path>& reactor) {
    for (const fs::path& pom : reactor) {
      // Maven alone can tell what a name with an unknown property stands for.
      if ((artifact_of(pom) != artifact && !contains(artifact, "${")) || !added_.insert(pom).second) {
        continue;
      }
      const fs::path code = pom.parent_path() / "src";
      sources_.add_tree(code, Use::read, [&](const fs::path& path) {
        return (path.parent_path() == code && path != code / "main") ||
               (is_within(path, code / "main/java") && sources_.is_file(path) && !is_named(path, {"*.java"}));
      });
      const std::vector<fs::path> poms = with_parents(pom);
      for (const fs::path& declaring : poms) {
        add_named_paths(declaring, poms);
        for (const auto& used : project(declaring).select_nodes(
                 "//dependency[not(ancestor::dependencyManagement)]/artifactId | //plugin/artifactId | "
                 "//annotationProcessorPaths/*/artifactId | //artifactItem/artifactId")) {
          add_module(with_properties(text_of(used.node()), poms), reactor);
        }
      }
      // The plugins of a parent run in its own folder too.
      if (poms.size() > 1) {
        add_module(artifact_of(poms[1]), reactor);
      }
    }
  }

 private:
  pugi::xml_node project(const fs::path& pom) {
    std::unique_ptr<pugi::xml_document>& document = documents_[pom];
    if (!document) {
      document = std::make_unique<pugi::xml_document>();
      const std::string xml = sources_.peek(pom);
      document->load_buffer(xml.data(), xml.size());
    }
    return document->child("project");
  }

  fs::path pom_at(const fs::path& from, const std::string& relative) {
    const fs::path path = path_from(from.parent_path(), relative);
    return sources_.is_file(path) ? path : path / "pom.xml";
  }

  // `poms` are a module's own and its parents'.
  std::string with_properties(std::string value, const std::vector<fs::path>& poms) {
    constexpr int most_replacements = 20;
    for (int count = 0; count < most_replacements && contains(value, "${"); ++count) {
      const size_t begin = value.find("${");
      const std::string name = value.substr(begin + 2, value.find('}', begin) - begin - 2);
      const auto declaring = std::ranges::find_if(
          poms, [&](const fs::path& pom) { return !project(pom).child("properties").child(name.c_str()).empty(); });
      std::string replacement;
      if (name == "basedir" || name == "project.basedir") {
        replacement = ".";
      } else if (name == "maven.multiModuleProjectDirectory" || name == "session.executionRootDirectory") {
        replacement = "./" + top_of(poms[0]).parent_path().lexically_relative(poms[0].parent_path()).string();
      } else if (name == "project.parent.basedir" && poms.size() > 1) {
        replacement = "./" + poms[1].parent_path().lexically_relative(poms[0].parent_path()).string();
      } else if (declaring != poms.end()) {
        replacement = text_of(project(*declaring).child("properties").child(name.c_str()));
      } else {
        break;
      }
      value.replace(begin, name.size() + 3, replacement);
    }
    return value;
  }

  // What the build section of `pom` names, such as resources and a shared folder of protos, for the module poms[0].
  void add_named_paths(const fs::path& pom, const std::vector<fs::path>& poms) {
    const fs::path folder = poms[0].parent_path();
    for (const auto& found : project(pom).select_nodes("//build//*[not(*)] | //activation//exists")) {
      const fs::path element = found.node().name();
      const std::string value = with_properties(text_of(found.node()), poms);
      const bool names_path = value.find_first_of("/.") != std::string::npos ||
                              is_named(element, {"*irectory", "*Dir", "*Root", "*ile", "*ath", "source", "include"});
      const fs::path path = path_from(folder, value);
      if (names_path && !is_named(element, {"exclude*", "test*", "output*", "target*"}) && !value.starts_with('/') &&
          !is_within(folder, path) && !is_within(path, folder / "target") && !is_derived_folder(path)) {
        const bool holds_sources = is_within(path, folder / "src") || sources_.is_file(path);
        sources_.add_tree(path, holds_sources ? Use::read : Use::maybe);
        sources_.add_tree(path, Use::read, [&](const fs::path& file) {
          return sources_.is_file(file) && !is_named(file, {"*.java", "*.proto", "*.properties", "*.xml"});
        });
      }
    }
  }

  SourceSet& sources_;
  std::map<fs::path, std::unique_ptr<pugi::xml_document>> documents_;
  std::set<fs::path> added_;
};

}  // namespace

ProjectFolders add_maven_sources(SourceSet& sources, const fs::path& named, const PackageNames& packages) {
  MavenProject project(sources);
  const auto is_client = [&](const fs::path& pom) { return project.artifact_of(pom) == packages.at(0); };
  // The user may have named a module beside the client's.
  const auto start = find_folder(sources, named, [&](const fs::path& folder) { return is_client(folder / "pom.xml"); });
  const fs::path top = project.top_of(start.value_or(named) / "pom.xml");
  const std::set<fs::path> reactor = project.reactor_of(top);
  const auto client = std::ranges::find_if(reactor, is_client);
  if (client == reactor.end()) {
    throw UserError(named.string() + ": no pom.xml in it declares the artifact " + packages.at(0));
  }

  for (const fs::path& module : reactor) {
    for (const fs::path& pom : project.with_parents(module)) {
      sources.add(pom);
    }
  }
  sources.add_tree(top.parent_path() / ".mvn", Use::read,
                   [](const fs::path& path) { return is_named(path, {"wrapper"}); });
  for (const std::string& artifact : packages) {
    project.add_module(artifact, reactor);
  }
  return {client->parent_path(), top.parent_path()};
}

}  // namespace rmqconform
