#include "harness/cli/commands.hpp"

int main(int argc, char** argv) {
  return rmqconform::cli::main(argc, argv);
}
