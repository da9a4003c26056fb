#include "peers/session.hpp"

#include <fmt/format.h>

#include <cstring>

#include "system/scoped_value.hpp"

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

thread_local PeerSession* innermost_session = nullptr;
thread_local PeerSession* session_for_skeletons = nullptr;

/// Returns the messages without their headings.
std::vector<std::string> read_messages(std::vector<std::string> messages, std::size_t own,
                                       std::string_view step) {
  for (int rank = 0; rank < std::ssize(messages); ++rank) {
    if (!messages[rank].starts_with(failure)) continue;
    throw PeerError(fmt::format("rank {} failed: {}", rank, messages[rank].substr(failure.size())),
                    rank);
  }
  for (int rank = 0; rank < std::ssize(messages); ++rank) {
    const std::string theirs = messages[rank].substr(0, messages[rank].find(':'));
    if (theirs != step) {
      throw PeerError(
          fmt::format("the ranks do not make the same calls: rank {} is at {}, but rank {} at {}",
                      own, step, rank, theirs),
          rank);
    }
    messages[rank].erase(0, step.size() + 1);
  }
  return messages;
}

}  // namespace

void PeerSession::run(const Peers& peers, const std::function<void(PeerSession&)>& steps) {
  for (PeerSession* outer = innermost_session; outer != nullptr; outer = outer->outer_) {
    if (&outer->peers_ != &peers) continue;
    outer->take(steps);
    return;
  }
  PeerSession session(peers, innermost_session);
  const ScopedValue open(innermost_session, &session);
  session.take(steps);
}

void PeerSession::take(const std::function<void(PeerSession&)>& steps) {
  try {
    steps(*this);
  } catch (...) {
    if (!ending_) {
      ending_ = std::current_exception();
      peers_.exchange(std::string(failure) + describe_current_exception());
    }
    throw;
  }
  exchange_text("the end of a call", "");
}

PeerSession*& PeerSession::for_skeletons() { return session_for_skeletons; }

std::vector<std::string> PeerSession::exchange_text(std::string_view step, std::string_view text) {
  if (ending_) std::rethrow_exception(ending_);
  ++exchanges_;
  try {
    return read_messages(peers_.exchange(fmt::format("{}:{}", step, text)), rank(), step);
  } catch (...) {
    ending_ = std::current_exception();
    throw;
  }
}

std::vector<std::vector<Bits>> PeerSession::exchange(std::string_view step,
                                                     std::span<const Bits> words) {
  std::vector<std::vector<Bits>> all;
  for (const std::string& text :
       exchange_text(step, {reinterpret_cast<const char*>(words.data()), words.size_bytes()})) {
    std::vector<Bits>& theirs = all.emplace_back(text.size() / sizeof(Bits));
    if (!theirs.empty()) std::memcpy(theirs.data(), text.data(), theirs.size() * sizeof(Bits));
  }
  return all;
}

}  // namespace codegraph::detail
