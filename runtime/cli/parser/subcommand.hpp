// The options that subcommands have in common, and the checks of their values.
#pragma once

#include <fmt/format.h>
#include <CLI/CLI.hpp>

#include <codegraph/backends.hpp>

#include "commands.hpp"

namespace codegraph::cli {

inline std::string check_backend(const std::string& text) {
  try {
    check_backend_name(text);
    return "";
  } catch (const Error& error) {
    return error.what();
  }
}

inline std::string check_whole(const std::string& text) {
  if (text.empty() || text.find_first_not_of("0123456789") != std::string::npos)
    return fmt::format("'{}' is not a whole number", text);
  return text.size() < 19 ? "" : fmt::format("'{}' is too large", text);
}

inline std::string check_positive(const std::string& text) {
  return text.find_first_not_of('0') == std::string::npos ? "it must be at least 1"
                                                          : check_whole(text);
}

inline std::string check_not_negative(const std::string& text) {
  return text.starts_with('-') ? "it must not be negative" : "";
}

/// One subcommand, to which groups of options are added.
class Subcommand {
 public:
  Subcommand(CLI::App& app, Request& request) : app_(app), request_(request) {}

  template <class Value>
  CLI::Option* option(const std::string& names, const std::string& shown, Value& value,
                      const std::string& help) {
    return app_.add_option(names, value, help)->option_text(shown)->allow_extra_args(false);
  }

  Subcommand& flag(const std::string& name, bool& value, const std::string& help) {
    app_.add_flag(name, value, help);
    return *this;
  }

  Subcommand& file(const std::string& name = "FILE") {
    option(name, " ", request_.file, "A .cgraph, DOT or GraphML file")->required();
    option("--size", "NAME=N", request_.sizes, "One of a family's sizes");
    return *this;
  }

  Subcommand& math() {
    app_.add_option_function<std::string>(
            "--math",
            [&math = request_.math](const std::string& name) {
              math = name == "fast" ? Math::fast : Math::exact;
            },
            "exact (the default) keeps every bit; fast may fuse and reassociate")
        ->check(CLI::IsMember({"exact", "fast"}))
        ->option_text("exact|fast");
    return *this;
  }

  Subcommand& data() {
    option("--in", "NAME=FILE", request_.inputs,
           "An input, in .npy or CSV with one instance a row; - is the standard input");
    option("--param", "NAME=VALUE", request_.params,
           "An input that all instances share: a number, several with commas, or a file");
    option("--count", "N", request_.count, "How many instances, if no file says")
        ->check(check_whole);
    option("--decimal", ".|,", request_.decimal,
           "The decimal mark of CSV files in which it is ambiguous")
        ->check([](const std::string& mark) {
          return mark == "." || mark == "," ? "" : "it must be . or ,";
        });
    return math();
  }

  Subcommand& backends() {
    option("--backend", "NAME", request_.backends, "Only this back end; it may be repeated")
        ->check(check_backend);
    return *this;
  }

  Subcommand& tolerance() {
    option("--tolerance", "X", request_.tolerance,
           "As a share of an output's largest value. By default 0, but 1e-9 (1e-3 with float32) "
           "for --math fast or a function such as sin")
        ->check(check_not_negative);
    return *this;
  }

  Subcommand& random_data_on_all_backends() {
    option("--seed", "N", request_.seed, "For the inputs that are not given, which are random")
        ->check(check_whole);
    return backends().data();
  }

 private:
  CLI::App& app_;
  Request& request_;
};

}  // namespace codegraph::cli
