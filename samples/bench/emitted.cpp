#include <dlfcn.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <iterator>
#include <sstream>

#include "coupled_work.hpp"
#include "scratch.hpp"
#include "sections.hpp"
#include "work.hpp"

namespace bench {
namespace {

void* symbol_of(const std::string& library, const std::string& name) {
  void* symbol = dlsym(dlopen(library.c_str(), RTLD_NOW), name.c_str());
  if (symbol == nullptr) throw std::runtime_error(fmt::format("{} has no {}", library, name));
  return symbol;
}

/// Builds a library with the flags of the source's heading, and returns the entry to be timed.
void* build_entry(const cg::Saved& saved, const std::string& target) {
  static int built = 0;
  const std::string name = fmt::format("emitted{}", built++);
  const cg::Sources sources =
      std::visit([&](const auto& form) { return cg::emit(form, {target, name}); }, saved);
  sources.write(scratch(""));
  const std::string source = name + (target == "cuda" ? ".cu" : ".cpp");
  const std::string library = scratch(name + ".so");
  std::vector<std::string> words{"c++", "-fPIC", "-shared", "-o", library, scratch(source)};
  if (target == "cuda") std::ranges::copy(std::array{"nvcc", "-Xcompiler=-fPIC"}, words.begin());
  const std::string& text = sources.files.at(source);
  const std::size_t start = text.find(" -O");
  std::istringstream flags(text.substr(start, text.find('\n', start) - start));
  words.insert(words.end(), std::istream_iterator<std::string>(flags), {});

  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  pid_t child = 0;
  int status = 0;
  if (posix_spawnp(&child, pointers[0], nullptr, nullptr, pointers.data(), environ) != 0 ||
      waitpid(child, &status, 0) != child || status != 0)
    throw std::runtime_error(fmt::format("this failed: {}", fmt::join(words, " ")));
  return symbol_of(library, name + (target == "openmp" ? "" : "_device"));
}

/// Where the emitted entry's work goes: CUDA's default stream, or a queue of its own in OpenCL.
class Queue {
 public:
  explicit Queue(const std::string& target) : target_(target) {
    if (target != "opencl") return;
    const auto ask = [](const char* function, void* object, unsigned question) {
      void* answer = nullptr;
      call<int>(function, object, question, sizeof answer, &answer, nullptr);
      return answer;
    };
    constexpr unsigned context_of_memory = 0x1106;
    constexpr unsigned devices_of_context = 0x1081;
    void* context =
        ask("clGetMemObjectInfo", cg::device_array<float>(target, 1).handle(), context_of_memory);
    handle = call<void*>("clCreateCommandQueue", context,
                         ask("clGetContextInfo", context, devices_of_context), std::uint64_t{0},
                         nullptr);
  }

  void wait() const {
    if (handle != nullptr) call<int>("clFinish", handle);
    if (target_ != "openmp") cg::synchronize(target_);
  }

  void* handle = nullptr;

 private:
  template <class Result, class... Values>
  static Result call(const char* function, Values... values) {
    return reinterpret_cast<Result (*)(Values...)>(symbol_of("libOpenCL.so.1", function))(
        values...);
  }

  std::string target_;
};

/// An argument, as the JIT's function takes it and as an entry does.
template <class T>
struct Placed {
  const T& view() const { return value; }
  T raw() const { return value; }
  T contents() const { return value; }
  T value;
};

template <class T>
struct Placed<std::vector<T>> {
  std::span<T> view() { return value; }
  void* raw() { return value.data(); }
  std::vector<T> contents() const { return value; }
  std::vector<T> value;
};

template <class T>
struct Placed<cg::DeviceView<T>> {
  const cg::DeviceView<T>& view() const { return value; }
  void* raw() const { return value.handle(); }
  std::vector<T> contents() const { return value.to_host(); }
  cg::DeviceView<T> value;
};

class Match {
 public:
  Match(Results& results, const std::string& target)
      : results_(results), target_(target), queue_(target) {}

  /// A family has one size. Functions such as `exp` must agree too, since both use one library.
  template <class... Values>
  void run(const std::string& title, const cg::Saved& saved, std::size_t size, std::size_t count,
           const Values&... values) {
    results_.begin(fmt::format("Emitted for {}: {}", target_, title));
    const auto on_device = [&]<class T>(const T& value) {
      if constexpr (std::is_arithmetic_v<T>) {
        return Placed<T>{value};
      } else {
        return Placed<cg::DeviceView<typename T::value_type>>{cg::to_device(target_, value)};
      }
    };
    if (target_ == "openmp") {
      compare(saved, size, count, [&] { return std::tuple(Placed<Values>{values}...); });
    } else {
      compare(saved, size, count, [&] { return std::tuple(on_device(values)...); });
    }
  }

 private:
  template <class... Values>
  void enter(void* entry, Values... values) const {
    const int status = target_ == "openmp" ? reinterpret_cast<int (*)(Values...)>(entry)(values...)
                                           : reinterpret_cast<int (*)(Values..., void*)>(entry)(
                                                 values..., queue_.handle);
    if (status != 0) throw std::runtime_error(fmt::format("an emitted entry returned {}", status));
  }

  template <class Place>
  void compare(const cg::Saved& saved, std::size_t size, std::size_t count, Place place) {
    const auto* family = std::get_if<cg::Family>(&saved);
    const cg::Function function = family != nullptr
                                      ? cg::compile(*family, {target_}).at(size)
                                      : cg::compile(std::get<cg::Program>(saved), {target_});
    void* entry = build_entry(saved, target_);
    auto placed = place();
    const Action jit = [&] {
      std::apply([&](auto&... each) { function.batch(count, each.view()...); }, placed);
    };
    const Action emitted = [&] {
      std::apply(
          [&](auto&... each) {
            family != nullptr ? enter(entry, count, size, each.raw()...)
                              : enter(entry, count, each.raw()...);
          },
          placed);
    };
    const auto result_of = [&](const Action& call) {
      placed = place();
      queue_.wait();
      call();
      queue_.wait();
      return std::apply([](const auto&... each) { return std::tuple(each.contents()...); }, placed);
    };
    if (result_of(jit) != result_of(emitted))
      throw std::runtime_error("the emitted results are not the JIT's");

    const int calls = target_ == "openmp" ? 1 : 20;
    const auto queued = [&](const Action& call) {
      return [&] {
        for (int at = 0; at < calls; ++at) call();
        queue_.wait();
      };
    };
    const std::vector<double> times =
        race({queued(jit), queued(emitted)}, target_ == "openmp" ? 41 : 11);
    results_.add_time("the JIT's", times[0] / calls);
    results_.add("emitted over that", times[1] / times[0], "times", {.at_most = 1.05});
  }

  Results& results_;
  std::string target_;
  Queue queue_;
};

}  // namespace

void measure_emitted(Results& results, const std::string& target) {
  Match match(results, target);
  const std::size_t scale = target == "openmp" ? 1 : 4;
  const auto floats = random_values<float>;
  const std::size_t many = 4'000'000 * scale;
  match.run("a batch of black_scholes", cg::lower(trace_black_scholes()), 0, many, floats(3 * many),
            rate, volatility, floats(2 * many));
  match.run("a batch of lorenz", cg::lower(trace_lorenz()), 0, 4000 * scale * scale,
            random_values<double>(12'000 * scale * scale), lorenz_dt);
  match.run("a batch of matmul 4", cg::lower(trace_matmul(4)), 0, many / 4, floats(4 * many),
            floats(4 * many), floats(4 * many));

  const cg::Family products = cg::generalize(trace_matmul);
  const std::size_t n = 1024 * scale;
  match.run(fmt::format("matmul {}", n), products.at(n), 0, 1, floats(n * n), floats(n * n),
            floats(n * n));
  match.run(fmt::format("the family of matmul, at {}", n), products, n, 1, floats(n * n),
            floats(n * n), floats(n * n));
  const Springs springs = random_springs(1000);
  for (const Problem& problem :
       {heat_problem(256, 50), spring_problem(springs, "to nearby points"), gravity_problem(512)})
    match.run(problem.title, cg::lower(problem.trace()), 0, 1, problem.a, problem.b,
              problem.fresh_result());
}

}  // namespace bench
