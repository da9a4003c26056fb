#include "cuda/nvrtc.hpp"

#include <fmt/format.h>

#include <array>
#include <cstdlib>
#include <vector>

#include <codegraph/error.hpp>

#include "system/shared_library.hpp"

namespace codegraph::detail::cuda {
namespace {

SharedLibrary open_library(int newest_major) {
  std::vector<std::string> directories{""};
  if (const char* home = std::getenv("CUDA_HOME"))
    directories.push_back(fmt::format("{}/lib64/", home));
  directories.emplace_back("/usr/local/cuda/lib64/");

  std::vector<std::string> candidates;
  for (int major = std::max(newest_major, 11); major >= 11; --major) {
    for (const std::string& directory : directories) {
      candidates.push_back(
          fmt::format("{}libnvrtc.so.{}{}", directory, major, major == 11 ? ".2" : ""));
    }
  }
  try {
    return {candidates, SharedLibrary::Lifetime::permanent};
  } catch (const Error& error) {
    throw Error(
        fmt::format("NVRTC, which comes with the CUDA toolkit, was not found; set CUDA_HOME ({})",
                    error.what()));
  }
}

}  // namespace

Nvrtc::Nvrtc(int newest_major) {
  const SharedLibrary library = open_library(newest_major);
  library.bind(error_text_, "nvrtcGetErrorString");
  library.bind(create_, "nvrtcCreateProgram");
  library.bind(destroy_, "nvrtcDestroyProgram");
  library.bind(compile_, "nvrtcCompileProgram");
  library.bind(log_size_, "nvrtcGetProgramLogSize");
  library.bind(log_, "nvrtcGetProgramLog");
  library.bind(binary_size_, "nvrtcGetCUBINSize");
  library.bind(binary_, "nvrtcGetCUBIN");

  int (*get_version)(int*, int*) = nullptr;
  library.bind(get_version, "nvrtcVersion");
  int major = 0;
  int minor = 0;
  get_version(&major, &minor);
  version_ = fmt::format("NVRTC {}.{}", major, minor);
}

Compiled Nvrtc::compile(const std::string& source, int capability, Math math) const {
  // For `sm_`, not `compute_`: that gives no machine code, and an older driver refuses newer PTX.
  const std::string architecture = fmt::format("--gpu-architecture=sm_{}", capability);
  const std::array flags{architecture.c_str(),
                         math == Math::exact ? "--fmad=false" : "--fmad=true"};

  return compile_with_cache(fmt::format("{} {}", version_, fmt::join(flags, " ")), source, [&] {
    Unit unit = nullptr;
    const auto fetch = [&](auto size_of_text, auto text_of) {
      std::size_t size = 0;
      size_of_text(unit, &size);
      std::string text(size, '\0');
      text_of(unit, text.data());
      return text;
    };
    int result = create_(&unit, source.c_str(), "kernels.cu", 0, nullptr, nullptr);
    if (result == 0) result = compile_(unit, static_cast<int>(flags.size()), flags.data());
    std::string output = result == 0 ? fetch(binary_size_, binary_) : fetch(log_size_, log_);
    destroy_(&unit);
    if (result != 0) {
      throw Error(fmt::format("{} failed with {}:\n{:.4000}", version_, error_text_(result),
                              output.c_str()));
    }
    return output;
  });
}

}  // namespace codegraph::detail::cuda
