#include "parser/manual.hpp"

#include <fmt/format.h>

namespace codegraph::cli {
namespace {

constexpr std::string_view manual_opening = R"(.TH CODEGRAPH 1 "" "codegraph {0}" "User Commands"
.SH NAME
codegraph \- inspect, run and compile saved graphs of numeric code
.SH SYNOPSIS
.B codegraph
.I COMMAND
.RI [ OPTIONS ]
.br
.B codegraph
.BR \-\-help " | " \-\-version
.SH DESCRIPTION
{1}
.SH COMMANDS
)";

constexpr std::string_view manual_ending = R"(.SH EXIT STATUS
0 is success, 1 a failure, and 2 a wrong call.
Output files appear whole or not at all.
.SH FILES
.TP
.I $XDG_CACHE_HOME/codegraph
Compiled kernels. Without that variable they are in
.IR ~/.cache/codegraph .
.SH SEE ALSO
.BR dot (1),
and the manual in
.IR share/doc/codegraph .
)";

std::string as_roff(std::string_view text) {
  constexpr std::string_view special = "-\\\n'";
  constexpr std::array<std::string_view, 4> escapes{"\\-", "\\e", "\n\\&", "\\(aq"};
  std::string escaped = "\\&";
  for (const char& c : text) {
    const std::size_t at = special.find(c);
    escaped += at < escapes.size() ? escapes[at] : std::string_view(&c, 1);
  }
  return escaped;
}

void add_command(const CLI::App& command, const std::string& name, std::string& page) {
  std::string usage = name;
  std::string options;
  for (const CLI::Option* option : command.get_options()) {
    if (option == command.get_help_ptr()) continue;
    const std::string tag = option->get_positional()
                                ? option->get_name()
                                : option->get_name(false, true) + ' ' + option->get_option_text();
    if (option->get_required()) usage += ' ' + tag;
    options +=
        fmt::format(".TP\n\\fB{}\\fR\n{}\n", as_roff(tag), as_roff(option->get_description()));
  }
  page +=
      fmt::format(".SS {}\n{}\n{}", as_roff(usage), as_roff(command.get_description()), options);
  if (!command.get_footer().empty())
    page += fmt::format(".PP\n.nf\n{}\n.fi\n", as_roff(command.get_footer()));
  for (const CLI::App* inner : command.get_subcommands({}))
    add_command(*inner, name + ' ' + inner->get_name(), page);
}

}  // namespace

std::string manual_page(const CLI::App& app) {
  std::string page = fmt::format(manual_opening, CODEGRAPH_VERSION, as_roff(app.get_description()));
  for (const CLI::App* command : app.get_subcommands({}))
    add_command(*command, command->get_name(), page);
  return page + std::string(manual_ending);
}

}  // namespace codegraph::cli
