// The Codegraph paper's experiment: a square matrix product, as a naive kernel and with each
// thread's inputs packed in a chunk, beside what codegraph does by default.
#include <fmt/format.h>

#include <cmath>

#include "baselines/kernels.hpp"
#include "sections.hpp"
#include "work.hpp"

namespace bench {
namespace {

constexpr int paper_rounds = 101;

double median_of(const std::function<double()>& measure) {
  std::vector<double> times(paper_rounds);
  for (double& time : times) time = measure();
  return median(times);
}

void measure_size(Results& results, int n) {
  results.begin(fmt::format("The paper's experiment: matmul {}", n));
  const std::size_t size = static_cast<std::size_t>(n) * static_cast<std::size_t>(n);
  const std::vector<float> a = random_values<float>(size);
  const std::vector<float> b = random_values<float>(size);
  std::vector<float> c;
  const auto left = cg::to_device("cuda", a);
  const auto right = cg::to_device("cuda", b);
  const auto product = cg::device_array<float>("cuda", size);
  const auto with_copies = [&](const std::string& name, const Action& run) {
    c.assign(size, NAN);
    run();
    check_matmul(name, a, b, c, n);
    results.add_time(name + ": with copies", race({run}, paper_rounds)[0]);
  };

  const Action naive = [&] {
    cuda_naive_product(static_cast<float*>(left.handle()), static_cast<float*>(right.handle()),
                       static_cast<float*>(product.handle()), n);
  };
  with_copies("naive", [&] {
    left.copy_from(a);
    right.copy_from(b);
    naive();
    product.copy_to(c);
  });
  results.add_time("naive: the kernel alone", median_of([&] { return cuda_seconds(naive); }));

  const cg::Program program = cg::lower(trace_matmul(n));
  for (const cg::Inputs inputs : {cg::Inputs::packed, cg::Inputs::in_place}) {
    const std::string name = inputs == cg::Inputs::packed ? "the paper's chunks" : "codegraph";
    cg::Options options{.backend = "cuda", .math = cg::Math::fast, .inputs = inputs};
    const cg::Function f = cg::compile(program, options);
    with_copies(name, [&] { f(a, b, c); });

    options.profile = true;
    const cg::Function profiled = cg::compile(program, options);
    const auto launch_time = [&](std::size_t launch) {
      return median_of([&] {
        profiled(left, right, product);
        return profiled.report().launch_seconds.at(launch);
      });
    };
    results.add_time(name + ": the kernel alone", launch_time(profiled.report().launches - 1));
    if (inputs == cg::Inputs::packed) results.add_time(name + ": packing them", launch_time(0));
  }
}

}  // namespace

void measure_paper(Results& results) {
  for (const int n : {20, 128, 256}) measure_size(results, n);
}

}  // namespace bench
