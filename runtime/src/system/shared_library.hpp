#pragma once

#include <memory>
#include <span>
#include <string>

namespace codegraph::detail {

/// A library opened at run time.
class SharedLibrary {
 public:
  enum class Lifetime : bool { owned, permanent };

  /// Opens the first of these that it can, or throws an `Error` that says why the first failed. A
  /// driver starts threads and registers handlers, so it must be permanent.
  SharedLibrary(std::span<const std::string> candidates, Lifetime lifetime);

  /// Null if there is no such symbol, here or in a library that this one needs.
  void* find(const char* symbol) const;

  /// Points `function` at a symbol, or throws `Error`.
  template <class Function>
  void bind(Function*& function, const char* symbol) const {
    function = reinterpret_cast<Function*>(require(symbol));
  }

  /// Makes permanent whichever library defines a symbol, if one does.
  void pin_provider_of(const char* symbol) const;

 private:
  struct Close {
    void operator()(void* handle) const;
  };

  void* require(const char* symbol) const;

  std::string name_;
  std::unique_ptr<void, Close> handle_;
};

}  // namespace codegraph::detail
