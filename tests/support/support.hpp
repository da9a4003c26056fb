// What the suites share.
#pragma once

#include <doctest/doctest.h>

#include <cmath>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <optional>
#include <ostream>
#include <random>
#include <string>
#include <typeinfo>
#include <vector>

#include <codegraph/codegraph.hpp>

namespace cg = codegraph;

namespace test {

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double nan = std::numeric_limits<double>::quiet_NaN();

/// Takes the back end from the command line, or skips the whole run if it is absent.
void choose_backend(const std::string& name);

/// The back end that runs the programs.
const std::string& backend();

/// Whether `compile` also puts each program through NVRTC.
bool compiles_cuda();

/// Ends the run, which CTest then shows as skipped.
[[noreturn]] void skip_run(const std::string& reason);

/// Compiles for the back end under test, and checks that it is the one that will run.
cg::Function compile(const cg::Graph& graph, cg::Math math = cg::Math::exact,
                     cg::Inputs inputs = cg::Inputs::in_place);

cg::Function compile(const cg::Program& program, const cg::Options& options);
cg::FamilyFunction compile(const cg::Family& family, const cg::Options& options);

/// What a graph is after a trip through a file's bytes.
cg::Graph reloaded(const cg::Graph& graph);

template <class Body, class... Arguments>
cg::Function build(Body body, const Arguments&... arguments) {
  return test::compile(cg::trace(body, arguments...));
}

template <class Body, class... Arguments>
cg::Function jit(Body body, const Arguments&... arguments) {
  return cg::jit({.backend = backend()}, std::move(body), arguments...);
}

/// One that learns nothing, and so runs every other path on the host.
template <class Body, class... Arguments>
cg::Function jit_without_learning(Body body, const Arguments&... arguments) {
  return cg::jit({.backend = backend(), .recompilations = 0}, body, arguments...);
}

/// The instances that `action` throws a `GuardError` for.
template <class Action>
std::vector<std::size_t> failed_instances(Action action) {
  try {
    action();
  } catch (const cg::GuardError& error) {
    return error.instances();
  }
  return {};
}

template <class T = double>
std::vector<T> random_values(std::size_t size, double low = -1, double high = 1) {
  static thread_local std::mt19937_64 engine(2024);
  std::uniform_real_distribution<double> distribution(low, high);
  std::vector<T> values(size);
  for (T& value : values) value = static_cast<T>(distribution(engine));
  return values;
}

/// Reals from 1 to 2, and integers from 0 to 3.
std::vector<cg::DynamicArray> random_arrays(std::span<const cg::Argument> arguments,
                                            std::size_t count);

/// What a body with one array in and one out gives for a batch, on plain numbers.
template <class T, class Body>
std::vector<T> run_plainly(const Body& body, const std::vector<T>& x, std::size_t inputs,
                           std::size_t outputs, T unwritten = 0) {
  std::vector<T> y(x.size() / inputs * outputs, unwritten);
  for (std::size_t at = 0; at < x.size() / inputs; ++at)
    body(std::span(&x[at * inputs], inputs), std::span(&y[at * outputs], outputs));
  return y;
}

template <class T>
struct BothWays {
  cg::Function f;
  std::vector<T> actual;
  std::vector<T> expected;
};

/// Runs such a batch in kernels too, traced from its first instance. Unless it `learns`, no guard
/// may fail.
template <class T, class Body>
BothWays<T> run_both_ways(const Body& body, const std::vector<T>& x, std::size_t inputs,
                          std::size_t outputs, bool learns = false) {
  const std::vector<T> example(outputs);
  const auto in = cg::in("x", std::span(x).first(inputs));
  const auto out = cg::out("y", example);
  const cg::Function f = learns ? test::jit(body, in, out) : test::build(body, in, out);
  std::vector<T> y(x.size() / inputs * outputs);
  f.batch(x.size() / inputs, x, y);
  return {f, y, run_plainly(body, x, inputs, outputs)};
}

/// Equal bits, or both NaN.
template <class T>
bool is_same(T a, T b) {
  return cg::detail::to_bits(a) == cg::detail::to_bits(b) || (std::isnan(a) && std::isnan(b));
}

template <class T>
void check_same(const std::vector<T>& actual, const std::vector<T>& expected) {
  REQUIRE(actual.size() == expected.size());
  std::size_t at = 0;
  while (at < actual.size() && is_same(actual[at], expected[at])) ++at;
  CHECK_MESSAGE(at == actual.size(), "element ", at, " is ", actual[at], ", not ", expected[at]);
}

template <class T>
void check_close(const std::vector<T>& actual, const std::vector<T>& expected, double tolerance) {
  REQUIRE(actual.size() == expected.size());
  std::size_t at = 0;
  while (at < actual.size() && std::abs(actual[at] - expected[at]) <= tolerance) ++at;
  CHECK_MESSAGE(at == actual.size(), "element ", at, " is ", actual[at], ", not ", expected[at]);
}

/// The same batch, with element 0 of every instance first. With `count` the size of an instance,
/// it undoes that.
template <class T>
std::vector<T> transposed(const std::vector<T>& batch, std::size_t count) {
  std::vector<T> planes(batch.size());
  const std::size_t size = batch.size() / count;
  for (std::size_t at = 0; at < batch.size(); ++at)
    planes[at % size * count + at / size] = batch[at];
  return planes;
}

inline bool contains(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

/// Checks that `action` throws exactly an `Expected`, whose message has each of `parts`.
template <class Expected = cg::Error, class Action>
void check_error(Action action, std::initializer_list<std::string> parts) {
  try {
    action();
    FAIL_CHECK("nothing was thrown; expected: ", *parts.begin());
  } catch (const Expected& error) {
    const std::string message = error.what();
    CHECK_MESSAGE(typeid(error) == typeid(Expected), message);
    for (const std::string& part : parts)
      CHECK_MESSAGE(contains(message, part), part, " in ", message);
  }
}

/// Sets an environment variable, or removes it, for as long as it lives.
class Variable {
 public:
  Variable(const char* name, const std::optional<std::string>& value) : name_(name) {
    if (const char* before = std::getenv(name)) before_ = before;
    set(value);
  }
  ~Variable() { set(before_); }
  Variable(const Variable&) = delete;
  Variable& operator=(const Variable&) = delete;

 private:
  void set(const std::optional<std::string>& value) const {
    if (value) {
      setenv(name_, value->c_str(), 1);
    } else {
      unsetenv(name_);
    }
  }

  const char* name_;
  std::optional<std::string> before_;
};

}  // namespace test
