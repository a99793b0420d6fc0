#include "harness/cli/commands.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cerrno>
#include <csignal>
#include <iostream>

#include <sys/stat.h>
#include <unistd.h>
#include "base/errors.hpp"
#include "base/text.hpp"

namespace rmqconform::cli {
namespace {

constexpr int could_not_judge = 2;

struct Finished {
  int status;
};

}  // namespace

std::string_view version() {
  return RMQCONFORM_VERSION;
}

std::string_view program_name() {
  return program_invocation_name;
}

void flush_standard_output() {
  struct stat output{};
  const bool has_reader = fstat(STDOUT_FILENO, &output) == 0 && (S_ISFIFO(output.st_mode) || S_ISSOCK(output.st_mode));
  if (!std::cout.flush() && !has_reader) {
    throw UserError("cannot write to standard output; is the disk full?");
  }
}

void on_run(CLI::App& command, std::function<int()> action) {
  command.callback([action = std::move(action)] {
    const int status = action();
    flush_standard_output();
    throw Finished{status};
  });
}

int main(int argc, char** argv) {
  std::signal(SIGPIPE, SIG_IGN);
  CLI::App app("Judges Apache RocketMQ clients against a fake cluster that can be told to misbehave.", "rmqconform");
  app.set_version_flag("--version", "rmqconform " + std::string(version()));
  app.require_subcommand(0, 1);
  add_capture(app);
  add_run(app);
  add_explore(app);
  add_prove(app);
  add_catalogue(app);
  add_drivers(app);
  add_serve(app);
  // The words of another program's command must not meet our parser, which takes some for lists or options.
  char** const end = argv + argc;
  char** const ours_end =
      argc > 1 && argv[1] == std::string_view("exec") ? std::find(argv, end, std::string_view("--")) : end;
  add_exec(app, {ours_end == end ? end : ours_end + 1, end});
  add_minimize(app);
  add_report(app);
  // Set last, since a subcommand would inherit it.
  app.footer(
      "Examples:\n"
      "  rmqconform run 'send/not-ok*' --client node\n"
      "  rmqconform serve --topic Orders\n"
      "  rmqconform run --help");

  try {
    app.parse(static_cast<int>(ours_end - argv), argv);
    std::cerr << app.help();
  } catch (const Finished& finished) {
    return finished.status;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : could_not_judge;
  } catch (const std::exception& error) {
    std::cerr << "rmqconform: " << printable(error.what(), "\n\t") << '\n';
  }
  return could_not_judge;
}

}  // namespace rmqconform::cli
