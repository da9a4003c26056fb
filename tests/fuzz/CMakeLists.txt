find_package(CLI11 2.1 CONFIG REQUIRED)

add_executable(fuzz_programs
  programs/batch.cpp
  programs/layout.cpp
  programs/main.cpp
  programs/random_script.cpp
  programs/script.cpp
  programs/serial_run.cpp
  programs/shrink.cpp
  programs/traced_run.cpp
  programs/trial.cpp
)
codegraph_configure(fuzz_programs)
target_link_libraries(fuzz_programs PRIVATE test_built_sources CLI11::CLI11)
# Plain code is the reference, so it must round as written.
target_compile_options(fuzz_programs PRIVATE -ffp-contract=off -O1)
set_source_files_properties(programs/main.cpp programs/random_script.cpp PROPERTIES COMPILE_OPTIONS -O0)

# A minute in all on a machine with no GPU, from the same seeds each time.
file(GLOB cases CONFIGURE_DEPENDS cases/*.case)
set(first 0)
foreach(backend interpreter serial openmp cuda opencl nvrtc)
  add_test(NAME fuzz.${backend}
           COMMAND fuzz_programs --backend ${backend} --first ${first} --count 100000 --seconds 12)
  add_test(NAME fuzz.cases.${backend} COMMAND fuzz_programs --backend ${backend} ${cases})
  set_tests_properties(fuzz.${backend} fuzz.cases.${backend} PROPERTIES SKIP_RETURN_CODE 77)
  math(EXPR first "${first} + 10000")
endforeach()

add_library(parser_trials STATIC parsers/code_shape.cpp parsers/exercise.cpp parsers/libfuzzer.cpp
            parsers/parsers.cpp)
codegraph_configure(parser_trials)
target_link_libraries(parser_trials PUBLIC codegraph::codegraph fmt::fmt)
target_include_directories(parser_trials PUBLIC .. ${PROJECT_SOURCE_DIR}/runtime/src)

if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  add_executable(fuzz_parsers parsers/libfuzzer.cpp)
  target_link_libraries(fuzz_parsers PRIVATE parser_trials -fsanitize=fuzzer)
endif()
