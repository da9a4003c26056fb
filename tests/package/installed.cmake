# Makes the packages, and builds and runs a user's project against what they hold.
include(${CMAKE_CURRENT_LIST_DIR}/common.cmake)

cmake_path(REPLACE_FILENAME CMAKE_COMMAND cpack OUTPUT_VARIABLE cpack)
run(${cpack} --config ${BUILD}/CPackConfig.cmake -B ${work}/packages)
file(GLOB tarball ${work}/packages/*.tar.gz)
file(GLOB deb ${work}/packages/*.deb)
file(ARCHIVE_EXTRACT INPUT ${tarball} DESTINATION ${work}/unpacked)
file(GLOB prefix ${work}/unpacked/*)
expect(SUCCESS "libfmt-dev.*libc6" dpkg-deb --field ${deb} Depends)
run(dpkg-deb --extract ${deb} root)
foreach(root ${prefix} ${work}/root/usr)
  expect(SUCCESS "^codegraph ${VERSION}\n$" ${root}/bin/codegraph --version)
  expect(SUCCESS "TH CODEGRAPH 1" ${CMAKE_COMMAND} -E cat ${root}/share/man/man1/codegraph.1)
  expect(SUCCESS "Apache License" ${CMAKE_COMMAND} -E cat ${root}/share/doc/codegraph/LICENSE)
endforeach()

check_user(-DCMAKE_PREFIX_PATH=${prefix})
expect(SUCCESS "y\n2\n" ${prefix}/bin/codegraph run user.cgraph --param x=2)

# The committed sources follow the graph, unless they are only to be checked.
set(emit ${prefix}/bin/codegraph emit user/scale.dot --target openmp --name scale -o user/kernels)
run(${emit} --check)
file(WRITE ${work}/user/scale.dot "digraph { k [const=4]; {x k} -> y [label=mul] }")
configure(user user/build -DONLY_CHECK=CHECK)
expect(FAILURE "out of date" ${CMAKE_COMMAND} --build user/build --target scale)
configure(user user/build -DONLY_CHECK=)
run(${CMAKE_COMMAND} --build user/build --target kernels_user)
expect(SUCCESS "^8\n$" user/build/kernels_user)
run(${CMAKE_COMMAND} --build user/build --target clean)
run(${emit} --check)

# With testing and the command off, the project configures without their libraries.
configure(${SOURCE} untested -DBUILD_TESTING=OFF -DCODEGRAPH_BUILD_SAMPLES=OFF -DCODEGRAPH_BUILD_COMMAND=OFF
          -DCMAKE_DISABLE_FIND_PACKAGE_doctest=ON -DCMAKE_DISABLE_FIND_PACKAGE_CLI11=ON)
if(EXISTS ${work}/untested/tests)
  fail("BUILD_TESTING=OFF was not honoured")
endif()
file(REMOVE_RECURSE ${work})
