// What is worth offloading, by the cost model. Nothing is compiled or run.
#pragma once

#include <optional>

#include <codegraph/family.hpp>
#include <codegraph/function.hpp>
#include <codegraph/profile.hpp>

namespace codegraph {

/// New members are only ever added at the end.
struct AdviceOptions {
  std::size_t count = 1;  ///< The instances in a call.
  Math math = Math::exact;

  /// By default, `Profile::of_this_machine()`.
  std::optional<Profile> profile;

  std::string title;  ///< For the heading.
};

/// All figures are of one call. New members are only ever added at the end.
struct Advice {
  struct Cost {
    double seconds = 0;
    std::optional<double> joules;  ///< The device's own. Nothing, if its energy was not measured.
  };

  struct OnDevice {
    std::string backend;
    std::string device;
    int threads = 0;  ///< That `openmp` would use.

    // The three are the same on the host.
    Cost resident;        ///< The data is there already, and stays.
    Cost with_transfers;  ///< It is copied from the host, and the results back.
    Cost unified;         ///< It stays in the host's memory, which the device uses in place.

    /// The least count from which a device beats the CPU; or nothing, if there is none that fits.
    std::optional<std::size_t> break_even_resident;
    std::optional<std::size_t> break_even_with_transfers;

    /// For the whole of a family, the same of its sizes, all scaled alike; or empty.
    Sizes break_even_sizes_resident;
    Sizes break_even_sizes_with_transfers;
  };

  /// One kernel with all its launches, or the whole program.
  struct Part {
    std::string name;
    std::string summary;  ///< Its threads, loops and arrays.
    double launches = 0;

    std::vector<std::pair<std::string, double>> mix;  ///< The operations of each class, most first.
    double operations = 0;

    double unique_bytes = 0;  ///< That a launch touches, summed over the launches.
    double intensity = 0;     ///< Operations for each of those bytes.
    double working_set = 0;   ///< The bytes that it ever touches.
    double threads = 0;       ///< In its widest launch.
    double parallelism = 0;   ///< The operations that can run at a time, on average.

    /// The share of its operations that are in branches or loops whose course differs by thread.
    double divergence = 0;

    std::vector<OnDevice> devices;
  };

  /// A part, on its best device.
  struct Candidate {
    std::string part;
    std::string backend;
    double speedup = 0;        ///< Over the CPU, with transfers.
    double seconds_saved = 0;  ///< Likewise. Negative if it is not worth offloading.

    /// The same where the data can stay on a device.
    std::string resident_backend;
    double resident_speedup = 0;
  };

  AdviceOptions options;  ///< With the profile that was used.

  std::vector<std::string> size_names;  ///< Of a family.

  Part whole;
  std::vector<Part> kernels;
  std::vector<Candidate> candidates;  ///< Those that save the most come first.
  std::vector<std::string> notes;

  /// The same figures, for programs to read.
  std::string to_json() const;

  /// Writes a page that needs no other file, whole or not at all.
  void save_html(const std::filesystem::path& path) const;
};

/// Predicts time and energy on each device of a profile. It compiles and runs nothing.
Advice advise(const Program& program, const AdviceOptions& options = {});
Advice advise(const Graph& graph, const AdviceOptions& options = {});

/// Also finds the sizes from which each device pays.
Advice advise(const Family& family, const Sizes& sizes, const AdviceOptions& options = {});

/// With the function's arithmetic, whatever the options say, and the paths that it has learned.
Advice advise(const Function& function, const AdviceOptions& options = {});

/// Prints it for people to read. The text may change.
std::ostream& operator<<(std::ostream& stream, const Advice& advice);

}  // namespace codegraph
