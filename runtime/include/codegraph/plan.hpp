#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <iosfwd>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <codegraph/launch_options.hpp>

namespace codegraph {

/// Where most of a call's data is when it starts.
enum class Data : std::uint8_t { on_host, on_device };

/// Where and how to run a call of each size. A size is a batch's count, or a skeleton's elements.
class Plan {
 public:
  static constexpr std::size_t unbounded = std::numeric_limits<std::size_t>::max();

  struct Entry {
    std::size_t first = 1;
    std::size_t last = unbounded;
    std::string backend;  ///< As in `Options`. `auto` leaves these sizes to the cost model.
    LaunchOptions launch;

    friend bool operator==(const Entry&, const Entry&) = default;
  };

  /// Adds an entry for the sizes from `first` to `last`, in any order. Throws `Error` if it
  /// overlaps another, or if no such back end could take these options.
  Plan& add(std::size_t first, std::size_t last, std::string backend,
            const LaunchOptions& launch = {});

  /// The same for calls whose data is on a device already. If a plan has no such entries, the
  /// others serve those calls too.
  Plan& add_on_device(std::size_t first, std::size_t last, std::string backend,
                      const LaunchOptions& launch = {});

  /// Those that were added for such data, by size.
  std::span<const Entry> entries(Data data = Data::on_host) const {
    return entries_[static_cast<std::size_t>(data)];
  }

  /// The one that a call follows. Throws `Error` if there is none.
  const Entry& at(std::size_t size, Data data = Data::on_host) const;

  /// Throws `Error` unless the entries start at size 1 and leave no gap.
  void check() const;

  /// Text that people can edit.
  std::string to_json() const;

  /// Throws an `Error` that names the entry and the fault. The devices need not be here.
  static Plan from_json(std::string_view text);

  /// The same in a file, which is written whole or not at all.
  void save(const std::filesystem::path& path) const;
  static Plan load(const std::filesystem::path& path);

  friend bool operator==(const Plan&, const Plan&) = default;

 private:
  Plan& insert(Data data, Entry entry);

  std::array<std::vector<Entry>, 2> entries_;
};

/// Prints an entry a line. The text is for people, and may change.
std::ostream& operator<<(std::ostream& stream, const Plan& plan);

}  // namespace codegraph
