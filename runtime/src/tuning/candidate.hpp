// What the tuner tries, and how it makes new things to try from the best so far.
#pragma once

#include <random>

#include "backend.hpp"

namespace codegraph::detail::tuner {

/// Where and how one function or skeleton runs.
struct Gene {
  std::string backend;
  LaunchOptions launch;

  /// Its back end, which must be one of these.
  Backend& among(std::span<const std::shared_ptr<Backend>> backends) const;

  friend bool operator==(const Gene&, const Gene&) = default;
};

/// A gene for each of those that a trial calls, which are its *members*.
class Candidate {
 public:
  explicit Candidate(std::vector<Gene> genes);

  /// The last gene serves any further members.
  const Gene& of(std::size_t member) const { return genes_[std::min(member, genes_.size() - 1)]; }

  /// For people. Candidates are equal if their names are.
  const std::string& name() const { return name_; }

  /// That of all its genes, or else "mixed".
  std::string backend() const;

  /// How many of its options cost a compilation, or might not carry over to other sizes.
  int complexity() const;

  /// The same with none of those.
  Candidate plain() const;

  friend bool operator==(const Candidate& a, const Candidate& b) { return a.name_ == b.name_; }
  friend auto operator<=>(const Candidate& a, const Candidate& b) { return a.name_ <=> b.name_; }

 private:
  std::vector<Gene> genes_;
  std::string name_;
};

class Breeder {
 public:
  Breeder(std::span<const std::shared_ptr<Backend>> backends, std::uint64_t seed)
      : backends_(backends), random_(seed) {}

  /// A child of one or two parents, which may equal a candidate that is known. `is_tiled` has an
  /// entry for each member.
  Candidate breed(std::span<const Candidate> parents, const std::vector<bool>& is_tiled);

 private:
  std::size_t below(std::size_t count) { return random_() % count; }
  int one_of(std::span<const int> values) { return values[below(values.size())]; }
  int one_of(std::initializer_list<int> values) { return one_of({values.begin(), values.size()}); }

  void cross(Gene& gene, const Gene& other);
  void mutate(Gene& gene, bool is_tiled);
  void mutate(Tiles& tiles, bool is_device);

  std::span<const std::shared_ptr<Backend>> backends_;
  std::mt19937_64 random_;
};

}  // namespace codegraph::detail::tuner
