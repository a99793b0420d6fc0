#include "harness/clients/cache.hpp"

#include "base/errors.hpp"
#include "harness/clients/build_fixture.hpp"

namespace rmqconform {
namespace {

class DriverCache : public ToyClientTest {
 protected:
  // A driver of a little over 1 MiB, with no work folder.
  DriverProgram use(const std::string& name) {
    put("drivers/toy/driver.json", "{}");
    put(name + "/compile", "head -c 1048576 /dev/urandom >filler; echo " + name);
    return build(at(name));
  }

  static std::string cached() {
    std::string names;
    for (const CacheItem& item : measure_cache()) {
      names += item.description.back();
    }
    return names;
  }
};

TEST_F(DriverCache, AboveItsLimitItDropsWhatWasUsedLongestAgo) {
  set_variable("RMQCONFORM_CACHE_LIMIT", "4.9M");
  for (const char* name : {"a", "b", "c", "d", "a"}) {
    use(name);
  }
  EXPECT_EQ(cached(), "bcda");
  use("e");
  EXPECT_EQ(cached(), "dae");
}

TEST_F(DriverCache, ADriverInUseStays) {
  set_variable("RMQCONFORM_CACHE_LIMIT", "1K");
  const DriverProgram running = use("a");
  use("b");
  EXPECT_EQ(output_of(use("c")), "c\n");
  EXPECT_EQ(cached(), "ac");
  EXPECT_FALSE(remove_from_cache(measure_cache().front()));
  EXPECT_EQ(output_of(running), "a\n");
}

TEST_F(DriverCache, FilesThatEntriesShareCountOnce) {
  put("a/compile", R"(head -c 4194304 /dev/urandom >"$WORK_FOLDER/big"; ln "$WORK_FOLDER/big" .)");
  build(at("a"));
  EXPECT_EQ(total_bytes(measure_cache()) >> 20U, 4);
}

TEST_F(DriverCache, ItsLimitIsASizeWithAUnit) {
  for (const char* size : {"1536M", "1.5G", "1.5 GB", "1.5gib"}) {
    set_variable("RMQCONFORM_CACHE_LIMIT", size);
    EXPECT_EQ(cache_limit_bytes(), uint64_t{1536} << 20U) << size;
  }
  for (const char* size : {"10", "G", "-1G", "nanG", "1 GX", "lots"}) {
    set_variable("RMQCONFORM_CACHE_LIMIT", size);
    EXPECT_THAT(cache_limit_bytes, testing::ThrowsMessage<UserError>(testing::HasSubstr("such as 500M"))) << size;
  }
}

}  // namespace
}  // namespace rmqconform
