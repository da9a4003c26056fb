// Advice as rows of plain text, which the terminal and the page both show.
#pragma once

#include <codegraph/advise.hpp>

namespace codegraph::detail {

/// The first row has the headings.
using Table = std::vector<std::vector<std::string>>;

std::string heading_of(const Advice& advice);

/// One sentence: whether to offload the whole.
std::string verdict_of(const Advice& advice);

/// A name and a value in each row, with no headings.
Table figures_of(const Advice::Part& part);

Table predictions_of(const Advice::Part& part);
Table ranking_of(const Advice& advice);

/// It has only its headings unless the advice is of a family, and there is a device.
Table break_even_sizes_of(const Advice& advice);

}  // namespace codegraph::detail
