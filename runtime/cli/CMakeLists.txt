find_package(CLI11 2.1 CONFIG REQUIRED)

add_executable(codegraph_command
  bench.cpp
  data.cpp
  files.cpp
  inspect.cpp
  machine.cpp
  parser/main.cpp
  parser/manual.cpp
  planning.cpp
  ranks.cpp
  results.cpp
  run.cpp
  subject.cpp
  terminal.cpp
  verify.cpp
)
add_executable(codegraph::command ALIAS codegraph_command)
codegraph_configure(codegraph_command)
codegraph_join_sources(codegraph_command)
file(RELATIVE_PATH libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(codegraph_command PROPERTIES
  OUTPUT_NAME codegraph
  EXPORT_NAME command
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(BUILD_SHARED_LIBS)
  set_target_properties(codegraph_command PROPERTIES INSTALL_RPATH "$ORIGIN/${libraries}")
endif()
target_include_directories(codegraph_command PRIVATE .)
target_compile_definitions(codegraph_command PRIVATE CODEGRAPH_VERSION="${PROJECT_VERSION}")
# Its own work is slight, and the parser is slow to optimise.
target_compile_options(codegraph_command PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
target_link_libraries(codegraph_command
  PRIVATE codegraph::codegraph CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json Threads::Threads
          ${CMAKE_DL_LIBS})

if(NOT PROJECT_IS_TOP_LEVEL)
  # A parent project builds it only if codegraph_add_kernels needs it.
  set_target_properties(codegraph_command PROPERTIES EXCLUDE_FROM_ALL ON)
  return()
endif()

install(TARGETS codegraph_command EXPORT codegraph)
if(NOT CMAKE_CROSSCOMPILING)
  set(page ${CMAKE_CURRENT_BINARY_DIR}/codegraph.1)
  add_custom_command(TARGET codegraph_command POST_BUILD BYPRODUCTS ${page}
                     COMMAND codegraph_command --man > ${page})
  install(FILES ${page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()
