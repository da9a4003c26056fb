#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace codegraph::detail {

/// Splits text into records and fields, as RFC 4180 does. It takes any line ending, and passes over
/// comments, blank records, spaces around fields and empty fields at a record's end.
class Records {
 public:
  /// A space for a delimiter stands for any run of spaces and tabs, and a newline for none.
  Records(std::string_view text, char delimiter) : text_(text), delimiter_(delimiter) {}

  /// Moves to the next record, or at first to the first. Returns whether there is one.
  bool next();

  /// Without their quotes. There is at least one.
  std::span<const std::string_view> fields() const { return fields_; }

  /// On which the record begins, from 1.
  std::size_t line() const { return line_; }

  /// A line that gave no record, though it was not empty.
  struct Passed {
    std::string_view text;
    std::size_t line = 0;
  };

  /// Those that `next` has just passed over.
  std::span<const Passed> passed() const { return passed_; }

  char delimiter() const { return delimiter_; }

  /// From the record's start to the end of the text.
  std::string_view rest() const { return text_.substr(start_); }

  /// The records to come, in up to so many runs of like length. Only the first run knows its lines.
  std::vector<Records> split(std::size_t most_runs) const;

 private:
  bool is_at_line_end() const {
    return at_ == text_.size() || text_[at_] == '\n' || text_[at_] == '\r';
  }
  bool is_at_delimiter() const {
    return text_[at_] == delimiter_ || (delimiter_ == ' ' && text_[at_] == '\t');
  }
  void skip_padding();
  void skip_line();
  std::string_view read_field();

  std::string_view text_;
  char delimiter_;
  std::size_t at_ = 0;
  std::size_t start_ = 0;
  std::size_t line_ = 0;
  std::size_t next_line_ = 1;
  std::vector<std::string_view> fields_;
  std::vector<Passed> passed_;
};

}  // namespace codegraph::detail
