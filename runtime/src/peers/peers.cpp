#include <codegraph/peers.hpp>

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <limits>
#include <numeric>

#include <codegraph/guard_error.hpp>

#include "device/device.hpp"
#include "peers/session.hpp"
#include "system/scoped_value.hpp"

namespace codegraph {

Instances Peers::share_of(std::size_t count) const {
  const auto parts = static_cast<std::size_t>(size());
  const auto own = static_cast<std::size_t>(rank());
  const std::size_t spare = count % parts;
  return {count / parts * own + std::min(own, spare), count / parts + (own < spare ? 1 : 0)};
}

std::string Peers::backend(const std::string& name) const {
  std::array<char, 256> machine{};
  gethostname(machine.data(), machine.size() - 1);
  std::string own = name;
  detail::PeerSession::run(*this, [&](detail::PeerSession& session) {
    const std::vector<std::string> machines = session.exchange_text("a back end", machine.data());
    const auto neighbours = static_cast<std::size_t>(
        std::count(machines.begin(), machines.begin() + rank(), machine.data()));
    if (name != "cuda" && name != "opencl") return;
    const std::shared_ptr<detail::Backend> all = detail::open_backend(name + ":all");
    std::vector<std::string> alike;  // GPUs come first.
    for (const std::shared_ptr<detail::Backend>& one : all->members()) {
      if (one->as_device()->is_gpu() == all->members().front()->as_device()->is_gpu())
        alike.push_back(one->name);
    }
    if (!alike.empty()) own = alike[neighbours % alike.size()];
  });
  return own;
}

void Peers::together(const std::function<void()>& step) const {
  detail::PeerSession::run(*this, [&](detail::PeerSession&) { step(); });
}

std::vector<std::string> Peers::exchange_by(const std::string& message,
                                            const AllGather& gather) const {
  const auto ranks = static_cast<std::size_t>(size());
  const auto gather_with = [&](const void* own, void* all, std::span<const std::size_t> sizes) {
    const std::vector<int> lengths(sizes.begin(), sizes.end());
    std::vector<int> starts(ranks);
    std::exclusive_scan(lengths.begin(), lengths.end(), starts.begin(), 0);
    gather(own, lengths[static_cast<std::size_t>(rank())], all, lengths.data(), starts.data());
  };
  const std::size_t length = message.size();
  std::vector<std::size_t> lengths(ranks);
  gather_with(&length, lengths.data(), std::vector(ranks, sizeof length));
  const std::size_t total = std::reduce(lengths.begin(), lengths.end());
  if (total > std::numeric_limits<int>::max())
    throw Error(fmt::format("the ranks cannot exchange {} bytes at once", total));

  std::string all(total, '\0');
  gather_with(message.data(), all.data(), lengths);
  std::vector<std::string> messages;
  messages.reserve(ranks);
  for (std::size_t start = 0; const std::size_t one : lengths)
    messages.push_back(all.substr(std::exchange(start, start + one), one));
  return messages;
}

std::vector<std::size_t> Peers::lengths_of(std::size_t own, std::size_t bytes, std::size_t each,
                                           int root) const {
  std::vector<std::size_t> lengths;
  detail::PeerSession::run(*this, [&](detail::PeerSession& session) {
    if (root < 0 || root >= size())
      throw Error(fmt::format("the root is {}, but the ranks are 0 to {}", root, size() - 1));
    const std::array<detail::Bits, 4> words{own, bytes, each, static_cast<detail::Bits>(root)};
    for (const std::vector<detail::Bits>& theirs : session.exchange("an array", words)) {
      if (!std::equal(words.begin() + 1, words.end(), theirs.begin() + 1)) {
        throw Error(fmt::format("rank {} has another root, or size of instance, than rank {}",
                                lengths.size(), rank()));
      }
      lengths.push_back(theirs.front());
    }
  });
  return lengths;
}

void Peers::run_batch(std::size_t count, const std::function<void(Instances)>& run) const {
  std::vector<std::size_t> failed;
  std::vector<std::string> messages;
  std::size_t total = 0;
  detail::PeerSession::run(*this, [&](detail::PeerSession& session) {
    Instances own{0, count};
    const auto counts = session.exchange("a batch", std::array<detail::Bits, 1>{count});
    for (std::size_t at = 0; at < counts.size(); ++at) {
      if (at == session.rank()) own.first = total;
      total += counts[at].front();
    }
    std::vector<detail::Bits> own_failures;
    std::string message;
    try {
      run(own);
    } catch (const GuardError& error) {
      own_failures.assign(error.instances().begin(), error.instances().end());
      message = error.what();
    }
    for (const std::vector<detail::Bits>& some : session.exchange("its guards", own_failures))
      failed.insert(failed.end(), some.begin(), some.end());
    if (!failed.empty()) messages = session.exchange_text("their causes", message);
  });
  if (failed.empty()) return;

  const auto first =
      std::ranges::find_if(messages, [](const std::string& one) { return !one.empty(); });
  const std::string what =
      fmt::format("guards failed in {} of the {} instances of all ranks. On rank {}, {}",
                  failed.size(), total, first - messages.begin(), *first);
  throw GuardError(what, std::move(failed));
}

void Peers::run_across(const std::function<void()>& call) const {
  detail::PeerSession::run(*this, [&](detail::PeerSession& session) {
    const detail::ScopedValue joined(detail::PeerSession::for_skeletons(), &session);
    const std::size_t before = session.exchanges();
    call();
    if (session.exchanges() == before)
      throw Error("across was given a function that calls no skeleton");
  });
}

}  // namespace codegraph
