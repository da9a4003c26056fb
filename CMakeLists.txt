cmake_minimum_required(VERSION 3.22)
project(codegraph VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "A trace-to-kernel compiler for serial numeric C++")

include(GNUInstallDirs)
include(cmake/targets.cmake)

option(CODEGRAPH_WERROR "Treat warnings as errors" OFF)
option(CODEGRAPH_JOIN_SOURCES "Compile several sources at a time" ON)
option(CODEGRAPH_BUILD_SAMPLES "Build the samples and the benchmark" ${PROJECT_IS_TOP_LEVEL})

if(PROJECT_IS_TOP_LEVEL)
  include(CTest)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
endif()

find_package(Boost 1.74 CONFIG REQUIRED)
find_package(fmt 8 CONFIG REQUIRED)
find_package(Threads REQUIRED)

add_subdirectory(graph)
add_subdirectory(tracer)
add_subdirectory(codegen)
add_subdirectory(runtime)

add_library(codegraph INTERFACE)
add_library(codegraph::codegraph ALIAS codegraph)
target_link_libraries(codegraph INTERFACE codegraph::runtime)
include(cmake/install.cmake)

if(CODEGRAPH_BUILD_SAMPLES)
  add_subdirectory(samples)
endif()
if(PROJECT_IS_TOP_LEVEL AND BUILD_TESTING)
  add_subdirectory(tests)
endif()
