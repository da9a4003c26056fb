codegraph_add_module(tracer
  src/record.cpp
  src/recorder.cpp
  src/run.cpp
  src/trace.cpp
)
target_link_libraries(codegraph_tracer PUBLIC codegraph::graph PRIVATE Threads::Threads)
