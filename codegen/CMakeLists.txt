codegraph_add_module(codegen
  src/context.cpp
  src/cpu_frame.cpp
  src/cpu_lanes.cpp
  src/cpu_prefetch.cpp
  src/cpu_prelude.cpp
  src/cpu_stage.cpp
  src/cpu_steps.cpp
  src/cpu_strips.cpp
  src/cpu_tiles.cpp
  src/describe.cpp
  src/dialect.cpp
  src/emitter.cpp
  src/expose_reuse.cpp
  src/generate.cpp
  src/gpu_chunks.cpp
  src/gpu_frame.cpp
  src/gpu_launch.cpp
  src/gpu_teams.cpp
  src/gpu_tiles.cpp
  src/prepare.cpp
  src/reuse.cpp
  src/schedule.cpp
  src/spell_out.cpp
  src/split_accumulations.cpp
  src/stencils.cpp
  src/teams.cpp
  src/tile_shapes.cpp
)
target_link_libraries(codegraph_codegen PUBLIC codegraph::graph)
# It only makes text, which takes far less time than compiling that does.
target_compile_options(codegraph_codegen PRIVATE $<$<CONFIG:Release>:-O1>)
