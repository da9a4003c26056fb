// An instance that fails a guard runs again, perhaps several times. The host must not hear its
// requests again.
#pragma once

#include <exception>
#include <map>
#include <mutex>
#include <optional>
#include <unordered_map>

#include <codegraph/ir/host_service.hpp>

namespace codegraph::detail {

/// What the host has answered some instances of one call. Any thread may use it, but each instance
/// runs on one at a time. Kernels may reorder requests, so they are known by what they ask.
class Journal {
 public:
  struct Request {
    const HostService* function;
    std::vector<Bits> arguments;

    friend auto operator<=>(const Request&, const Request&) = default;
  };

  struct Answer {
    std::vector<Bits> results;
    std::exception_ptr thrown;
  };

  /// One instance's answers, and how far its present run has come through them.
  class Page {
   public:
    /// Begins another run.
    void rewind();

    /// The answer, if an earlier run made the request as often as this one now has.
    const Answer* replay(const Request& request);

    /// Keeps the answer to a request that could not be replayed.
    const Answer& add(const Request& request, Answer answer);

   private:
    struct Answers {
      std::vector<Answer> all;
      std::size_t used = 0;
    };

    std::map<Request, Answers> answers_;
  };

  /// By the instance's number. It stays where it is.
  Page& page(std::size_t instance) {
    const std::scoped_lock lock(mutex_);
    return pages_[instance];
  }

 private:
  std::mutex mutex_;
  std::unordered_map<std::size_t, Page> pages_;
};

/// What the instances of a call share, beside its arguments.
struct CallContext {
  std::size_t first = 0;  ///< The number of the first, if the call is part of a longer batch.
  Journal* journal = nullptr;
};

/// One run of one instance, as the host's functions see it.
class Asker {
 public:
  Asker(const CallContext& context, std::size_t instance)
      : journal_(context.journal), number_(context.first + instance) {}

  std::size_t number() const { return number_; }

  /// Returns the results, from the journal if it has them. Throws what the function does, or did.
  std::vector<Bits> ask(const HostService& function, std::vector<Bits> arguments);

 private:
  Journal* journal_;
  std::size_t number_;
  Journal::Page* page_ = nullptr;
};

}  // namespace codegraph::detail
