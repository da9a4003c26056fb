// Emitted kernels give the interpreter's results, for every kind of program.
#include <deque>
#include <future>
#include <thread>

#include <codegraph/codegen/generate.hpp>

#include "emitted/built.hpp"
#include "support/scalable.hpp"
#include "support/simulations.hpp"
#include "workloads/instances.hpp"

namespace {

/// Each costs a compilation, so only CODEGRAPH_TEST_ALL asks for all of them.
template <class Item, class Make, class Check>
void build_some(const std::vector<Item>& items, Make make, Check check) {
  const auto build = [](const cg::Saved& saved) { return std::make_unique<test::Built>(saved); };
  std::size_t stride = test::compiles_cuda() ? 40 : 12;
  if (std::getenv("CODEGRAPH_TEST_ALL") != nullptr) stride = 1;
  std::deque<std::future<std::unique_ptr<test::Built>>> building;
  for (std::size_t next = 0, at = 0; at < items.size(); at += stride) {
    for (; next < items.size() && building.size() < std::thread::hardware_concurrency();
         next += stride)
      building.push_back(std::async(std::launch::async, build, make(items[next])));
    CAPTURE(items[at].name);
    CHECK_NOTHROW(check(items[at], *building.front().get()));
    building.pop_front();
  }
}

}  // namespace

TEST_CASE("emitted simulations are exact, alone and in batches") {
  build_some(
      test::all_simulations(12, 5), [](const test::Simulation& one) { return one.trace(); },
      [](const test::Simulation& /*one*/, const test::Built& built) {
        for (const std::size_t count : {1, 3, 1, 37}) built.check(count);
      });
}

TEST_CASE("an emitted family is exact at sizes that were never traced") {
  std::vector<test::Scalable> all = test::products();
  all.insert(all.end(), test::stencils().begin(), test::stencils().end());
  all.insert(all.end(), test::other_scalables().begin(), test::other_scalables().end());
  build_some(
      all, [](const test::Scalable& one) { return one.family(); },
      [](const test::Scalable& one, const test::Built& built) {
        built.check(1, one.sizes);
        built.check(3, one.family().fitted_on().front());
      });
}

TEST_CASE("emitted fast arithmetic reassociates, within rounding") {
  const test::Scalable& product = test::products().front();
  const test::Built built(product.family().at(product.sizes), {.math = cg::Math::fast});
  built.check(1, {}, 1e-5);
  built.check(2, {}, 1e-5);
}

TEST_CASE("emitted functions are within their bounds, in a batch that outgrows the cache") {
  const std::vector<double> option{1, 1, 1};
  const test::Built built(
      cg::trace([](auto x, auto rate,
                   auto y) { workloads::black_scholes(x.data(), rate, rate / 2, y.data()); },
                cg::in("option", option), cg::param("rate", 0.1),
                cg::out("price", std::span(option).first(2))));
  built.check(1, {}, 1e-13);
  built.check(cg::detail::cached_bytes / (5 * sizeof(double)) + 2, {}, 1e-13);
}
