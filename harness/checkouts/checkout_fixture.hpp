#pragma once

#include "harness/checkouts/checkout.hpp"
#include "harness/checkouts/files_fixture.hpp"

namespace rmqconform {

class CheckoutTest : public FilesTest {
 protected:
  Checkout read(const Path& named = "repo") const { return Checkout(at(named), build_system_, packages_); }

  // A new line in each file, which is made if need be, must give the build another identity.
  void expect_sources(std::initializer_list<const char*> files) const {
    for (const char* file : files) {
      const std::string before = read().content_hash();
      put(file, get(file) + " \n");
      EXPECT_NE(read().content_hash(), before) << file;
    }
  }

  void expect_no_sources(std::initializer_list<const char*> files) const {
    for (const char* file : files) {
      const std::string before = read().content_hash();
      put(file, get(file) + "more\n");
      EXPECT_EQ(read().content_hash(), before) << file;
    }
  }

  // Writing our own files into each folder must not even start a build.
  void expect_own_files_are_left_out(std::initializer_list<const char*> folders) const {
    const std::string before = read().checksums();
    for (const Path folder : folders) {
      put(folder / "shard-1.json", R"({"schema": 1, "verdict": "pass", "scenarios": []})");
      put(folder / "any name", R"({"schema": 1, "verdict": "fail"})");
      put(folder / "known.json", R"({"schema": 1, "failures": []})");
      put(folder / "findings/one.json", R"({"title": "A finding", "steps": []})");
      put(folder / "junit.xml", "<?xml version=\"1.0\"?>\n<testsuites name=\"rmqconform node@1\">");
      put(folder / "page.html", "<!doctype html><title>FAIL: node@1 - RocketMQ conformance</title>");
      put(folder / "summary.md", "## RocketMQ conformance of `node@1`: FAIL");
      put(folder / "output.txt", "Judging node 1.0.8 on 1 scenario");
      for (const char* artifact : {"journal.jsonl", "client.log", "traffic.pcap"}) {
        put(folder / "artifacts/send/x" / artifact);
      }
      put(folder / "cache/drivers/CACHEDIR.TAG");
      put(folder / "cache/drivers/x/source.go");
      EXPECT_EQ(read().checksums(), before) << folder;
    }
  }

  std::string build_system_;
  PackageNames packages_;
};

}  // namespace rmqconform
