# What the tests of packaging share. Each works in a directory outside the checkout.
execute_process(COMMAND mktemp -d -t "codegraph user.XXXXXX" OUTPUT_VARIABLE work
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
set(ENV{XDG_CACHE_HOME} ${work}/cache)
cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)

function(fail why)
  file(REMOVE_RECURSE ${work})
  message(FATAL_ERROR "${why}")
endfunction()

# Runs a command, which must succeed or else fail as `outcome` says, and print `expected`.
function(expect outcome expected)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY ${work} RESULT_VARIABLE status
                  OUTPUT_VARIABLE output ERROR_VARIABLE output)
  set(found FAILURE)
  if(status EQUAL 0)
    set(found SUCCESS)
  endif()
  if(NOT found STREQUAL outcome OR NOT output MATCHES "${expected}")
    fail("${ARGN} should end in ${outcome} and print '${expected}', but gave ${status}:\n${output}")
  endif()
endfunction()

function(run)
  expect(SUCCESS ".*" ${ARGN})
endfunction()

function(configure source binary)
  run(${CMAKE_COMMAND} -S ${source} -B ${binary} -DCMAKE_CXX_COMPILER=${COMPILER}
      "-DCMAKE_CXX_FLAGS=${FLAGS}" --no-warn-unused-cli ${ARGN})
endfunction()

# Builds the user's project with these settings, and runs its programs.
function(check_user)
  file(COPY ${SOURCE}/tests/package/user DESTINATION ${work})
  configure(user user/build ${ARGN})
  run(${CMAKE_COMMAND} --build user/build --parallel ${cores})
  run(user/build/user)
  expect(SUCCESS "^6\n$" user/build/kernels_user)
endfunction()
