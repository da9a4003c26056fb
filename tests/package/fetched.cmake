# Builds and runs a user's project that fetches codegraph from a git repository.
include(${CMAKE_CURRENT_LIST_DIR}/common.cmake)

foreach(part CMakeLists.txt cmake codegen graph runtime tracer)
  file(COPY ${SOURCE}/${part} DESTINATION ${work}/repository)
endforeach()
set(git git -C repository -c user.name=test -c user.email= -c commit.gpgsign=false)
run(${git} init --quiet)
run(${git} add .)
run(${git} commit --quiet --message "The sources under test")
run(${git} tag under-test)

if(NOT DEFINED ENV{CODEGRAPH_TEST_ALL})
  set(ENV{CMAKE_CXX_COMPILER_LAUNCHER} "${CMAKE_CURRENT_LIST_DIR}/reuse_objects;${BUILD}")
endif()
check_user(-DREPOSITORY=file://${work}/repository)
file(REMOVE_RECURSE ${work})
