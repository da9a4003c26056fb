#include "peers/session.hpp"

#include <fmt/format.h>

#include <cstring>

namespace codegraph::detail {
namespace {

/// A message is the name of its step, a colon, and its contents.
constexpr std::string_view failure = "failed:";

std::string describe_current_exception() {
  try {
    throw;
  } catch (const std::bad_alloc&) {
    return "there is too little memory";
  } catch (const std::exception& error) {
    return error.what();
  } catch (...) {
    return "it threw something that is no std::exception";
  }
}

}  // namespace

void PeerSession::run(const Peers& peers, const std::function<void(PeerSession&)>& steps) {
  PeerSession session(peers);
  try {
    steps(session);
  } catch (...) {
    if (!session.has_ended_) peers.exchange(std::string(failure) + describe_current_exception());
    throw;
  }
  if (!session.has_ended_) session.exchange("the end of a call", {});
}

PeerSession*& PeerSession::awaiting_a_skeleton() {
  thread_local PeerSession* session = nullptr;
  return session;
}

std::vector<std::vector<Bits>> PeerSession::exchange(std::string_view step,
                                                     std::span<const Bits> words) {
  const std::string heading = fmt::format("{}:", step);
  has_ended_ = true;
  const std::vector<std::string> messages = peers_.exchange(
      heading + std::string(reinterpret_cast<const char*>(words.data()), words.size_bytes()));
  for (int rank = 0; rank < std::ssize(messages); ++rank) {
    if (!messages[rank].starts_with(failure)) continue;
    throw PeerError(fmt::format("rank {} failed: {}", rank, messages[rank].substr(failure.size())),
                    rank);
  }
  std::vector<std::vector<Bits>> all;
  for (const std::string& message : messages) {
    if (!message.starts_with(heading)) {
      throw PeerError(
          fmt::format("the ranks do not make the same calls: rank {} is at {}, but rank {} at {}",
                      rank(), step, all.size(), message.substr(0, message.find(':'))),
          static_cast<int>(all.size()));
    }
    std::vector<Bits>& theirs = all.emplace_back((message.size() - heading.size()) / sizeof(Bits));
    if (!theirs.empty())
      std::memcpy(theirs.data(), &message[heading.size()], theirs.size() * sizeof(Bits));
  }
  has_ended_ = false;
  return all;
}

}  // namespace codegraph::detail
