# What `cpack` makes: a tarball and a .deb, each with the command, the library and the manual.
install(FILES README.md LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "/[.]git/" "/build/")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The codegraph developers")
set(CPACK_PACKAGE_VENDOR "The codegraph developers")
set(CPACK_PACKAGE_DESCRIPTION
    "Records what serial numeric C++ does, finds its independent threads, and runs\nthem as CUDA, OpenCL or OpenMP kernels. This has the library and the command.")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libexpat1-dev, libfmt-dev")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "g++, binutils")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake, ocl-icd-libopencl1")
include(CPack)
