#include <codegraph/ir/itinerary.hpp>

#include "emit/parts.hpp"

namespace codegraph::detail {

namespace {

std::vector<KernelSet> list_shapes(const Emission& emission, const ProgramData& program) {
  const bool has_uncut = program.uncut != nullptr;
  const std::string is_large = fmt::format("job.count >= {}", large_batch);
  std::vector<KernelSet> variants{{"single", "one instance", "job.count == 1", {}}};
  if (emission.language == Language::cpp && !emission.program.itinerary) {
    variants.push_back({"huge_batch",
                        "a batch that the caches cannot hold",
                        (has_uncut ? is_large + " && " : "") + "job.exceeds_cache()",
                        {.batched = true, .is_large_batch = has_uncut, .exceeds_cache = true}});
  }
  if (has_uncut) {
    variants.push_back({"large_batch",
                        "a batch that has parallelism enough without stages",
                        is_large,
                        {.batched = true, .is_large_batch = true}});
  }
  variants.push_back({"batch", "a batch", "", {.batched = true}});
  for (KernelSet& variant : variants) variant.program = &program;
  if (emission.family == nullptr || emission.language == Language::cpp) return variants;

  std::vector<KernelSet> wide = variants;
  for (KernelSet& variant : wide) {
    variant.name = "wide_" + variant.name;
    variant.purpose += ", at sizes whose indices need 64 bits";
    variant.condition =
        "!is_narrow(job)" + (variant.condition.empty() ? "" : " && " + variant.condition);
    variant.shape.is_wide = true;
  }
  variants.insert(variants.begin(), wide.begin(), wide.end());
  return variants;
}

}  // namespace

std::vector<KernelSet> list_variants(const Emission& emission) {
  const Itinerary* itinerary = emission.program.itinerary.get();
  if (itinerary == nullptr) return list_shapes(emission, emission.program);
  std::vector<KernelSet> variants;
  for (std::size_t code = 0; code < itinerary->codes.size(); ++code) {
    for (KernelSet& variant : list_shapes(emission, itinerary->codes[code].data())) {
      variant.name = fmt::format("code{}_{}", code, variant.name);
      variant.purpose += fmt::format(", in code {}", code);
      variant.condition = fmt::format("code == {}{}{}", code,
                                      variant.condition.empty() ? "" : " && ", variant.condition);
      if (variant.shape.batched) {
        variant.shape.planar = std::uint64_t{1}
                               << (emission.program.arguments.size() + Itinerary::parked);
        variant.shape.aligned = emission.language == Language::cpp;
      }
      variants.push_back(std::move(variant));
    }
  }
  return variants;
}

/// The last of a kind is the most general, so it keeps its name.
void share_texts(std::vector<KernelSet>& variants) {
  for (auto variant = variants.begin(); variant != variants.end(); ++variant) {
    const auto same =
        std::ranges::find(variants | std::views::reverse, variant->text, &KernelSet::text);
    if (&*same == &*variant) continue;
    variant->name = same->name;
    variant->text.clear();
  }
}

void print_variants(const Emission& emission, std::span<const KernelSet> variants, Writer& out) {
  for (const KernelSet& variant : variants | std::views::reverse) {
    if (variant.text.empty()) continue;
    out.line("\n// The kernels for {}.\nnamespace {} {{", variant.purpose, variant.name);
    out.verbatim(variant.text);
    out.line("\n}}  // namespace {}", variant.name);
  }
  while (variants.size() > 1 && variants.end()[-2].name == variants.back().name)
    variants = variants.first(variants.size() - 1);
  out.blank();
  out.open("void run(Job& job{})", emission.program.itinerary ? ", int code" : "");
  for (const KernelSet& variant : variants.first(variants.size() - 1))
    out.line("if ({}) return {}::run(job);", variant.condition, variant.name);
  out.line("{}::run(job);", variants.back().name);
  out.close();
}

void open_run(const Emission& emission, Writer& out) {
  out.blank();
  out.open("void run(Job& job)");
  out.line("const i64 count = job.count;");
  for (std::size_t at = 0; at < emission.program.open_sizes; ++at)
    out.line("const i64 {} = job.sizes[{}];", size_name(at), at);
}

}  // namespace codegraph::detail
