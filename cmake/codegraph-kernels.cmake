# codegraph_add_kernels(<target> GRAPH <file> [TARGET openmp|cuda|opencl] [NAME <function>]
#                       [MATH exact|fast] [SIZES <name>=<n>...] [DIRECTORY <dir> [CHECK]])
#
# Makes a library of the sources that `codegraph emit` gives for a graph. NAME is <target> unless it
# is given. With DIRECTORY the build keeps a copy of them there up to date, to be committed; with
# CHECK too, it writes nothing there, and fails if the copy is out of date.
function(codegraph_add_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "CHECK" "GRAPH;TARGET;NAME;MATH;DIRECTORY" "SIZES")
  macro(_codegraph_refuse fault)
    message(FATAL_ERROR "codegraph_add_kernels(${target}): ${fault}")
  endmacro()
  if(DEFINED arg_UNPARSED_ARGUMENTS OR DEFINED arg_KEYWORDS_MISSING_VALUES)
    _codegraph_refuse("cannot make sense of ${arg_UNPARSED_ARGUMENTS}${arg_KEYWORDS_MISSING_VALUES}")
  elseif(NOT DEFINED arg_GRAPH)
    _codegraph_refuse("it needs GRAPH <file>")
  elseif(arg_CHECK AND NOT DEFINED arg_DIRECTORY)
    _codegraph_refuse("CHECK needs a DIRECTORY to check")
  elseif(NOT TARGET codegraph::command)
    _codegraph_refuse("this codegraph was built without its command")
  endif()
  if(NOT DEFINED arg_TARGET)
    set(arg_TARGET openmp)
  elseif(NOT arg_TARGET MATCHES "^(openmp|cuda|opencl)$")
    _codegraph_refuse("TARGET is openmp, cuda or opencl, not ${arg_TARGET}")
  endif()
  if(NOT DEFINED arg_NAME)
    string(MAKE_C_IDENTIFIER ${target} arg_NAME)
  endif()
  if(NOT DEFINED arg_MATH)
    set(arg_MATH exact)
  endif()

  set(language CXX)
  set(extensions .h .cpp)
  if(arg_TARGET STREQUAL cuda)
    set(language CUDA)
    set(extensions .h .cu)
  elseif(arg_TARGET STREQUAL opencl)
    list(APPEND extensions .cl)
  endif()
  if(NOT CMAKE_${language}_COMPILER_LOADED)
    _codegraph_refuse("the project must enable the language ${language}")
  endif()

  cmake_path(ABSOLUTE_PATH arg_GRAPH)
  list(TRANSFORM arg_SIZES PREPEND --size=)
  set(emit codegraph::command emit ${arg_GRAPH} --target ${arg_TARGET} --name ${arg_NAME}
           --math ${arg_MATH} ${arg_SIZES})
  # These are the ones compiled, so that cleaning the build never removes a committed file.
  set(generated ${CMAKE_CURRENT_BINARY_DIR}/${target}.kernels)
  list(TRANSFORM extensions PREPEND ${generated}/${arg_NAME} OUTPUT_VARIABLE sources)
  add_custom_command(OUTPUT ${sources}
    COMMAND ${emit} -o ${generated}
    COMMAND ${CMAKE_COMMAND} -E touch ${sources}
    DEPENDS ${arg_GRAPH} codegraph::command
    COMMENT "Emitting ${arg_NAME} for ${arg_TARGET}" VERBATIM)
  add_library(${target} ${sources})
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${generated}>)

  if(DEFINED arg_DIRECTORY)
    cmake_path(ABSOLUTE_PATH arg_DIRECTORY)
    if(arg_CHECK)
      set(check --check)
    else()
      set(check "")
    endif()
    add_custom_target(${target}_sources COMMAND ${emit} -o ${arg_DIRECTORY} ${check} VERBATIM)
    add_dependencies(${target} ${target}_sources)
  endif()

  if(arg_TARGET STREQUAL openmp)
    target_compile_options(${target} PRIVATE -fno-fast-math -fno-math-errno -fno-trapping-math
                           -ffp-contract=$<IF:$<STREQUAL:${arg_MATH},fast>,fast,off>)
    find_package(OpenMP COMPONENTS CXX)
    if(OpenMP_CXX_FOUND)
      target_link_libraries(${target} PRIVATE OpenMP::OpenMP_CXX)
    endif()
  elseif(arg_TARGET STREQUAL opencl)
    target_link_libraries(${target} PRIVATE ${CMAKE_DL_LIBS})
  endif()
endfunction()
