#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace CLI {
class App;
}

namespace rmqconform::cli {

int main(int argc, char** argv);
std::string_view version();
// The program as the user called it, for commands that we print.
std::string_view program_name();

// Throws UserError if any of it was lost, as on a full disk. A closed pipe, as with `head`, is not an error.
void flush_standard_output();

// Makes `action` what `command` does. It returns the exit status; an exception from it is printed and exits 2.
void on_run(CLI::App& command, std::function<int()> action);

// Each adds its subcommands, and lives in the file of that name.
void add_capture(CLI::App& app);
void add_run(CLI::App& app);
void add_explore(CLI::App& app);
void add_prove(CLI::App& app);
void add_catalogue(CLI::App& app);
void add_drivers(CLI::App& app);
void add_exec(CLI::App& app, std::vector<std::string> words);  // Those after "--".
void add_minimize(CLI::App& app);
void add_report(CLI::App& app);
void add_serve(CLI::App& app);

}  // namespace rmqconform::cli
