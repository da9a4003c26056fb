// What the code in the manual takes for granted. A page's own namespace comes before the rest.
#pragma once

#include <iostream>
#include <map>

#include <codegraph/codegraph.hpp>
#include <codegraph/random.hpp>

#include "workloads/dense.hpp"

namespace cg = codegraph;
using workloads::matmul;

extern cg::Function f;
extern cg::Graph graph;
extern std::vector<double> x, y, xs, ys;
extern std::size_t count;
extern int n;

inline const auto add = [](auto a, auto b) { return a + b; };
inline const cg::Reduce sum(add);
inline const cg::Map square([](auto a) { return a * a; });

namespace page_tracing {
inline const auto body = [](auto both) { both[0] *= 2; };
}  // namespace page_tracing

namespace page_running {
using page_tracing::body;
}

namespace page_branches {
inline const auto body = [](auto in, auto out) { out[0] = in[0] > 0 ? in[0] : -in[0]; };
using T = cg::Real<double>;
extern std::span<const T> table, in;
extern std::span<T> out;
extern T u, v;
extern int size;
extern std::uint64_t seed;
T costly(T);
}  // namespace page_branches

namespace page_sizes {
extern std::vector<float> a, b, c;
cg::Graph tracer(int, int);
}  // namespace page_sizes

namespace page_skeletons {
extern cg::Matrix<double> matrix, soft, image;
extern cg::Vector<double> other;
extern std::vector<cg::Vector<double>> inputs, outputs;
extern double factor, offset;
inline const cg::Map scale([](auto a, auto by) { return a * by; });
inline const cg::Map shift(add);
inline const cg::MapOverlap blur([](auto w) { return w(-2, 0) + w(0, 2); });
}  // namespace page_skeletons

namespace page_containers {
inline const cg::MapOverlap smooth([](auto w) { return w[-1] + w[1]; });
}  // namespace page_containers

namespace page_host_calls {
extern std::map<double, double> table;
extern cg::Real<double> density;
extern cg::Int material;
std::pair<double, bool> eos(double, int);
}  // namespace page_host_calls

namespace page_README {
using page_host_calls::table;
}

namespace page_scale {
extern std::size_t step;
extern std::vector<double> all_x;
}  // namespace page_scale
