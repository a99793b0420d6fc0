// The part of scripts/bench that speaks the protocols. Only that script runs it.
#include <malloc.h>

#include <cstdio>
#include <string>
#include <vector>

#include "benchmarks/sections.hpp"

namespace rmqconform::bench {
namespace {

// RMQCONFORM FLOOR SECTION ARGUMENT...
void run_section(const std::vector<std::string>& words) {
  const Programs programs{words.at(0), words.at(1)};
  const std::string& section = words.at(2);
  const auto argument = [&](size_t index) { return words.at(3 + index); };
  const auto real = [&] {
    return Server{.nameserver = "127.0.0.1:9876",
                  .broker = "127.0.0.1:10911",
                  .proxy = "127.0.0.1:8081",
                  .processes = {std::stoi(argument(0)), std::stoi(argument(1)), std::stoi(argument(2))}};
  };
  if (section == "targets") {
    print_targets(programs, real(), std::stod(argument(3)));
  } else if (section == "messages") {
    print_messages(programs, real(), {words.begin() + 7, words.end()});
  } else if (section == "scaling") {
    print_scaling(programs, words.size() > 3 ? argument(0) : "");
  } else if (section == "soak") {
    print_soak(programs, std::stod(argument(0)));
  } else {
    require(section == "write-capture", "the name of a section");
    write_grpc_capture(argument(0), std::stoull(argument(1)));
  }
}

}  // namespace
}  // namespace rmqconform::bench

int main(int argc, char** argv) {
  // Otherwise each copy of a large message takes fresh pages, and the client costs more than either server.
  mallopt(M_TOP_PAD, 64 << 20);
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  try {
    rmqconform::bench::run_section({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "bench: %s\n", error.what());
    return 2;
  }
}
