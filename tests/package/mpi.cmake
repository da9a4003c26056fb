# Builds a user's project against the installed component, and runs it on two ranks.
include(${CMAKE_CURRENT_LIST_DIR}/common.cmake)

run(${CMAKE_COMMAND} --install ${BUILD} --prefix ${work}/prefix)
set(project ${SOURCE}/tests/mpi/user)
expect(FAILURE "component mpi needs MPI" ${CMAKE_COMMAND} -S ${project} -B without
       -DCMAKE_CXX_COMPILER=${COMPILER} -DCMAKE_PREFIX_PATH=${work}/prefix
       -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON)

configure(${project} build -DCMAKE_PREFIX_PATH=${work}/prefix)
run(${CMAKE_COMMAND} --build build)
expect(SUCCESS "(^|\n)1 4 9 16 25 " ${MPIRUN} --allow-run-as-root --oversubscribe -n 2 build/ranks_user)
file(REMOVE_RECURSE ${work})
