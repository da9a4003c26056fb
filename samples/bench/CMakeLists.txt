find_package(Eigen3 CONFIG REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)

add_executable(bench
  baselines/branching_loops.cpp
  baselines/branching_simd.cpp
  baselines/coupled_loops.cpp
  baselines/dense_loops.cpp
  baselines/fast_math_loops.cpp
  baselines/libraries.cpp
  baselines/plain_loops.cpp
  baselines/serial.cpp
  baselines/simd.cpp
  baselines/skeleton_loops.cpp
  branching_work.cpp
  contest/batches.cpp
  contest/branches.cpp
  contest/connected.cpp
  contest/entrants.cpp
  contest/families.cpp
  contest/referee.cpp
  coupled_work.cpp
  emitted.cpp
  family_work.cpp
  files.cpp
  gpu_timing.cpp
  growth.cpp
  host_calls.cpp
  latency.cpp
  learning.cpp
  libraries.cpp
  main.cpp
  peak_memory.cpp
  plan_overheads.cpp
  plan_work.cpp
  plans.cpp
  results.cpp
  scale.cpp
  skeleton_cpu.cpp
  skeleton_work.cpp
  splits.cpp
  tracing.cpp
  work.cpp
)
codegraph_configure(bench)
target_include_directories(bench PRIVATE . ..)
target_link_libraries(bench PRIVATE codegraph::codegraph fmt::fmt nlohmann_json::nlohmann_json
                      Boost::headers Eigen3::Eigen OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
target_compile_options(bench PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off>)

set(native -O3 -march=native -ffp-contract=fast -fno-math-errno -fno-trapping-math)
if(CMAKE_CXX_COMPILER_ID MATCHES Clang)
  list(APPEND native -Wno-pass-failed) # It does not vectorise a scan.
endif()
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  list(APPEND native -mprefer-vector-width=512)
  target_link_libraries(bench PRIVATE mvec)
endif()
set_source_files_properties(baselines/simd.cpp baselines/branching_simd.cpp
                            baselines/coupled_loops.cpp baselines/dense_loops.cpp
                            baselines/skeleton_loops.cpp PROPERTIES COMPILE_OPTIONS "${native}")
set_source_files_properties(baselines/plain_loops.cpp baselines/branching_loops.cpp
                            baselines/serial.cpp PROPERTIES
                            COMPILE_OPTIONS "-O3;-march=native;-ffp-contract=fast")
set_source_files_properties(baselines/fast_math_loops.cpp PROPERTIES
                            COMPILE_OPTIONS "${native};-ffast-math")

# The hand-written kernels need nvcc. Without it there are no GPU figures.
include(CheckLanguage)
check_language(CUDA)
if(CMAKE_CUDA_COMPILER)
  set(chosen_architectures ${CMAKE_CUDA_ARCHITECTURES})
  if(NOT chosen_architectures)
    set(CMAKE_CUDA_ARCHITECTURES 80)
  endif()
  enable_language(CUDA)
  if(NOT chosen_architectures AND CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 11.8)
    list(APPEND CMAKE_CUDA_ARCHITECTURES 90)
  endif()
  add_library(cuda_baselines STATIC baselines/kernels.cu baselines/coupled_kernels.cu
              baselines/branching_kernels.cu baselines/large_kernels.cu baselines/cublas.cu
              baselines/skeleton_kernels.cu baselines/transfers.cu)
  find_package(CUDAToolkit REQUIRED)
  target_link_libraries(cuda_baselines PRIVATE CUDA::cublas CUDA::cusparse CUDA::cufft)
  set_target_properties(cuda_baselines PROPERTIES CUDA_STANDARD 17)
  target_include_directories(cuda_baselines PRIVATE . ..)
  target_sources(bench PRIVATE launches.cpp skeleton_gpu.cpp streams.cpp paper.cpp)
  target_link_libraries(bench PRIVATE cuda_baselines)
  target_compile_definitions(bench PRIVATE HAS_CUDA_BASELINES)
endif()
codegraph_join_sources(bench)

if(TARGET codegraph::mpi)
  add_executable(bench_mpi mpi/main.cpp results.cpp)
  codegraph_configure(bench_mpi)
  target_include_directories(bench_mpi PRIVATE . ..)
  target_link_libraries(bench_mpi PRIVATE codegraph::mpi fmt::fmt nlohmann_json::nlohmann_json)
  target_compile_options(bench_mpi PRIVATE -O1)
endif()

# CppAD and CasADi are each measured if CMake finds them. docs/benchmarks.md puts them here.
set(peers ${PROJECT_SOURCE_DIR}/build/peers)
find_path(CPPAD_INCLUDE_DIR cppad/cppad.hpp HINTS ${peers}/include)
find_library(CPPAD_LIBRARY cppad_lib HINTS ${peers}/lib)
find_package(casadi CONFIG QUIET HINTS ${peers})
add_executable(bench_tracers EXCLUDE_FROM_ALL tracers/main.cpp results.cpp)
codegraph_configure(bench_tracers)
target_include_directories(bench_tracers PRIVATE . ..)
target_link_libraries(bench_tracers PRIVATE codegraph::codegraph fmt::fmt nlohmann_json::nlohmann_json)
if(CPPAD_INCLUDE_DIR AND CPPAD_LIBRARY)
  target_include_directories(bench_tracers SYSTEM PRIVATE ${CPPAD_INCLUDE_DIR})
  target_link_libraries(bench_tracers PRIVATE ${CPPAD_LIBRARY})
  target_compile_definitions(bench_tracers PRIVATE HAS_CPPAD)
endif()
if(casadi_FOUND)
  target_link_libraries(bench_tracers PRIVATE casadi::casadi)
  # It may bring a newer C++ library than the compiler's, which is then the one that is loaded.
  target_link_options(bench_tracers PRIVATE -Wl,--allow-shlib-undefined)
  target_compile_definitions(bench_tracers PRIVATE HAS_CASADI)
endif()
