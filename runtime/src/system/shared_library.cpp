#include "system/shared_library.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <mutex>

#include <codegraph/error.hpp>
#include <codegraph/ir/semantics.hpp>

namespace codegraph::detail {

namespace {

/// The loader has a lock of its own, but ThreadSanitizer cannot see that one.
std::mutex loader_mutex;

}  // namespace

void SharedLibrary::Close::operator()(void* handle) const {
  const std::scoped_lock lock(loader_mutex);
  dlclose(handle);
}

SharedLibrary::SharedLibrary(std::span<const std::string> candidates, Lifetime lifetime) {
  const int flags = RTLD_NOW | RTLD_LOCAL | (lifetime == Lifetime::permanent ? RTLD_NODELETE : 0);
  const std::scoped_lock lock(loader_mutex);
  const StandardArithmetic restored;  // One that was linked for fast maths flushes to zero on load.
  std::string first_error;
  for (const std::string& candidate : candidates) {
    handle_.reset(dlopen(candidate.c_str(), flags));
    name_ = candidate;
    if (handle_) return;
    const char* error = dlerror();
    if (first_error.empty() && error != nullptr) first_error = error;
  }
  throw Error(first_error);
}

void* SharedLibrary::find(const char* symbol) const {
  const std::scoped_lock lock(loader_mutex);
  return dlsym(handle_.get(), symbol);
}

void* SharedLibrary::require(const char* symbol) const {
  void* address = find(symbol);
  if (address == nullptr) throw Error(fmt::format("{} has no function {}", name_, symbol));
  return address;
}

void SharedLibrary::pin_provider_of(const char* symbol) const {
  Dl_info provider{};
  const void* address = find(symbol);
  const std::scoped_lock lock(loader_mutex);
  if (address == nullptr || dladdr(address, &provider) == 0) return;
  if (void* handle = dlopen(provider.dli_fname, RTLD_NOW | RTLD_NOLOAD | RTLD_NODELETE))
    dlclose(handle);
}

}  // namespace codegraph::detail
