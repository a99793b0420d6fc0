#include "base/errors.hpp"
#include "harness/checkouts/checkout_fixture.hpp"

namespace rmqconform {
namespace {

namespace fs = std::filesystem;

// A repository with a folder for each language, as apache/rocketmq-clients has.
class Monorepo : public CheckoutTest {
 protected:
  void SetUp() override {
    set_variable("GOWORK", "");
    put("repo/.gitignore", "generated*\nscratch/\n*.js\ndist/\nCargo.lock\n*.local\n");
    put("repo/.gitmodules", "[submodule \"protos\"]\n\tpath = protos\n");
    put("repo/protos/a.proto");

    put("repo/golang/go.mod", "module \"example.com/client\" // ours\n\nreplace (\n\tx.org/a => ../shared-go\n)\n");
    put("repo/golang/client.go", "import \"example.com/client/generated\"\n//go:embed version.txt \"with space\"\n");
    put("repo/shared-go/go.mod", "module x.org/a\nreplace x.org/b => ../unused-go\n");
    put("repo/unused-go/go.mod", "module x.org/b\n");

    put("repo/java/pom.xml", R"(<project><artifactId>all</artifactId>
        <parent><artifactId>company</artifactId><relativePath>../parents</relativePath></parent>
        <properties><top>${project.basedir}/../..</top></properties>
        <modules><module>client</module><module>api</module><module>proto</module><module>test</module></modules>
        <dependencyManagement><dependencies>
          <dependency><artifactId>test</artifactId></dependency></dependencies></dependencyManagement>
        <build><plugins><plugin><phase>test</phase><exclude>README.md</exclude></plugin></plugins></build></project>)");
    put("repo/parents/pom.xml", "<project><artifactId>company</artifactId></project>");
    put_module("client", "<dependencies><dependency><artifactId>api</artifactId></dependency></dependencies>");
    put_module("api", "<dependencies><dependency><artifactId>proto</artifactId></dependency></dependencies>");
    put_module("proto",
               "<build><plugins><plugin><protoSourceRoot>${top}/protos</protoSourceRoot></plugin></plugins></build>");
    put_module("test", "");

    put("repo/rust/Cargo.toml",
        "[workspace]\nmembers = [\n  \"crates/*\", # all\n]\n"
        "[patch.crates-io]\nx = { path = '../patched' }\n# y = { path = \"../unused-rust\" }\n");
    put("repo/rust/crates/client/Cargo.toml", "[package]\nname    = \"client\"\n");
    put("repo/rust/crates/client/src/lib.rs", "include_str!(\n\"../NOTES.md\");\n#[path = \"../other/x.rs\"]\nmod x;");
    put("repo/rust/crates/client/build.rs", R"(compile(&["../../../protos"], ".", ""))");
    put("repo/rust/crates/sibling/Cargo.toml", "[package]\nname = \"sibling\"\n[lib]\npath = \"code/lib.rs\"");
    put("repo/patched/Cargo.toml", "[package]\nname = \"x\"\n");
    put("repo/unused-rust/Cargo.toml", "[package]\nname = \"y\"\n");

    put("repo/nodejs/package.json", R"({"main": "dist/index.js", "files": ["dist", "proto", "src"],
        "scripts": {"tsc": "tsc -p tsconfig.prod.json", "build:grpc": "scripts/grpc.sh"},
        "dependencies": {"a": "^1.0.0", "b": "file:../shared-js"}})");
    put("repo/nodejs/tsconfig.json", R"({"extends": "../base", // shared
        "compilerOptions": {"outDir": "./dist"}, "include": ["src/**/*"],})");
    put("repo/nodejs/tsconfig.prod.json", R"({"extends": "./tsconfig.json"})");
    put("repo/base.json", "{}");
    put("repo/nodejs/src/index.ts", "// It's here\nimport '../proto/a_pb';\nimport data from \"../data.json\";");
    put("repo/shared-js/package.json", R"({"main": "main.js"})");

    put("repo/python/setup.py", "import versions\nsetup(description=open('README.md').read())");
    put("repo/python/rocketmq/__init__.py");
  }

  void put_module(const std::string& name, const std::string& rest) {
    put("repo/java/" + name + "/pom.xml", "<project><parent><artifactId>all</artifactId></parent><artifactId>" + name +
                                              "</artifactId>" + rest + "</project>");
  }

  void choose(const std::string& build_system) {
    const std::map<std::string, std::string> names = {{"go", "example.com/client"}, {"python", "rocketmq"}};
    build_system_ = build_system;
    packages_ = {names.contains(build_system) ? names.at(build_system) : "client"};
  }
};

TEST_F(Monorepo, Go) {
  choose("go");
  expect_sources({"repo/golang/go.sum", "repo/golang/client.go", "repo/golang/generated.go", "repo/golang/version.txt",
                  "repo/golang/with space", "repo/golang/generated/a.go", "repo/golang/a.s", "repo/shared-go/a.go"});
  expect_no_sources({"repo/golang/a_test.go", "repo/golang/scratch/a.go", "repo/golang/README.md",
                     "repo/protos/a.proto", "repo/unused-go/a.go", "repo/golang/testdata/a.go",
                     "repo/python/rocketmq/a.py"});
  expect_own_files_are_left_out({"repo", "repo/golang"});
}

TEST_F(Monorepo, AGoWorkspaceCountsIfTheClientIsPartOfIt) {
  choose("go");
  put("go.work", "go 1.22\nuse ./repo/shared-go\n");
  expect_no_sources({"go.work"});
  put("go.work", "go 1.22\nuse (\n\t./repo/golang\n\t./repo/shared-go // too\n)\nreplace y.org/c v1.0.0 => ./fork\n");
  put("fork/go.mod");
  expect_sources({"go.work", "go.work.sum", "fork/a.go", "repo/unused-go/a.go"});
  EXPECT_EQ(read().folders().workspace, at("repo").parent_path());
  set_variable("GOWORK", "off");
  expect_no_sources({"fork/a.go"});
}

TEST_F(Monorepo, AnAbsolutePathLeadsIntoTheCopy) {
  choose("go");
  put("repo/golang/go.mod", "module example.com/client\nreplace a => " + at("fork").string() + "\nreplace b => " +
                                at("fork2").string() + "\n");
  put("fork/go.mod");
  put("fork2/go.mod");
  expect_sources({"fork/a.go"});
  read().update_copy(at("copy"));
  EXPECT_EQ(get("copy/repo/golang/go.mod"),
            "module example.com/client\nreplace a => ../../fork\nreplace b => ../../fork2\n");
}

TEST_F(Monorepo, Maven) {
  choose("maven");
  expect_sources({"repo/java/pom.xml", "repo/parents/pom.xml", "repo/java/.mvn/maven.config", "repo/protos/a.proto",
                  "repo/protos/generated.proto", "repo/java/client/src/main/java/target/A.java",
                  "repo/java/api/src/main/java/generated/A.java", "repo/java/api/src/main/resources/a.local"});
  expect_no_sources({"repo/java/README.md", "repo/java/test/src/main/java/A.java", "repo/java/api/src/test/java/A.java",
                     "repo/java/client/target/classes/A.class", "repo/java/client/src/main/java/a.local",
                     "repo/protos/a.local", "repo/golang/a.go"});
  expect_own_files_are_left_out({"repo", "repo/java", "repo/java/client", "repo/protos"});
  for (const char* named : {"repo/java", "repo/java/client", "repo/java/test"}) {
    EXPECT_EQ(read(named).checksums(), read().checksums()) << named;
    EXPECT_EQ(read(named).folders().workspace, at("repo/java")) << named;
  }
}

TEST_F(Monorepo, Cargo) {
  choose("cargo");
  expect_sources({"repo/rust/Cargo.toml", "repo/rust/Cargo.lock", "repo/rust-toolchain.toml", "repo/.cargo/config.toml",
                  "repo/rust/crates/client/src/generated.rs", "repo/rust/crates/client/NOTES.md", "repo/protos/a.proto",
                  "repo/rust/crates/client/other/x.rs", "repo/rust/crates/sibling/code/a.rs",
                  "repo/patched/src/lib.rs"});
  expect_no_sources({"repo/rust/target/debug/a.rs", "repo/rust/scratch/a.rs", "repo/rust/crates/client/tests/a.rs",
                     "repo/rust/crates/client/README.md", "repo/unused-rust/src/lib.rs", "repo/golang/a.go"});
  expect_own_files_are_left_out({"repo", "repo/rust", "repo/rust/crates/client/src"});
  EXPECT_EQ(read("repo/rust/crates/client").checksums(), read().checksums());
}

TEST_F(Monorepo, TypeScript) {
  choose("npm");
  expect_sources({"repo/nodejs/package-lock.json", "repo/nodejs/tsconfig.prod.json", "repo/base.json",
                  "repo/nodejs/src/generated.ts", "repo/nodejs/data.json", "repo/nodejs/proto/a.proto",
                  "repo/nodejs/scripts/grpc.sh", "repo/shared-js/main.js"});
  expect_no_sources({"repo/nodejs/dist/index.js", "repo/nodejs/dist/index.d.ts", "repo/nodejs/proto/a_pb.js",
                     "repo/nodejs/proto/a_pb.d.ts", "repo/nodejs/src/index.js", "repo/nodejs/coverage/a.js",
                     "repo/nodejs/test/a.ts", "repo/nodejs/README.md", "repo/protos/a.proto", "repo/golang/a.go"});
  expect_own_files_are_left_out({"repo", "repo/nodejs", "repo/nodejs/src"});
}

TEST_F(Monorepo, ABuiltNodePackageIsItsOwnOutput) {
  choose("npm");
  fs::remove(at("repo/nodejs/tsconfig.json"));
  expect_sources({"repo/nodejs/dist/index.js", "repo/nodejs/dist/deep/a.js", "repo/nodejs/proto/a_pb.js"});
  expect_own_files_are_left_out({"repo/nodejs", "repo/nodejs/dist"});
}

TEST_F(Monorepo, AnNpmWorkspaceBringsTheMembersThatTheClientUses) {
  choose("npm");
  put("repo/package.json", R"({"workspaces": ["nodejs", "packages/*"]})");
  put("repo/packages/a/package.json", R"({"name": "a"})");
  put("repo/packages/c/package.json", R"({"name": "c"})");
  put("repo/packages/a/.gitignore", "!*.js");
  expect_sources({"repo/package-lock.json", "repo/packages/a/index.js", "repo/packages/a/loaded-by-name.js",
                  "repo/packages/c/package.json"});
  expect_no_sources({"repo/packages/c/index.js"});
  EXPECT_EQ(read("repo/nodejs").folders().workspace, at("repo"));
}

TEST_F(Monorepo, Python) {
  choose("python");
  expect_sources({"repo/python/setup.py", "repo/python/pyproject.toml", "repo/python/README.md",
                  "repo/python/versions.py", "repo/python/rocketmq/generated_pb2.py", "repo/python/rocketmq/data.txt",
                  "repo/python/b/__init__.py"});
  expect_no_sources({"repo/python/build/lib/rocketmq/a.py", "repo/python/dist/a.whl", "repo/python/notes.py",
                     "repo/python/rocketmq/a.local", "repo/python/rocketmq/__pycache__/a", "repo/golang/a.go"});
  expect_own_files_are_left_out({"repo", "repo/python", "repo/python/rocketmq"});
}

TEST_F(Monorepo, AnExportUnderAnotherNameIsTheSameBuild) {
  fs::copy(at("repo"), at("export"), fs::copy_options::recursive);
  put("repo/.git/HEAD");
  for (const auto& [build_system, folder] : std::map<std::string, std::string>{
           {"cargo", "rust"}, {"go", "golang"}, {"maven", "java"}, {"npm", "nodejs"}, {"python", "python"}}) {
    choose(build_system);
    EXPECT_EQ(read("export/" + folder).content_hash(), read().content_hash()) << build_system;
    EXPECT_THAT([&] { read("repo/protos"); }, testing::ThrowsMessage<UserError>(testing::HasSubstr("repo/protos")));
  }
}

TEST_F(Monorepo, AnEmptySubmoduleIsMissingOnlyForTheBuildsThatReadIt) {
  choose("maven");
  EXPECT_THAT(read().missing_submodules(), testing::IsEmpty());
  fs::remove(at("repo/protos/a.proto"));
  EXPECT_THAT(read("repo/java").missing_submodules(), testing::ElementsAre(at("repo/protos")));
  for (const char* build_system : {"go", "python", "npm"}) {
    choose(build_system);
    EXPECT_THAT(read().missing_submodules(), testing::IsEmpty()) << build_system;
  }
  fs::create_directory(at("repo/nodejs/proto"));
  fs::create_symlink("../../protos/a.proto", at("repo/nodejs/proto/a.proto"));
  EXPECT_THAT(read().missing_submodules(), testing::ElementsAre(at("repo/protos")));
}

}  // namespace
}  // namespace rmqconform
