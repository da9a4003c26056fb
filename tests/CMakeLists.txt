find_package(doctest CONFIG REQUIRED)

add_library(test_support STATIC support/main.cpp support/backend.cpp
            support/simulations.cpp support/grid_simulations.cpp support/algebra_simulations.cpp
            support/mesh_simulations.cpp support/random_simulation.cpp
            support/branching_program.cpp support/ulp.cpp support/scalable.cpp
            support/scalable_products.cpp support/scalable_stencils.cpp support/scalable_others.cpp
            support/random_scalable.cpp support/random_arrays.cpp)
codegraph_configure(test_support)
codegraph_join_sources(test_support)
target_link_libraries(test_support PUBLIC codegraph::codegraph doctest::doctest fmt::fmt)
target_include_directories(test_support
  PUBLIC . ${PROJECT_SOURCE_DIR}/samples ${PROJECT_SOURCE_DIR}/runtime/src)
# Plain code is the reference, so it must round as written. Guards are named from line tables.
target_compile_options(test_support PUBLIC -ffp-contract=off -O1 -g1)

add_library(test_built_sources STATIC support/built_sources.cpp)
codegraph_configure(test_built_sources)
target_link_libraries(test_built_sources PUBLIC codegraph::codegraph fmt::fmt)
target_include_directories(test_built_sources PUBLIC . ${PROJECT_SOURCE_DIR}/runtime/src)
target_compile_options(test_built_sources PRIVATE -O0)

function(add_suite name)
  add_executable(test_${name} ${ARGN})
  codegraph_configure(test_${name})
  target_link_libraries(test_${name} PRIVATE test_support)
endfunction()

# A suite exits with 77 if the machine lacks what it needs, and CTest shows it as skipped.
function(add_run name suite)
  add_test(NAME ${name} COMMAND test_${suite} ${ARGN})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900)
endfunction()

# For what the sanitizers' own memory and allocator would spoil.
function(add_unsanitized_run name suite)
  if(CMAKE_CXX_FLAGS MATCHES "-fsanitize")
    add_test(NAME ${name} COMMAND sh -c "echo skipped: this build has a sanitizer; exit 77")
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
  else()
    add_run(${name} ${suite} ${ARGN})
  endif()
endfunction()

# Open MPI's plugins leak, and are unloaded before LeakSanitizer looks. Only their callers name them.
set(whole_stacks ASAN_OPTIONS=path_list_append:fast_unwind_on_malloc=0)

add_suite(tracer tracer/traced_types.cpp tracer/trace.cpp tracer/limits.cpp
          tracer/fast_math/caller.cpp)
set_source_files_properties(tracer/fast_math/caller.cpp PROPERTIES
                            COMPILE_OPTIONS "-O2;-ffast-math;-ffp-contract=fast")
add_run(tracer tracer --test-suite-exclude=capped)
add_unsanitized_run(tracer.capped tracer --test-suite=capped)

add_suite(graph graph/threads.cpp graph/loops.cpp graph/stages.cpp graph/forms.cpp
          graph/families.cpp)
add_run(graph graph)

add_suite(codegen codegen/source.cpp)
add_run(codegen codegen)

add_executable(host_process runtime/host_process.cpp)
codegraph_configure(host_process)
target_link_libraries(host_process PRIVATE codegraph::codegraph)
target_include_directories(host_process PRIVATE ${PROJECT_SOURCE_DIR}/runtime/src)
target_compile_options(host_process PRIVATE -O0)

add_suite(runtime runtime/calls.cpp runtime/compiler.cpp runtime/cache.cpp
          runtime/learning_budget.cpp)
add_run(runtime runtime)

add_suite(files files/graph_files.cpp files/exchange.cpp files/data.cpp files/other_tools.cpp)
target_compile_definitions(test_files PRIVATE STORED_FILES="${CMAKE_CURRENT_SOURCE_DIR}/files/stored")
add_run(files files --test-suite-exclude=graphviz,networkx,numpy)
foreach(tool graphviz networkx numpy)
  add_run(files.${tool} files --test-suite=${tool})
endforeach()

if(TARGET codegraph_command)
  add_suite(command command/planning.cpp command/running.cpp command/streaming.cpp
            command/viewing.cpp)
  codegraph_join_sources(test_command)
  add_dependencies(test_command codegraph_command)
  target_link_libraries(test_command PRIVATE nlohmann_json::nlohmann_json EXPAT::EXPAT)
  target_compile_definitions(test_command PRIVATE COMMAND="$<TARGET_FILE:codegraph_command>")
  add_run(command command --test-suite-exclude=mpirun,capped)
  add_unsanitized_run(command.capped command --test-suite=capped)
  add_run(command.mpirun command --test-suite=mpirun)
  set_tests_properties(command.mpirun PROPERTIES ENVIRONMENT_MODIFICATION ${whole_stacks})
endif()

add_suite(conformance conformance/operations.cpp conformance/results.cpp conformance/guards.cpp
          conformance/sizes.cpp conformance/workloads.cpp conformance/process.cpp
          conformance/device_memory.cpp conformance/caller_cuda.cpp conformance/connected.cpp
          conformance/accumulations.cpp conformance/learning.cpp conformance/constructs.cpp
          conformance/standard_library.cpp conformance/accuracy.cpp conformance/families.cpp
          conformance/passes.cpp)
target_compile_definitions(test_conformance
  PRIVATE NUMERICS_PAGE="${PROJECT_SOURCE_DIR}/docs/numerics.md")
add_suite(properties properties/random_simulations.cpp properties/random_branches.cpp
          properties/random_families.cpp)

# The opt-in headers change what templates mean, so their tests are a program of their own.
find_package(Eigen3 CONFIG REQUIRED)
add_suite(libraries libraries/eigen.cpp libraries/boost.cpp libraries/glm.cpp)
add_suite(opt_in libraries/opt_in/eigen_mixed.cpp libraries/opt_in/swapped_typedef.cpp)
foreach(suite libraries opt_in)
  target_link_libraries(test_${suite} PRIVATE Boost::headers Eigen3::Eigen)
  foreach(backend interpreter openmp cuda opencl)
    add_run(${suite}.${backend} ${suite} --backend=${backend} --test-suite-exclude=glm)
  endforeach()
endforeach()
add_run(glm libraries --backend=openmp --test-suite=glm)

add_suite(emitted emitted/built.cpp emitted/calls.cpp emitted/compilers.cpp emitted/programs.cpp
          emitted/host_calls.cpp)
target_link_libraries(test_emitted PRIVATE test_built_sources)
add_run(emitted.openmp emitted --backend=openmp --test-suite-exclude=devices,clang,opencl)
add_run(emitted.clang emitted --backend=openmp --test-suite=clang)
add_run(emitted.opencl emitted --backend=opencl --test-suite-exclude=cpu,clang)
add_run(emitted.cuda emitted --backend=cuda --test-suite-exclude=cpu,clang,opencl)
add_run(emitted.nvcc emitted --backend=nvrtc --test-suite-exclude=cpu,clang,calls,devices,opencl)

add_suite(skeletons skeletons/maps.cpp skeletons/windows.cpp skeletons/folds.cpp
          skeletons/branches.cpp skeletons/refusals.cpp skeletons/containers.cpp
          skeletons/coherence.cpp skeletons/farm.cpp skeletons/cuda_source.cpp)
# Most of their time would go on optimising templates that run once.
target_compile_options(test_skeletons PRIVATE -O0)
foreach(backend interpreter openmp cuda opencl)
  add_run(skeletons.${backend} skeletons --backend=${backend}
          --test-suite-exclude=nvrtc,devices,large,huge)
  set_tests_properties(skeletons.${backend} PROPERTIES COST 2)
endforeach()
add_run(skeletons.serial skeletons --backend=serial --test-suite=basics)
add_run(skeletons.nvrtc skeletons --backend=nvrtc --test-suite=nvrtc)
foreach(backend cuda opencl)
  add_run(containers.${backend} skeletons --backend=${backend} --test-suite=devices)
endforeach()
foreach(backend openmp cuda)
  add_run(large_skeletons.${backend} skeletons --backend=${backend} --test-suite=large)
endforeach()
add_run(huge_skeletons.cuda skeletons --backend=cuda --test-suite=huge)

add_suite(plans plans/entries.cpp plans/following.cpp plans/launches.cpp plans/automatic.cpp
          plans/tuning.cpp plans/calibration.cpp plans/advice.cpp)
target_compile_options(test_plans PRIVATE -O0)
target_compile_definitions(test_plans PRIVATE STORED_FILES="${CMAKE_CURRENT_SOURCE_DIR}/plans/stored")
add_run(plans plans --test-suite-exclude=launches,devices,gpus,nvrtc,calibration)
add_run(plans.calibration plans --test-suite=calibration)
add_run(plans.openmp plans --backend=openmp --test-suite=launches)
add_run(plans.opencl plans --backend=opencl --test-suite=launches,devices)
add_run(plans.cuda plans --backend=cuda --test-suite=launches,devices)
add_run(plans.cuda.timed plans --backend=cuda --test-suite=gpus)
add_run(plans.nvrtc plans --backend=nvrtc --test-suite=nvrtc)

add_suite(scale scale/host_calls.cpp scale/host_functions.cpp scale/random_requests.cpp
          scale/skeleton_pieces.cpp scale/splits.cpp scale/streams.cpp)
target_compile_options(test_scale PRIVATE -O0)
target_compile_definitions(test_scale PRIVATE STORED_FILES="${CMAKE_CURRENT_SOURCE_DIR}/files/stored")
add_run(scale.interpreter scale --test-suite-exclude=devices,pieces,splits)
add_run(scale.openmp scale --backend=openmp --test-suite-exclude=anywhere,devices,pieces,splits)
add_run(scale.nvrtc scale --backend=nvrtc --source-file=*/host_calls.cpp --test-suite-exclude=devices)
foreach(backend cuda opencl)
  add_run(scale.${backend} scale --backend=${backend} --test-suite-exclude=anywhere,splits)
endforeach()
add_run(splits.cpu scale --backend=interpreter+openmp --test-suite=pieces,splits)
add_run(splits.cuda scale --backend=cuda+opencl:all+openmp --test-suite=pieces,splits)
add_run(splits.pocl scale --backend=opencl:0,1 --test-suite=splits)
set_tests_properties(splits.pocl PROPERTIES ENVIRONMENT "POCL_DEVICES=pthread pthread")

add_subdirectory(fuzz)

add_library(weak_opencl MODULE faults/weak_opencl/loader.cpp)
codegraph_configure(weak_opencl)
target_include_directories(weak_opencl PRIVATE ${PROJECT_SOURCE_DIR}/runtime/src)
set_target_properties(weak_opencl PROPERTIES OUTPUT_NAME OpenCL SUFFIX .so.1
                      LIBRARY_OUTPUT_DIRECTORY weak_opencl)

add_suite(faults faults/disk.cpp faults/forgeries.cpp faults/leaks.cpp faults/limits.cpp
          faults/locale.cpp faults/weak_device.cpp)
add_dependencies(test_faults weak_opencl)
target_link_libraries(test_faults PRIVATE parser_trials)
target_compile_options(test_faults PRIVATE -O0)
target_compile_definitions(test_faults PRIVATE KEPT_FILES="${CMAKE_CURRENT_SOURCE_DIR}/fuzz/kept")
add_run(faults faults --source-file=*/disk.cpp,*/limits.cpp,*/forgeries.cpp --test-suite-exclude=capped)
add_unsanitized_run(faults.capped faults --test-suite=capped)
foreach(suite weak no_platforms)
  add_run(faults.${suite} faults --test-suite=${suite})
  set_tests_properties(faults.${suite} PROPERTIES
                       ENVIRONMENT_MODIFICATION LD_LIBRARY_PATH=path_list_prepend:$<TARGET_FILE_DIR:weak_opencl>)
endforeach()
foreach(backend openmp cuda opencl)
  add_run(forgeries.${backend} faults --backend=${backend} --source-file=*/forgeries.cpp
          --test-suite-exclude=anywhere)
  add_run(locale.${backend} faults --backend=${backend} --test-suite=locale)
  add_unsanitized_run(leaks.${backend} faults --backend=${backend} --source-file=*/leaks.cpp)
endforeach()
# It counts all that the device has in use.
set_tests_properties(leaks.cuda PROPERTIES RUN_SERIAL ON)

if(TARGET codegraph::mpi)
  add_executable(test_mpi mpi/ranks.cpp)
  codegraph_configure(test_mpi)
  target_include_directories(test_mpi PRIVATE .)
  target_compile_options(test_mpi PRIVATE -O0)
  target_link_libraries(test_mpi PRIVATE codegraph::mpi doctest::doctest)
endif()
function(add_mpi_run name)
  if(TARGET test_mpi)
    add_test(NAME ${name} COMMAND ${ARGN})
  else()
    add_test(NAME ${name} COMMAND sh -c "echo skipped: there is no MPI; exit 77")
  endif()
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300
    ENVIRONMENT "XDG_CACHE_HOME=${CMAKE_CURRENT_BINARY_DIR}/mpi_cache"
    ENVIRONMENT_MODIFICATION ${whole_stacks})
endfunction()
foreach(ranks 1 2 3)
  add_mpi_run(mpi.${ranks} ${MPIEXEC_EXECUTABLE} --allow-run-as-root --oversubscribe -n ${ranks}
              $<TARGET_FILE:test_mpi>)
endforeach()

set(mistake 0)
foreach(message "" "integers of 32 or 64 bits" "may not be of bool" "need an array of reals"
        "pass an odd one as cg::per_row")
  add_test(NAME skeletons.mistake${mistake} COMMAND_EXPAND_LISTS
    COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -Wall -Wextra -Werror -DMISTAKE=${mistake}
      "-I$<JOIN:$<TARGET_PROPERTY:codegraph::codegraph,INTERFACE_INCLUDE_DIRECTORIES>,;-I>"
      ${CMAKE_CURRENT_SOURCE_DIR}/skeletons/mistakes.cpp)
  if(message)
    set_tests_properties(skeletons.mistake${mistake} PROPERTIES PASS_REGULAR_EXPRESSION "${message}")
  endif()
  math(EXPR mistake "${mistake} + 1")
endforeach()

foreach(suite tracer graph runtime conformance properties emitted files skeletons plans scale faults)
  codegraph_join_sources(test_${suite})
endforeach()

foreach(suite runtime conformance faults)
  add_dependencies(test_${suite} host_process)
  target_compile_definitions(test_${suite} PRIVATE HOST_PROCESS="$<TARGET_FILE:host_process>")
endforeach()

# `nvrtc` compiles each program's CUDA source, which needs no GPU, and then interprets the program.
# `serial` shares the arithmetic and the kernels of `openmp`, so it leaves tests of those alone to it.
set(serial_options --source-file-exclude=*/operations.cpp,*/accuracy.cpp,*/standard_library.cpp
                   --test-case-exclude=stencils*,tiles*)
foreach(backend interpreter serial openmp cuda opencl nvrtc)
  add_run(conformance.${backend} conformance --backend=${backend}
          --test-suite-exclude=devices,cuda,huge ${${backend}_options})
  add_run(properties.${backend} properties --backend=${backend})
  # The long runs start first, so that no core waits at the end.
  set_tests_properties(conformance.${backend} PROPERTIES COST 3)
  set_tests_properties(properties.${backend} PROPERTIES COST 2)
endforeach()
foreach(backend cuda opencl)
  add_run(devices.${backend} conformance --backend=${backend} --test-suite=devices)
endforeach()
add_run(caller_context.cuda conformance --backend=cuda --test-suite=cuda)
foreach(backend openmp cuda opencl)
  add_run(huge.${backend} conformance --backend=${backend} --test-suite=huge)
  set_tests_properties(huge.${backend} PROPERTIES RESOURCE_LOCK memory COST 1)
endforeach()

# The runs in which the library starts threads, or is called from several.
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=thread")
  foreach(backend interpreter openmp cuda opencl)
    add_run(threads.${backend} conformance --backend=${backend} --test-suite-exclude=devices,cuda,huge
            --source-file=*/process.cpp,*/learning.cpp)
    set_tests_properties(threads.${backend} PROPERTIES LABELS concurrent)
  endforeach()
endif()
set_tests_properties(runtime files plans skeletons.openmp containers.opencl scale.interpreter
                     scale.openmp scale.opencl splits.cpu splits.pocl PROPERTIES LABELS concurrent)
add_custom_target(concurrent_suites)
add_dependencies(concurrent_suites test_conformance test_files test_plans test_runtime test_scale
                 test_skeletons)

set(package ${CMAKE_CURRENT_SOURCE_DIR}/package)
set(package_script ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DBUILD=${PROJECT_BINARY_DIR}
    -DCOMPILER=${CMAKE_CXX_COMPILER} "-DFLAGS=${CMAKE_CXX_FLAGS}" -DVERSION=${PROJECT_VERSION})
foreach(way installed fetched committed)
  add_test(NAME package.${way} COMMAND ${package_script} -P ${package}/${way}.cmake)
endforeach()
add_mpi_run(package.mpi ${package_script} -DMPIRUN=${MPIEXEC_EXECUTABLE} -P ${package}/mpi.cmake)
set_tests_properties(emitted.openmp PROPERTIES COST 3)

set(tree ${CMAKE_CURRENT_SOURCE_DIR}/tree)
set(libraries codegraph_runtime codegraph_tracer codegraph_codegen codegraph_graph fmt::fmt EXPAT::EXPAT)
list(TRANSFORM libraries REPLACE ".+" "$<TARGET_FILE:\\0>")
list(JOIN libraries "$<SEMICOLON>" libraries)
set(includes "-DINCLUDES=$<TARGET_PROPERTY:codegraph::codegraph,INTERFACE_INCLUDE_DIRECTORIES>")
list(JOIN MPI_CXX_INCLUDE_DIRS "$<SEMICOLON>" mpi_includes)
add_test(NAME dependencies COMMAND ${package_script} -P ${tree}/dependencies.cmake)
add_test(NAME docs COMMAND ${package_script} ${includes} -DLIBRARIES=${libraries} -P ${tree}/docs.cmake)
add_mpi_run(docs.mpi ${package_script} ${includes} -DMPI_INCLUDES=${mpi_includes} -P ${tree}/docs.cmake)
