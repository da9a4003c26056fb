codegraph_add_module(codegen
  src/context.cpp
  src/cpu_frame.cpp
  src/cpu_prelude.cpp
  src/dialect.cpp
  src/emitter.cpp
  src/generate.cpp
  src/gpu_frame.cpp
  src/schedule.cpp
  src/spell_out.cpp
)
target_link_libraries(codegraph_codegen PUBLIC codegraph::graph)
