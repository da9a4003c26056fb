#include "data/csv_records.hpp"

#include <codegraph/ir/text.hpp>

namespace codegraph::detail {
namespace {

/// A spreadsheet's `#N/A`, `#DIV/0!` or `####,1` is not one, but has a value that is missing.
bool is_comment(std::string_view line, char delimiter) {
  if (!line.starts_with('#')) return false;
  const std::size_t marks = line.find_first_not_of('#');
  if (marks > 2 && marks < line.size() && line[marks] == delimiter && delimiter != ' ')
    return false;
  const std::size_t end = line.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ", 1);
  return end < 2 || end == std::string_view::npos ||
         (line[end] != '/' && line[end] != '!' && line[end] != '?');
}

/// The place of the quote that ends a field which begins with one, if there is one.
std::size_t find_closing_quote(std::string_view text, std::size_t opening) {
  std::size_t at = text.find('"', opening + 1);
  while (at != std::string_view::npos && text.substr(at).starts_with("\"\""))
    at = text.find('"', at + 2);
  return at;
}

}  // namespace

void Records::skip_padding() {
  while (at_ < text_.size() && (text_[at_] == ' ' || (text_[at_] == '\t' && delimiter_ != '\t')))
    ++at_;
}

void Records::skip_line() {
  while (!is_at_line_end()) ++at_;
  if (at_ < text_.size()) at_ += text_.substr(at_).starts_with("\r\n") ? 2 : 1;
  ++next_line_;
}

std::string_view Records::read_field() {
  skip_padding();
  const std::size_t start = at_;
  const std::size_t closing = at_ < text_.size() && text_[at_] == '"'
                                  ? find_closing_quote(text_, at_)
                                  : std::string_view::npos;
  if (closing != std::string_view::npos) {
    at_ = closing + 1;
    if (delimiter_ != ' ') skip_padding();
    if (is_at_line_end() || is_at_delimiter()) {
      const std::string_view field = text_.substr(start + 1, closing - start - 1);
      next_line_ += static_cast<std::size_t>(std::ranges::count(field, '\n'));
      return trim(field);
    }
    at_ = start;  // The quote was only part of the text.
  }
  while (!is_at_line_end() && !is_at_delimiter()) ++at_;
  return trim(text_.substr(start, at_ - start));
}

bool Records::next() {
  fields_.clear();
  passed_.clear();
  while (at_ < text_.size()) {
    start_ = at_;
    line_ = next_line_;
    skip_padding();
    if (!is_comment(text_.substr(at_), delimiter_)) {
      for (fields_.push_back(read_field()); !is_at_line_end(); fields_.push_back(read_field()))
        ++at_;
    }
    skip_line();
    while (!fields_.empty() && fields_.back().empty()) fields_.pop_back();
    if (!fields_.empty()) break;
    if (const std::string_view text = trim(text_.substr(start_, at_ - start_)); !text.empty())
      passed_.push_back({text, line_});
  }
  return !fields_.empty();
}

std::vector<Records> Records::split(std::size_t most_runs) const {
  std::vector<Records> runs{*this};
  // Within quotes, a line's end is not a record's.
  if (text_.find('"', at_) != std::string_view::npos) return runs;
  for (; most_runs > 1; --most_runs) {
    Records& last = runs.back();
    const std::string_view text = last.text_;
    const std::size_t end = text.find('\n', last.at_ + (text.size() - last.at_) / most_runs);
    if (end == std::string_view::npos) break;
    last.text_ = text.substr(0, end);
    runs.emplace_back(text.substr(end + 1), delimiter_);
  }
  return runs;
}

}  // namespace codegraph::detail
