#include "emitted/built.hpp"

#include "system/subprocess.hpp"

namespace test {
namespace {

cg::EmitOptions for_target(cg::EmitOptions options) {
  options.target = target();
  return options;
}

}  // namespace

std::string target() {
  std::string name = compiles_cuda() ? "cuda" : backend();
  if (name == "cuda" && !cg::detail::find_program("nvcc")) skip_run("there is no nvcc");
  return name;
}

Built::Built(const cg::Saved& saved, cg::EmitOptions options, Words compiler)
    : BuiltSources(saved, for_target(std::move(options)), std::move(compiler)) {}

int Built::call(std::size_t count, const cg::Sizes& sizes, Arrays& arrays) const {
  std::vector<void*> pointers;
  for (cg::DynamicArray& array : arrays) pointers.push_back(array.bytes().data());
  return call(count, sizes, pointers);
}

void Built::check(std::size_t count, const cg::Sizes& sizes, double tolerance) const {
  check(count, sizes, random_arrays(program(sizes).arguments(), count), tolerance);
}

void Built::check(std::size_t count, const cg::Sizes& sizes, const Arrays& given,
                  double tolerance) const {
  REQUIRE((find<void()>(name) != nullptr));
  if (compiles_cuda()) return;
  const cg::Function reference = cg::compile(program(sizes), {.backend = "interpreter"});
  Arrays expected = given;
  const std::vector<std::size_t> failed =
      failed_instances([&] { reference.apply(count, expected); });
  Arrays results = given;
  const int status = call(count, sizes, results);
  CAPTURE(count);
  CHECK_MESSAGE(status == (failed.empty() ? 0 : 1), error());
  CHECK(failures() == failed);
  const cg::Comparison found = cg::compare(reference.arguments(), results, expected);
  CHECK_MESSAGE((found || (tolerance > 0 && found.error <= tolerance)), found);
}

}  // namespace test
