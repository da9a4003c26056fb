// Those of the workloads that are run both as one trace and as a family.
#pragma once

#include "contest/contest.hpp"

namespace bench {

using Entrants = std::vector<Entrant<float>>;

Entrants heat_entrants(const Arena& arena, int n, int sweeps);
Entrants gravity_entrants(const Arena& arena, int n);
Entrants normal_product_entrants(const Arena& arena, int n);

}  // namespace bench
