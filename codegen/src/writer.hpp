#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>

namespace codegraph::detail {

/// Builds indented source text.
class Writer {
 public:
  template <class... Values>
  void line(fmt::format_string<Values...> format, Values&&... values) {
    text_.append(2 * depth_, ' ');
    text_ += fmt::format(format, std::forward<Values>(values)...);
    text_ += '\n';
  }

  /// Writes a heading and a brace, and indents what follows until `close`.
  template <class... Values>
  void open(fmt::format_string<Values...> format, Values&&... values) {
    const std::string heading = fmt::format(format, std::forward<Values>(values)...);
    line("{}{}{{", heading, heading.empty() ? "" : " ");
    ++depth_;
  }

  void close(std::string_view after = "") {
    --depth_;
    line("}}{}", after);
  }

  void otherwise() {
    --depth_;
    open("}} else");
  }

  /// Adds text as it is.
  void verbatim(std::string_view text) { text_ += text; }
  void blank() { text_ += '\n'; }

  std::size_t length() const { return text_.size(); }
  std::string take() && { return std::move(text_); }

 private:
  std::string text_;
  std::size_t depth_ = 0;
};

}  // namespace codegraph::detail
