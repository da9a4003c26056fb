// Emitted sources, built as a user would build them and called through their C header.
#pragma once

#include <map>
#include <memory>

#include "support/support.hpp"
#include "system/files.hpp"
#include "system/shared_library.hpp"

namespace test {

using Arrays = std::vector<cg::DynamicArray>;
using Words = std::vector<std::string>;

/// That of the back end under test. The run that only compiles CUDA has `cuda`.
std::string target();

/// The plain compiler for that target, with any warning an error.
Words plain_compiler();

/// The flags that a source's heading gives for its full speed.
Words heading_flags(const cg::Sources& sources);

class Built {
 public:
  /// `compiler` is a program and its flags. With none, it is the plain one with the heading's.
  explicit Built(const cg::Saved& saved, cg::EmitOptions options = {}, Words compiler = {});

  /// Returns the entry's status. The arrays of the device's entry are handles, but for scalars.
  int call(std::size_t count, const cg::Sizes& sizes, std::vector<void*> arrays) const;
  int call_on_device(std::size_t count, const cg::Sizes& sizes, std::vector<void*> arrays,
                     void* queue) const;
  int call(std::size_t count, const cg::Sizes& sizes, Arrays& arrays) const;

  std::string error() const;
  std::vector<std::size_t> failures() const;
  void release() const;

  /// Checks that it gives the interpreter's results and failures, within `tolerance` or else bit
  /// for bit. The run that only compiles checks nothing more.
  void check(std::size_t count, const cg::Sizes& sizes = {}, double tolerance = 0) const;
  void check(std::size_t count, const cg::Sizes& sizes, const Arrays& given,
             double tolerance = 0) const;

  cg::Program program(const cg::Sizes& sizes) const;

  const cg::Sources sources;

  template <class Function>
  Function* find(const std::string& name) const {
    return reinterpret_cast<Function*>(library_->find(name.c_str()));
  }

 private:
  cg::Saved saved_;
  std::string name_;
  cg::detail::ScratchDirectory directory_;
  std::unique_ptr<cg::detail::SharedLibrary> library_;
};

}  // namespace test
