# The package that find_package(codegraph) loads.
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/codegraph)
install(TARGETS codegraph EXPORT codegraph)
install(EXPORT codegraph NAMESPACE codegraph:: FILE codegraph-targets.cmake
        DESTINATION ${package_dir})
write_basic_package_version_file(codegraph-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/codegraph-config.cmake cmake/codegraph-kernels.cmake cmake/codegraph-mpi.cmake
              ${CMAKE_CURRENT_BINARY_DIR}/codegraph-config-version.cmake
        DESTINATION ${package_dir})
