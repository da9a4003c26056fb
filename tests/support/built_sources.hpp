// Emitted sources, built as a user would build them and called through their C header.
#pragma once

#include <memory>

#include <codegraph/emit.hpp>
#include <codegraph/save.hpp>

#include "system/files.hpp"
#include "system/shared_library.hpp"

namespace test {

using Words = std::vector<std::string>;

/// The plain compiler for a target, with its warnings on.
Words plain_compiler(std::string_view target);

class BuiltSources {
 public:
  /// `compiler` is a program and its flags, and must print nothing. With none, it is the plain one
  /// with the flags of the source's heading.
  BuiltSources(const codegraph::Saved& saved, const codegraph::EmitOptions& options,
               Words compiler = {});

  /// Returns the entry's status. The arrays of the device's entry are handles, but for scalars.
  int call(std::size_t count, const codegraph::Sizes& sizes, std::vector<void*> arrays) const;
  int call_on_device(std::size_t count, const codegraph::Sizes& sizes, std::vector<void*> arrays,
                     void* queue) const;

  std::string error() const;
  std::vector<std::size_t> failures() const;
  void release() const;

  codegraph::Program program(const codegraph::Sizes& sizes) const;

  template <class Function>
  Function* find(const std::string& symbol) const {
    return reinterpret_cast<Function*>(library_->find(symbol.c_str()));
  }

  const codegraph::Sources sources;
  const std::string name;

 private:
  codegraph::Saved saved_;
  codegraph::detail::ScratchDirectory directory_;
  std::unique_ptr<codegraph::detail::SharedLibrary> library_;
};

}  // namespace test
