codegraph_add_module(tracer
  src/available_memory.cpp
  src/record.cpp
  src/recorder.cpp
  src/run.cpp
  src/trace.cpp
  src/trace_limit.cpp
)
target_link_libraries(codegraph_tracer PUBLIC codegraph::graph PRIVATE Threads::Threads)
