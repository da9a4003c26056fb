#include <codegraph/ir/journal.hpp>

namespace codegraph::detail {

void Journal::Page::rewind() {
  for (auto& [request, answers] : answers_) answers.used = 0;
}

const Journal::Answer* Journal::Page::replay(const Request& request) {
  const auto found = answers_.find(request);
  if (found == answers_.end() || found->second.used == found->second.all.size()) return nullptr;
  return &found->second.all[found->second.used++];
}

const Journal::Answer& Journal::Page::add(const Request& request, Answer answer) {
  Answers& answers = answers_[request];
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
