#pragma once

#include <string>

#include <CLI/CLI.hpp>

namespace codegraph::cli {

/// The man page, made of what the help says so that the two cannot differ.
std::string manual_page(const CLI::App& app);

}  // namespace codegraph::cli
