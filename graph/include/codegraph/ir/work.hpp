// How much a program does and touches, in the terms of the cost model.
#pragma once

#include <array>
#include <map>
#include <string_view>

#include <codegraph/ir/program_data.hpp>

namespace codegraph::detail {

/// The classes of work that each have a cost of their own on a device.
enum class Work : std::uint8_t {
  arithmetic32,  ///< Sums and products.
  arithmetic64,
  fused32,  ///< A product and a sum in one.
  fused64,
  choice32,  ///< Comparisons, selections, signs and conversions.
  choice64,
  division32,
  division64,
  root32,
  root64,
  elementary32,  ///< `exp`, `log` and their like.
  elementary64,
  trigonometric32,
  trigonometric64,
  special32,  ///< `erf`, `pow` and the gammas.
  special64,
  integer,
  integer_division,

  // These depend on the schedule. Each is for one element that the nearest cache has.
  near_access,        ///< Adjacent to that of the next lane, or the same.
  transposed_access,  ///< In a chunk, which moves whole and is dealt out to the lanes.
  scattered_access    ///< Far from that of the next lane.
};

/// As profiles and advice spell them.
inline constexpr std::array<std::string_view, 21> work_names{
    "arithmetic32",    "arithmetic64", "fused32",          "fused64",         "choice32",
    "choice64",        "division32",   "division64",       "root32",          "root64",
    "elementary32",    "elementary64", "trigonometric32",  "trigonometric64", "special32",
    "special64",       "integer",      "integer_division", "near_access",     "transposed_access",
    "scattered_access"};

inline constexpr std::size_t operation_classes = static_cast<std::size_t>(Work::near_access);

/// A number for each class: how much there is of it, or what one costs.
struct Mix {
  std::array<double, work_names.size()> of{};

  double& operator[](Work work) { return of[static_cast<std::size_t>(work)]; }
  double operator[](Work work) const { return of[static_cast<std::size_t>(work)]; }

  void add(const Mix& other, double times = 1);

  /// The sum of all classes but the accesses.
  double operations() const;

  /// Of counts and costs.
  friend double dot(const Mix& a, const Mix& b);
};

/// An operation's class, and how many of the class's usual members it costs as much as.
std::pair<Work, double> classify(Operation operation);

/// The bytes of memory that some kernels touch, each counted once.
struct Footprint {
  double read = 0;     ///< By one instance.
  double written = 0;  ///< By one instance.
  double shared = 0;   ///< Params and tables, which a batch reads once.

  double bytes(double count) const { return shared + count * (read + written); }
};

/// A program's extents as numbers. The sizes are those of an open program, and otherwise empty.
class Extents {
 public:
  /// Each of `instances` may look up other elements of a param.
  Extents(const ProgramData& program, std::span<const std::int64_t> sizes, double instances = 1)
      : program_(program), sizes_(sizes.begin(), sizes.end()), instances_(instances) {}

  double of(const Amount& amount) const;
  double bytes_of(BufferId buffer) const;

  /// Of one instance, in an average turn.
  double threads(const Kernel& kernel) const;

  /// In a thread of average length. Where the data decides, this is a guess.
  double trips(const Kernel& kernel, const Loop& loop) const;

  /// How often each stage runs.
  IdVector<StageId, double> runs() const;

  /// What one run of a stage touches of each buffer: the bytes that it reads, and that it writes.
  std::map<BufferId, std::array<double, 2>> touched(const Stage& stage) const;
  Footprint footprint(const Stage& stage) const;

  /// What it moves, where memory moves in lines of so many bytes and each kernel fetches its own.
  Footprint traffic(const Stage& stage, double line_bytes) const;

  /// As `for_each_statement`, at these sizes.
  template <class Visit>
  void for_each_statement(const Kernel& kernel, std::span<const Statement> block, Visit&& visit,
                          double times = 1) const {
    for (const Statement& statement : block) {
      visit(statement, times);
      if (const Loop* loop = statement.as<Loop>())
        for_each_statement(kernel, loop->body, visit, times * trips(kernel, *loop));
    }
  }

 private:
  using Touched = std::map<BufferId, std::array<double, 2>>;

  void add_touched(const Kernel& kernel, double line_bytes, Touched& bytes) const;
  void add_up(const Touched& bytes, Footprint& footprint) const;
  double elements_reached(const Kernel& kernel, const Index& index, double runs) const;

  const ProgramData& program_;
  std::vector<Amount> sizes_;
  double instances_;
};

}  // namespace codegraph::detail
