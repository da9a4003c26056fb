// A binary search of a file, whose kernels ask the host for each record that they need.
#include <filesystem>
#include <fstream>
#include <iostream>
#include <vector>

#include <unistd.h>

#include <codegraph/codegraph.hpp>

namespace cg = codegraph;

namespace {

/// The first of so many ascending records that is not below the key.
template <class T, class Read>
auto search(const Read& read, int records, T key) {
  using Place = cg::Like<T, int>;
  const auto [found, left] =
      cg::while_loop([](auto /*first*/, auto length) { return length > 0; },
                     [&](auto first, auto length) {
                       const Place half = length / 2;
                       const auto is_below = read((first + half) * 8) < key;
                       return std::tuple(cg::select(is_below, first + half + 1, first),
                                         cg::select(is_below, length - half - 1, half));
                     },
                     Place(0), Place(records));
  return found;
}

}  // namespace

int main() try {
  constexpr int records = 1000;
  const std::filesystem::path path =
      std::filesystem::temp_directory_path() / ("squares-" + std::to_string(getpid()));
  std::ofstream file(path, std::ios::binary);
  for (int at = 0; at < records; ++at) {
    const double square = at * at;
    file.write(reinterpret_cast<const char*>(&square), sizeof square);
  }
  file.close();
  const auto read = cg::host_file<double>("squares", path);
  std::filesystem::remove(path);

  std::vector<double> keys(20'000);
  for (std::size_t at = 0; at < keys.size(); ++at) keys[at] = 37.0 * static_cast<double>(at);
  std::vector<int> roots(keys.size());
  const cg::Function f =
      cg::jit([&](auto key, auto root) { root[0] = search(read, records, key[0]); },
              cg::in("key", std::span(keys).first(1)), cg::out("root", std::span(roots).first(1)));
  f.batch(keys.size(), keys, roots);
  std::cout << "The first square from " << keys.back() << " is that of " << roots.back() << ".\n"
            << f.report();
  return roots.back() == search(read, records, keys.back()) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
