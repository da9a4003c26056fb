// A call in pieces. Several threads each take a piece, copy it in, run it and copy it out, so that
// one's copies overlap another's kernels. A piece that asks the host something is parked, and its
// thread takes another. The caller's thread serves the requests.
#pragma once

#include "pieces/cutting.hpp"

namespace codegraph::detail {

/// Returns the instances that failed a guard, in order. If it throws `NoRoom`, it has written
/// nothing. After any other exception, each instance is complete or else untouched.
std::vector<Failure> run_in_pieces(const Course& course, const Call& call);

}  // namespace codegraph::detail
