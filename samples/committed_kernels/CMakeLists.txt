# A project of its own, whose kernels are committed in kernels/. It builds without codegraph. Where
# codegraph is installed, the build also keeps them up to date with spring.dot.
cmake_minimum_required(VERSION 3.22)
project(springs LANGUAGES C CXX)

find_package(codegraph QUIET)
if(codegraph_FOUND)
  codegraph_add_kernels(spring_step GRAPH spring.dot TARGET openmp DIRECTORY kernels)
else()
  add_library(spring_step kernels/spring_step.cpp)
  target_include_directories(spring_step PUBLIC kernels)
  find_package(OpenMP COMPONENTS CXX)
  target_link_libraries(spring_step PRIVATE $<TARGET_NAME_IF_EXISTS:OpenMP::OpenMP_CXX>)
endif()

add_executable(springs springs.c)
target_link_libraries(springs PRIVATE spring_step)
target_compile_options(springs PRIVATE -ffp-contract=off)
