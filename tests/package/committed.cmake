# The sample with committed kernels builds where there is no codegraph, and is up to date.
include(${CMAKE_CURRENT_LIST_DIR}/common.cmake)

file(COPY ${SOURCE}/samples/committed_kernels/ DESTINATION ${work}/sample)
configure(sample build -DCMAKE_DISABLE_FIND_PACKAGE_codegraph=ON)
run(${CMAKE_COMMAND} --build build)
expect(SUCCESS "1000000 of 1000000 have the same bits" build/springs)
run(${BUILD}/bin/codegraph emit sample/spring.dot --target openmp --name spring_step -o sample/kernels --check)
file(REMOVE_RECURSE ${work})
