#pragma once

#include "support/support.hpp"

namespace test {

/// Sets a device's limit to what is in use and some more, while it lives.
class Room {
 public:
  explicit Room(std::size_t bytes) { cg::set_memory_limit(backend(), before_.in_use + bytes); }
  ~Room() { cg::set_memory_limit(backend(), before_.limit); }
  Room(const Room&) = delete;
  Room& operator=(const Room&) = delete;

 private:
  cg::MemoryUse before_ = cg::memory_use(backend());
};

}  // namespace test
