# Installs the build, and builds and runs a project of a user's against it.
set(work ${BUILD}/package-test)
file(REMOVE_RECURSE ${work})

function(run)
  execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

run(${CMAKE_COMMAND} --install ${BUILD} --prefix ${work}/prefix)
run(${CMAKE_COMMAND} -S ${SOURCE}/tests/package -B ${work}/user -DCMAKE_PREFIX_PATH=${work}/prefix
    -DCMAKE_CXX_COMPILER=${COMPILER} "-DCMAKE_CXX_FLAGS=${FLAGS}" -DCMAKE_BUILD_TYPE=Debug)
run(${CMAKE_COMMAND} --build ${work}/user)
run(${CMAKE_COMMAND} -E env XDG_CACHE_HOME=${work}/cache ${work}/user/user)

# With testing off, the project configures without doctest, and has no tests.
run(${CMAKE_COMMAND} -S ${SOURCE} -B ${work}/untested -DCMAKE_CXX_COMPILER=${COMPILER}
    -DBUILD_TESTING=OFF -DCODEGRAPH_BUILD_SAMPLES=OFF -DCMAKE_DISABLE_FIND_PACKAGE_doctest=ON
    --no-warn-unused-cli)
if(EXISTS ${work}/untested/tests)
  message(FATAL_ERROR "BUILD_TESTING=OFF was not honoured")
endif()
