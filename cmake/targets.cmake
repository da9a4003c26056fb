# The settings that every target of this project shares.
function(codegraph_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF)
  # Designated initialisers leave the other members at their defaults on purpose.
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow;-Wno-missing-field-initializers>"
    "$<$<AND:$<COMPILE_LANGUAGE:CXX>,$<BOOL:${CODEGRAPH_WERROR}>>:-Werror>")
endfunction()

# Compiles a target's sources several at a time, which is over twice as fast from nothing: most of a
# file's time goes on headers and on templates that its neighbours use too. Only files of one
# directory are joined, since private names are unique only there.
function(codegraph_join_sources target)
  if(NOT CODEGRAPH_JOIN_SOURCES)
    return()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source ${sources})
    cmake_path(GET source PARENT_PATH directory)
    string(MAKE_C_IDENTIFIER "in_${directory}" directory)
    list(APPEND ${directory} ${source})
    list(LENGTH ${directory} count)
    math(EXPR batch "(${count} - 1) / 13")
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${directory}_${batch})
  endforeach()
endfunction()

# A module of the library, from its sources. Its public headers are in include/codegraph; those in
# include/codegraph/ir and include/codegraph/codegen are for other modules, and are not installed.
function(codegraph_add_module name)
  set(target codegraph_${name})
  add_library(${target} ${ARGN})
  add_library(codegraph::${name} ALIAS ${target})
  codegraph_configure(${target})
  codegraph_join_sources(${target})
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${name}
    POSITION_INDEPENDENT_CODE ON
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}
    INSTALL_RPATH "$ORIGIN")
  target_include_directories(${target}
    PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
    PRIVATE src)
  target_link_libraries(${target} PRIVATE fmt::fmt $<BUILD_INTERFACE:Boost::headers>)
  # The library defines what exact arithmetic is, whatever flags a parent project sets.
  target_compile_options(${target} PRIVATE -fno-fast-math -ffp-contract=off)

  install(TARGETS ${target} EXPORT codegraph)
  install(DIRECTORY include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}
          PATTERN ir EXCLUDE PATTERN codegen EXCLUDE)
endfunction()
