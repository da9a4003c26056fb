// Random things are done to containers, and to plain vectors, which must then agree.
#include "properties/seeds.hpp"
#include "skeletons/common.hpp"

namespace {

using Number = std::uint32_t;

constexpr auto mix = [](auto a, auto b) { return 3 * a + b + 1; };
constexpr auto last_of = [](auto all, auto own) { return all[all.size() - 1] ^ own; };

/// What can be called on one back end.
struct Callables {
  explicit Callables(const cg::Options& options)
      : map(mix, options),
        sum(test::plus, options),
        prefix(test::plus, options),
        gather(last_of, options),
        function(cg::jit(
            options, [](auto x, auto y) { y[0] = mix(y[0], x[0]); },
            cg::in("x", std::array<Number, 1>()), cg::inout("y", std::array<Number, 1>()))) {}

  cg::Map<std::remove_const_t<decltype(mix)>> map;
  cg::Reduce<std::remove_const_t<decltype(test::plus)>> sum;
  cg::Scan<std::remove_const_t<decltype(test::plus)>> prefix;
  cg::MapArray<std::remove_const_t<decltype(last_of)>> gather;
  cg::Function function;
};

class Walk {
 public:
  Walk(std::uint64_t seed, std::span<const Callables> backends)
      : engine_(seed), backends_(backends) {
    for (std::size_t at = 0; at < lazy_.size(); ++at) resize(at, 9000);
  }

  void step() {
    const std::size_t a = below(lazy_.size());
    const std::size_t b = (a + 1 + below(lazy_.size() - 1)) % lazy_.size();
    if (below(2) == 0) {
      call(backends_[below(backends_.size())], a, b);
    } else {
      use_on_the_host(a, b);
    }
  }

  void compare() const {
    for (std::size_t at = 0; at < lazy_.size(); ++at) REQUIRE((lazy_[at].to_host() == plain_[at]));
  }

 private:
  std::size_t below(std::size_t bound) { return engine_() % bound; }

  void resize(std::size_t which, std::size_t size) {
    lazy_[which].resize(size, 4);
    plain_[which].resize(size, 4);
  }

  void use_on_the_host(std::size_t a, std::size_t b) {
    cg::Vector<Number>& lazy = lazy_[a];
    std::vector<Number>& plain = plain_[a];
    const std::size_t at = below(plain.size());
    const auto number = static_cast<Number>(engine_());
    const auto on_both = [&](auto action) { REQUIRE(action(lazy) == action(plain)); };
    switch (below(14)) {
      case 0:
        on_both([&](const auto& v) { return v[at]; });
        break;
      case 1:
        on_both([&](auto& v) { return v[at]; });
        break;
      case 2:
        on_both([&](auto& v) { return v[at] += number; });
        break;
      case 3:
        on_both([&](auto& v) { return *(v.begin() + std::ptrdiff_t(at)) = number; });
        break;
      case 4:
        on_both([&](auto& v) { return std::accumulate(v.begin(), v.end(), number); });
        break;
      case 5:
        on_both([&](auto& v) { return v.emplace_back(number); });
        break;
      case 6:
        on_both([&](auto& v) { return v.assign(v.size(), number), v.size(); });
        break;
      case 7:
        resize(a, 1 + below(12'000));
        break;
      case 8:
        lazy = lazy_[b];
        plain = plain_[b];
        break;
      case 9:
        lazy = cg::Vector(lazy_[b]);
        plain = plain_[b];
        break;
      case 10:
        std::swap(lazy, lazy_[b]);
        std::swap(plain, plain_[b]);
        break;
      case 11:
        lazy.flush();
        break;
      case 12:
        on_both([&](auto& v) { return (&v.front())[at] = number; });
        break;
      default:
        lazy.send_to(test::backend());
        break;
    }
  }

  void call(const Callables& on, std::size_t a, std::size_t b) {
    const std::vector<Number>& x = plain_[b];
    std::vector<Number>& y = plain_[a];
    const std::size_t which = below(6);
    if (which > 1) resize(a, x.size());
    if (which == 0) {
      REQUIRE(on.sum(lazy_[a]) == std::reduce(y.begin(), y.end()));
    } else if (which == 1) {
      on.gather(lazy_[a], lazy_[b], lazy_[a]);
      for (Number& element : y) element ^= x.back();
    } else if (which == 2) {
      on.prefix(lazy_[a], lazy_[b]);
      std::inclusive_scan(x.begin(), x.end(), y.begin());
    } else if (which == 3) {
      on.map(lazy_[a], lazy_[b], lazy_[b]);
      std::ranges::transform(x, x, y.begin(), mix);
    } else {
      which == 4 ? on.map(lazy_[a], lazy_[a], lazy_[b])
                 : on.function.batch(x.size(), lazy_[b], lazy_[a]);
      std::ranges::transform(y, x, y.begin(), mix);
    }
  }

  std::mt19937_64 engine_;
  std::span<const Callables> backends_;
  std::array<cg::Vector<Number>, 5> lazy_;
  std::array<std::vector<Number>, 5> plain_;
};

}  // namespace

TEST_CASE("containers stay coherent among the host and every device" *
          doctest::test_suite("devices")) {
  std::vector<Callables> backends;
  backends.emplace_back(cg::Options{.backend = "openmp"});
  backends.emplace_back(cg::Options{.backend = "auto"});
  for (const cg::BackendStatus& status : cg::backends()) {
    if (status.available && (status.name.starts_with("cuda") || status.name.starts_with("opencl")))
      backends.emplace_back(cg::Options{.backend = status.name});
  }
  const cg::MemoryUse use = cg::memory_use(test::backend());
  for (const std::uint64_t seed : test::seeds(12, 12)) {
    CAPTURE(seed);
    Walk walk(seed, backends);
    for (int step = 0; step < 400; ++step) {
      walk.step();
      if (step % 16 == 0) {  // This evicts some.
        cg::set_memory_limit(test::backend(), cg::memory_use(test::backend()).in_use / 2);
        cg::set_memory_limit(test::backend(), use.limit);
      }
    }
    walk.compare();
  }
}
