#include <codegraph/ir/host_service.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include <codegraph/error.hpp>
#include <codegraph/ir/errands.hpp>
#include <codegraph/ir/text.hpp>

namespace codegraph {
namespace detail {

HostService::HostService(HostSignature with_signature, HostBatch serve,
                         const HostOptions& with_options, bool if_takes_batches)
    : signature(std::move(with_signature)),
      options(with_options),
      takes_batches(if_takes_batches),
      serve_(std::move(serve)) {
  if (signature.name.empty()) throw Error("a host function needs a name");
}

void HostService::serve(std::size_t count, const void* const* arguments,
                        void* const* results) const {
  if (options.thread_safe) {
    serve_(count, arguments, results);
    return;
  }
  Errands::run_on_caller([&] {
    const std::scoped_lock lock(mutex_);
    serve_(count, arguments, results);
  });
}

std::vector<Bits> HostService::answer(std::span<const Bits> arguments) const {
  static_assert(std::endian::native == std::endian::little,
                "a value is the first bytes of its word");
  std::vector<Bits> results(signature.results.size(), 0);
  std::vector<const void*> from(arguments.size());
  std::vector<void*> to(results.size());
  std::ranges::transform(arguments, from.begin(), [](const Bits& word) { return &word; });
  std::ranges::transform(results, to.begin(), [](Bits& word) { return &word; });
  serve(1, from.data(), to.data());
  return results;
}

const HostService& HostCallee::bound() const {
  if (service) return *service;
  throw Error(fmt::format(
      "the graph calls the host function {}, but none of that name was given: a file keeps only "
      "the name, so put the function in Options::host_functions",
      signature.text()));
}

std::size_t find_or_add(std::vector<HostCallee>& functions, const HostCallee& callee) {
  const auto at =
      static_cast<std::size_t>(std::ranges::find(functions, callee) - functions.begin());
  if (at == functions.size()) functions.push_back(callee);
  return at;
}

void bind_functions(std::span<HostCallee> functions, std::span<const AnyHostFunction> given) {
  for (HostCallee& callee : functions) {
    const HostSignature& wanted = callee.signature;
    const auto has_its_name = [&](const AnyHostFunction& one) {
      return one.signature().name == wanted.name;
    };
    if (std::ranges::count_if(given, has_its_name) > 1)
      throw Error(fmt::format("two of Options::host_functions are named {}", quote(wanted.name)));
    if (const auto found = std::ranges::find_if(given, has_its_name); found != given.end()) {
      if (found->signature() != wanted) {
        throw Error(fmt::format("the graph calls the host function {}, but was given {}",
                                wanted.text(), found->signature().text()));
      }
      callee.service = found->service();
    }
    callee.bound();
  }
}

}  // namespace detail

std::string HostSignature::text() const {
  const auto list = [](const std::vector<Type>& types) {
    std::string names;
    for (const Type type : types) names.append(names.empty() ? "" : ", ").append(name_of(type));
    return names;
  };
  std::string whole = fmt::format("{}({})", detail::printable(name), list(arguments));
  if (results.size() == 1) whole += " -> " + list(results);
  if (results.size() > 1) whole += fmt::format(" -> ({})", list(results));
  return has_state ? whole + " with state" : whole;
}

AnyHostFunction::AnyHostFunction(HostSignature signature, detail::HostBatch serve,
                                 const HostOptions& options, bool takes_batches)
    : service_(std::make_shared<detail::HostService>(std::move(signature), std::move(serve),
                                                     options, takes_batches)) {}

const HostSignature& AnyHostFunction::signature() const { return service_->signature; }

}  // namespace codegraph
