cmake_minimum_required(VERSION 3.22)
project(ranks_user LANGUAGES CXX)

find_package(codegraph REQUIRED COMPONENTS mpi)
add_executable(ranks_user ranks_user.cpp)
target_link_libraries(ranks_user PRIVATE codegraph::mpi)
