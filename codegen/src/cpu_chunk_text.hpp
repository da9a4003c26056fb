// How a CPU moves its threads' chunks, as text.
#pragma once

#include <string_view>

namespace codegraph::detail::cpu_chunk_text {

/// Of squares of lanes, in registers. The next two need it.
extern const std::string_view transposing;

/// `load_chunks` and `store_chunks`.
extern const std::string_view chunks;

/// Stores that go around the cache: of chunks, and of one vector.
extern const std::string_view streams;
extern const std::string_view streamed_lanes;

}  // namespace codegraph::detail::cpu_chunk_text
