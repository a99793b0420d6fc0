#include "base/errors.hpp"
#include "harness/checkouts/checkout_fixture.hpp"
#include "harness/checkouts/ignore_rules.hpp"

namespace rmqconform {
namespace {

namespace fs = std::filesystem;

using AnyCheckout = CheckoutTest;

TEST_F(AnyCheckout, HoldsEveryFileButOursAndDerivedOnes) {
  put("repo/compile");
  expect_sources({"repo/compile", "repo/deep/data.bin", "repo/settings.json"});
  expect_no_sources({"repo/node_modules/x", "repo/.git/HEAD", "repo/.compile.swp", "repo/build.log"});
  expect_own_files_are_left_out({"repo", "repo/deep"});
}

TEST_F(AnyCheckout, AnIgnoredFileIsInTheCacheKeyButNotInTheIdentity) {
  put("repo/.gitignore", "generated/\n");
  put("repo/compile");
  const std::string before = read().checksums();
  expect_no_sources({"repo/generated/code"});
  EXPECT_NE(read().checksums(), before);
}

TEST_F(AnyCheckout, TheRulesOfARepositoryAroundItDoNotHideAllOfIt) {
  put(".git/HEAD");
  put(".gitignore", "/repo/\n");
  put("repo/compile");
  expect_sources({"repo/compile"});
}

TEST_F(AnyCheckout, LinksAreFollowedAndALoopEnds) {
  put("repo/compile");
  put("elsewhere/file");
  put("elsewhere/folder/file");
  fs::create_symlink("../elsewhere/file", at("repo/file"));
  fs::create_directory_symlink(at("elsewhere/folder"), at("repo/folder"));
  fs::create_directory_symlink("..", at("repo/above"));
  fs::create_directory_symlink(".", at("elsewhere/folder/loop"));
  fs::create_symlink("nothing", at("repo/dangling"));
  EXPECT_EQ(read().sources().files().size(), 3);
  expect_sources({"elsewhere/file", "elsewhere/folder/file"});
}

TEST_F(AnyCheckout, APackageIsKnownByItsPlainSha256) {
  put("client.tgz", "abc");
  EXPECT_EQ(read("client.tgz").content_hash(),
            "sha256:ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  EXPECT_THAT([] { Checkout("/dev/null"); },
              testing::ThrowsMessage<UserError>(testing::HasSubstr("neither a regular file nor a folder")));
}

TEST_F(AnyCheckout, ACopyFollowsEveryChangeAndKeepsWhatIsRight) {
  for (const char* file : {"same", "edited", "deleted", "spoilt", "becomes-folder", "becomes-file/x", "pom.xml"}) {
    put(Path("repo") / file);
  }
  put("repo/code/target/Deleted.java");
  read().update_copy(at("copy"));
  const FileStamp same = stamp_of(at("copy/same"));
  fs::create_hard_link(at("copy/edited"), at("held-by-a-driver"));

  put("repo/edited", "next");
  put_program("repo/program", "");
  for (const char* path : {"deleted", "becomes-folder", "becomes-file", "code"}) {
    fs::remove_all(at("repo") / path);
  }
  put("repo/becomes-folder/x");
  put("repo/becomes-file");
  for (const char* file : {"spoilt", "left/over", "node_modules/x", "target/x"}) {
    put(Path("copy") / file, "by the build");
  }
  read().update_copy(at("copy"));

  EXPECT_EQ(read("copy").checksums(), read().checksums());
  EXPECT_EQ(stamp_of(at("copy/same")), same);
  EXPECT_EQ(get("held-by-a-driver"), "text");
  EXPECT_EQ(get("copy/node_modules/x") + get("copy/target/x"), "by the buildby the build");
  EXPECT_FALSE(fs::exists(at("copy/left")));
}

TEST_F(AnyCheckout, AFileThatChangedAfterItWasHashedIsNotCopied) {
  put("repo/compile");
  const Checkout checkout = read();
  put("repo/compile", "next");
  EXPECT_THAT([&] { checkout.update_copy(at("copy")); },
              testing::ThrowsMessage<UserError>(testing::HasSubstr("compile changed while it was being copied")));
}

TEST_F(AnyCheckout, TheOutputOfThisRunMayGoIntoIt) {
  put("repo/compile");
  put("repo/output.txt", "");
  const Checkout checkout = read();
  put("repo/output.txt", "Building the driver for toy");
  checkout.update_copy(at("copy"));
  EXPECT_EQ(read().content_hash(), checkout.content_hash());
}

TEST_F(AnyCheckout, IgnoreRulesAreGits) {
  put(".gitignore", "# note\r\n*.o\r\n!keep.o\n/top\nout/\ndoc/**/*.pdf\n!out/again\n");
  put("sub/.gitignore", "!*.o\nlocal\n");
  IgnoreRules rules(at("repo").parent_path());
  for (const char* file :
       {"a.o", "x/a.o", "top", "x/out/a", "out/again", "doc/a.pdf", "doc/x/y/a.pdf", "sub/x/local"}) {
    EXPECT_TRUE(rules.ignores(at(file))) << file;
  }
  for (const char* file : {"a.c", "keep.o", "x/top", "out", "x/doc/a.pdf", "sub/a.o", "local", "# note"}) {
    EXPECT_FALSE(rules.ignores(at(file))) << file;
  }
}

}  // namespace
}  // namespace rmqconform
