#include "tuning/candidate.hpp"

#include "device/device.hpp"
#include "model/predict.hpp"
#include "plans/spelling.hpp"
#include "system/threads.hpp"

namespace codegraph::detail::tuner {

Backend& Gene::among(std::span<const std::shared_ptr<Backend>> backends) const {
  return **std::ranges::find_if(backends, [&](const auto& one) { return one->name == backend; });
}

Candidate::Candidate(std::vector<Gene> genes) : genes_(std::move(genes)) {
  while (genes_.size() > 1 && genes_.back() == genes_.end()[-2]) genes_.pop_back();
  for (const Gene& gene : genes_)
    name_ += (name_.empty() ? "" : "; ") + spell_choice(gene.backend, gene.launch);
}

std::string Candidate::backend() const {
  const std::string& first = genes_.front().backend;
  return std::ranges::count(genes_, first, &Gene::backend) == std::ssize(genes_) ? first : "mixed";
}

int Candidate::complexity() const {
  int most = 0;
  for (const auto& [backend, launch] : genes_) {
    const std::array is_set{launch.block != 0, launch.grid != 0, launch.chunk != 0,
                            launch.tiles != Tiles()};
    most = std::max(most, static_cast<int>(std::ranges::count(is_set, true)));
  }
  return most + (backend() == "mixed" ? 1 : 0);
}

Candidate Candidate::plain() const {
  std::vector<Gene> genes = genes_;
  for (Gene& gene : genes) gene.launch = {.threads = gene.launch.threads};
  return Candidate(std::move(genes));
}

Candidate Breeder::breed(std::span<const Candidate> parents, const std::vector<bool>& is_tiled) {
  // The parents are in order, and the better ones are drawn more often.
  const auto draw = [&]() -> const Candidate& {
    return parents[std::min(below(parents.size()), below(parents.size()))];
  };
  const Candidate& first = draw();
  const Candidate& second = draw();
  const bool crosses = first != second && below(3) == 0;
  std::vector<Gene> genes;
  for (std::size_t member = 0; member < is_tiled.size(); ++member) {
    genes.push_back(first.of(member));
    if (crosses) cross(genes.back(), second.of(member));
  }
  if (crosses) return Candidate(std::move(genes));

  const std::size_t member = below(genes.size());
  const Gene before = genes[member];
  if (genes.size() > 1 && below(4) == 0) {
    genes[member] = {backends_[below(backends_.size())]->name};
  } else {
    mutate(genes[member], is_tiled[member]);
    if (below(2) == 0) std::ranges::replace(genes, before, Gene(genes[member]));
  }
  return Candidate(std::move(genes));
}

void Breeder::cross(Gene& gene, const Gene& other) {
  const auto take = [&](auto& own, const auto& others) {
    if (below(2) == 0) own = others;
  };
  if (gene.backend != other.backend) {
    take(gene, other);
    return;
  }
  for (const auto number : {&LaunchOptions::threads, &LaunchOptions::chunk, &LaunchOptions::block,
                            &LaunchOptions::grid})
    take(gene.launch.*number, other.launch.*number);
  take(gene.launch.tiles, other.launch.tiles);
}

void Breeder::mutate(Gene& gene, bool is_tiled) {
  LaunchOptions& launch = gene.launch;
  const Device* device = gene.among(backends_).as_device();
  if (is_tiled && gene.backend != "interpreter" && below(3) != 0) {
    mutate(launch.tiles, device != nullptr);
  } else if (device != nullptr && below(3) != 0) {
    const int block = one_of({0, 32, 64, 256, 512, 1024});
    launch.block = block <= device->largest_block() ? block : 0;
  } else if (device != nullptr) {
    launch.grid = device->target().multiprocessors * one_of({0, 8, 32});
  } else if (gene.backend == "openmp" && (below(2) == 0 || launch.threads == 1)) {
    launch.threads = one_of(thread_counts(static_cast<int>(available_threads())));
    if (launch.threads == 1) launch.chunk = 0;
  } else if (gene.backend == "openmp") {
    launch.chunk = one_of({0, 256, 4096, 65'536});
  }
}

void Breeder::mutate(Tiles& tiles, bool is_device) {
  switch (below(6)) {
    case 0:
      tiles = {static_cast<Tiling>(below(3))};
      return;
    case 1:
      tiles.stencil_rows = one_of({0, 1, 2, 4, 8});
      break;
    case 2:
      tiles.depth = is_device ? one_of({0, 8, 16, 32}) : one_of({0, 64, 128, 256, 512});
      break;
    case 3:
      tiles.register_rows = is_device ? one_of({0, 2, 4, 8, 16}) : one_of({0, 4, 6, 8, 12});
      tiles.register_columns = is_device ? one_of({0, 2, 4, 8}) : one_of({0, 16, 32, 48, 64});
      break;
    default:
      tiles.rows = is_device ? one_of({0, 32, 64, 128}) : one_of({0, 96, 192, 384, 768});
      tiles.columns = is_device ? one_of({0, 32, 64, 128, 256}) : one_of({0, 128, 256, 512, 1024});
  }
  if (tiles.tiling == Tiling::never) tiles.tiling = Tiling::automatic;
}

}  // namespace codegraph::detail::tuner
