add_executable(bench main.cpp results.cpp work.cpp latency.cpp tracing.cpp cpu.cpp
               baselines/simd.cpp baselines/plain_loops.cpp baselines/fast_math_loops.cpp)
codegraph_configure(bench)
target_include_directories(bench PRIVATE . ..)
target_link_libraries(bench PRIVATE codegraph::codegraph fmt::fmt nlohmann_json::nlohmann_json)
target_compile_options(bench PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off>)

set(native -O3 -march=native -ffp-contract=fast -fno-math-errno)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  list(APPEND native -mprefer-vector-width=512)
  target_link_libraries(bench PRIVATE mvec)
endif()
set_source_files_properties(baselines/simd.cpp PROPERTIES COMPILE_OPTIONS "${native}")
set_source_files_properties(baselines/plain_loops.cpp PROPERTIES
                            COMPILE_OPTIONS "-O3;-march=native;-ffp-contract=fast")
set_source_files_properties(baselines/fast_math_loops.cpp PROPERTIES
                            COMPILE_OPTIONS "${native};-ffast-math")

# The hand-written kernels need nvcc. Without it there are no GPU figures.
include(CheckLanguage)
check_language(CUDA)
if(CMAKE_CUDA_COMPILER)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
    set(CMAKE_CUDA_ARCHITECTURES 80 90)
  endif()
  enable_language(CUDA)
  add_library(cuda_baselines STATIC baselines/kernels.cu)
  set_target_properties(cuda_baselines PROPERTIES CUDA_STANDARD 17)
  target_include_directories(cuda_baselines PRIVATE .)
  target_sources(bench PRIVATE gpu.cpp paper.cpp)
  target_link_libraries(bench PRIVATE cuda_baselines)
  target_compile_definitions(bench PRIVATE HAS_CUDA_BASELINES)
endif()
