#pragma once

#include "backend.hpp"

namespace codegraph::detail {

/// A back end that shares each batch among others, of which there are several. Its calls' arrays
/// are on the host.
std::shared_ptr<Backend> make_split(std::string name,
                                    std::vector<std::shared_ptr<Backend>> members);

/// For the report: the name of each member, with so many times its share.
std::vector<Share> name_shares(const Backend& split, std::span<const std::size_t> shares,
                               std::size_t times = 1);

}  // namespace codegraph::detail
