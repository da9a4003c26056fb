#include <codegraph/ir/journal.hpp>

#include <cmath>

namespace codegraph::detail {
namespace {

/// A kernel and the host may give a NaN different signs and payloads.
Journal::Request with_one_nan(Journal::Request request) {
  auto type = request.function->signature.arguments.begin();
  for (Bits& word : request.arguments) {
    if (*type == Type::float32 && std::isnan(from_bits<float>(word))) word = ~Bits{0};
    if (*type++ == Type::float64 && std::isnan(from_bits<double>(word))) word = ~Bits{0};
  }
  return request;
}

}  // namespace

void Journal::Page::rewind() {
  for (auto& [request, answers] : answers_) answers.used = 0;
}

const Journal::Answer* Journal::Page::replay(const Request& request) {
  const auto found = answers_.find(with_one_nan(request));
  if (found == answers_.end() || found->second.used == found->second.all.size()) return nullptr;
  return &found->second.all[found->second.used++];
}

const Journal::Answer& Journal::Page::add(const Request& request, Answer answer) {
  Answers& answers = answers_[with_one_nan(request)];
  ++answers.used;
  return answers.all.emplace_back(std::move(answer));
}

std::vector<Bits> Asker::ask(const HostService& function, std::vector<Bits> arguments) {
  if (journal_ == nullptr) return function.answer(arguments);
  if (page_ == nullptr) {
    page_ = &journal_->page(number_);
    page_->rewind();
  }
  const Journal::Request request{&function, std::move(arguments)};
  const Journal::Answer* answer = page_->replay(request);
  if (answer == nullptr) {
    Journal::Answer fresh;
    try {
      fresh.results = function.answer(request.arguments);
    } catch (...) {
      fresh.thrown = std::current_exception();
    }
    answer = &page_->add(request, std::move(fresh));
  }
  if (answer->thrown) std::rethrow_exception(answer->thrown);
  return answer->results;
}

}  // namespace codegraph::detail
