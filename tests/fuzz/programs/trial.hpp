// Takes a script through the library by the route that its settings name, and compares the results
// with those of its serial run.
//
//   (form graph|program|fixed|open)  What is compiled. The last two are of a family in n and m
//   (file cgraph|dot|graphml)        It is saved and loaded first
//   (way compile|jit|emit)           With `jit` and a file, what was learned is saved
//   (width N)                        So many threads, or blocks of so many warps
//   (sizes N M) (count INSTANCES) (data SEED) (specials PERCENT) planar packed tiled fast
#pragma once

#include "fuzz/programs/script.hpp"

namespace fuzz {

struct Verdict {
  enum class Kind : std::uint8_t {
    agrees,
    refused,  ///< As documented: the traces are no family, say.
    malformed,
    differs,
    throws,
    dies
  };

  bool is_fault() const { return kind >= Kind::differs; }

  Kind kind = Kind::agrees;
  std::string detail;
  std::size_t instances = 0;  ///< Whose results were compared.
};

/// Throws if it is absent. `nvrtc` compiles the CUDA source, which needs no GPU, and interprets.
void require_backend(const std::string& backend);

Verdict try_script(const Node& script, const std::string& backend);

}  // namespace fuzz
