cmake_minimum_required(VERSION 3.22)
project(user LANGUAGES C CXX)

if(REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(codegraph GIT_REPOSITORY ${REPOSITORY} GIT_TAG under-test)
  FetchContent_MakeAvailable(codegraph)
else()
  find_package(codegraph REQUIRED)
endif()

add_executable(user user.cpp)
target_link_libraries(user PRIVATE codegraph::codegraph)
target_compile_options(user PRIVATE -g)

# Two sets of kernels in one program.
codegraph_add_kernels(scale GRAPH scale.dot DIRECTORY kernels ${ONLY_CHECK})
codegraph_add_kernels(other-scale GRAPH scale.dot MATH fast)
add_executable(kernels_user kernels_user.c)
target_link_libraries(kernels_user PRIVATE scale other-scale)
