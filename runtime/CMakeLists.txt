file(GLOB profiles CONFIGURE_DEPENDS profiles/*.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${profiles})
set(shipped_profiles "")
foreach(profile ${profiles})
  cmake_path(GET profile STEM name)
  file(READ ${profile} text)
  string(APPEND shipped_profiles "{\"${name}\", R\"json(${text})json\"},")
endforeach()
configure_file(src/model/shipped_profiles.cpp.in shipped_profiles.cpp @ONLY)

codegraph_add_module(runtime
  ${CMAKE_CURRENT_BINARY_DIR}/shipped_profiles.cpp
  src/advice/advice_page.cpp
  src/advice/advice_text.cpp
  src/advice/advise.cpp
  src/advice/appraiser.cpp
  src/advice/characterise.cpp
  src/automatic.cpp
  src/backend.cpp
  src/branches.cpp
  src/calibration/calibrate.cpp
  src/calibration/device_calibration.cpp
  src/calibration/energy_calibration.cpp
  src/calibration/fits.cpp
  src/calibration/meters.cpp
  src/calibration/microbenchmarks.cpp
  src/calibration/regression.cpp
  src/calibration/rig.cpp
  src/check.cpp
  src/check_call.cpp
  src/containers/container.cpp
  src/containers/device_copies.cpp
  src/containers/residence.cpp
  src/containers/snapshot.cpp
  src/containers/task_claims.cpp
  src/cpu/cpu_backend.cpp
  src/cpu/host_cpu.cpp
  src/cpu/scratch_pool.cpp
  src/cpu/system_compiler.cpp
  src/cuda/cuda_device.cpp
  src/cuda/cuda_kernels.cpp
  src/cuda/driver.cpp
  src/cuda/nvrtc.cpp
  src/data/array_files.cpp
  src/data/csv.cpp
  src/data/csv_layout.cpp
  src/data/csv_numbers.cpp
  src/data/csv_records.cpp
  src/data/dynamic_array.cpp
  src/data/npy.cpp
  src/device/device.cpp
  src/device/device_executable.cpp
  src/device/device_marks.cpp
  src/device/device_memory.cpp
  src/device/device_view.cpp
  src/device/memory_pool.cpp
  src/emit.cpp
  src/function.cpp
  src/host_instances.cpp
  src/host_mirror.cpp
  src/inspect/chart.cpp
  src/inspect/draw.cpp
  src/inspect/draw_stages.cpp
  src/inspect/draw_threads.cpp
  src/inspect/structure.cpp
  src/inspect/svg.cpp
  src/interpreter.cpp
  src/json/advice_json.cpp
  src/json/document.cpp
  src/json/plan_json.cpp
  src/json/profile_json.cpp
  src/kernel_cache.cpp
  src/learner.cpp
  src/marks.cpp
  src/model/forecast.cpp
  src/model/machine.cpp
  src/model/predict.cpp
  src/model/profile.cpp
  src/open_kernels.cpp
  src/opencl/loader.cpp
  src/opencl/opencl_device.cpp
  src/plans/automatic_choice.cpp
  src/plans/kept.cpp
  src/plans/plan.cpp
  src/plans/router.cpp
  src/plans/routes.cpp
  src/plans/spelling.cpp
  src/plans/whereabouts.cpp
  src/pooled_call.cpp
  src/recompilations.cpp
  src/report.cpp
  src/report_module.cpp
  src/report_parallelism.cpp
  src/save.cpp
  src/skeletons/checked_call.cpp
  src/skeletons/farm.cpp
  src/skeletons/placed_arrays.cpp
  src/skeletons/skeleton.cpp
  src/skeletons/skeleton_kernels.cpp
  src/skeletons/stand.cpp
  src/skeletons/traced_functions.cpp
  src/skeletons/user_function.cpp
  src/system/documents.cpp
  src/system/files.cpp
  src/system/process_state.cpp
  src/system/progress_line.cpp
  src/system/shared_library.cpp
  src/system/source_lines.cpp
  src/system/subprocess.cpp
  src/system/threads.cpp
  src/tuning/candidate.cpp
  src/tuning/cover.cpp
  src/tuning/function_trials.cpp
  src/tuning/precompiler.cpp
  src/tuning/pruner.cpp
  src/tuning/scoreboard.cpp
  src/tuning/search.cpp
  src/tuning/show_tuning.cpp
  src/tuning/trial_runner.cpp
  src/tuning/tune.cpp
  src/tuning/verification.cpp
  src/variants.cpp
)
target_link_libraries(codegraph_runtime
  PUBLIC codegraph::tracer codegraph::codegen
  PRIVATE Threads::Threads ${CMAKE_DL_LIBS} $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
install(FILES ${profiles} DESTINATION ${CMAKE_INSTALL_DATADIR}/codegraph/profiles)
