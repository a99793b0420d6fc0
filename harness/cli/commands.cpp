#include "harness/cli/commands.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <boost/algorithm/string/erase.hpp>
#include <cerrno>
#include <csignal>
#include <iostream>
#include <regex>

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

// Leaves out CLI11's type names and the options that exclude each other. A wrong use gets its own message.
struct PlainHelp final : CLI::Formatter {
  std::string make_option_name(const CLI::Option* option, bool is_positional) const override {
    return boost::erase_all_copy(Formatter::make_option_name(option, is_positional), "{false}");
  }

  std::string make_option_opts(const CLI::Option* option) const override {
    static const std::regex range(":(U?INT in .*|FLOAT in .*|POSITIVE|NONNEGATIVE|FILE|DIR)$");
    static const std::regex number("^(U?INT|FLOAT)$");
    const std::string type = std::regex_replace(std::regex_replace(option->get_type_name(), range, ""), number, "N");
    const std::string usual = option->get_default_str();
    return option->get_items_expected_max() == 0
               ? ""
               : " " + type + (usual.empty() ? "" : "=" + usual) + (option->get_required() ? " (required)" : "");
  }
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
  CLI::App app("Tests Apache RocketMQ clients and applications against a fake cluster that injects faults.",
               "rmqconform");
  app.formatter(std::make_shared<PlainHelp>());
  app.set_version_flag("--version", "rmqconform " + std::string(version()));
  app.require_subcommand(0, 1);
  add_run(app);
  add_explore(app);
  add_prove(app);
  add_catalogue(app);
  add_drivers(app);
  add_serve(app);
  // Keep the other program's arguments from our parser, which would read some as lists or options.
  char** const end = argv + argc;
  char** const ours_end =
      argc > 1 && argv[1] == std::string_view("exec") ? std::find(argv, end, std::string_view("--")) : end;
  add_exec(app, {ours_end == end ? end : ours_end + 1, end});
  add_capture(app);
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
