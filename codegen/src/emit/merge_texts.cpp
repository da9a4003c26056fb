// Kernels for different widths of vector mostly differ in a number or two, so they are written
// once.
#include "emit/parts.hpp"

namespace codegraph::detail {
namespace {

using Pieces = std::vector<std::string_view>;

/// Each piece ends with a separator, but perhaps the last.
Pieces split_after(std::string_view text, std::string_view separator) {
  Pieces pieces;
  while (!text.empty()) {
    const std::size_t found = text.find(separator);
    pieces.push_back(
        text.substr(0, found == std::string_view::npos ? found : found + separator.size()));
    text.remove_prefix(pieces.back().size());
  }
  return pieces;
}

bool are_equal(const Pieces& pieces) {
  return std::ranges::count(pieces, pieces.front()) == std::ssize(pieces);
}

class TextMerger {
 public:
  explicit TextMerger(std::span<const std::string> conditions)
      : conditions_(conditions), pending_(conditions.size() + 1) {}

  /// Takes texts apart into paragraphs, and those into lines, for as long as they have as many.
  void add(const Pieces& texts, std::span<const std::string_view> separators) {
    if (are_equal(texts)) {
      flush();
      merged_ += texts.front();
      return;
    }
    std::vector<Pieces> parts;
    for (const std::string_view text : texts)
      parts.push_back(separators.empty() ? Pieces() : split_after(text, separators.front()));
    const std::size_t count = parts.front().size();
    if (count == 0 || std::ranges::count(parts, count, &Pieces::size) != std::ssize(parts)) {
      for (std::size_t at = 0; at < texts.size(); ++at) pending_[at] += texts[at];
      return;
    }
    for (std::size_t part = 0; part < count; ++part) {
      Pieces row;
      for (const Pieces& of_text : parts) row.push_back(of_text[part]);
      add(row, separators.subspan(1));
    }
  }

  std::string take() && {
    flush();
    return std::move(merged_);
  }

 private:
  void flush() {
    if (std::ranges::all_of(pending_, &std::string::empty)) return;
    std::string_view keyword = "#if";
    for (std::size_t at = 0; at < conditions_.size(); ++at) {
      if (pending_[at] == pending_[at + 1]) continue;
      merged_ +=
          fmt::format("{} {}\n{}", std::exchange(keyword, "#elif"), conditions_[at], pending_[at]);
    }
    merged_ +=
        keyword == "#if" ? pending_.back() : fmt::format("#else\n{}#endif\n", pending_.back());
    for (std::string& text : pending_) text.clear();
  }

  std::span<const std::string> conditions_;
  std::vector<std::string> pending_;  ///< The lines of each text since they last agreed.
  std::string merged_;
};

}  // namespace

std::string merge_texts(std::span<const std::string> texts,
                        std::span<const std::string> conditions) {
  TextMerger merger(conditions);
  merger.add({texts.begin(), texts.end()}, std::array<std::string_view, 2>{"\n\n", "\n"});
  return std::move(merger).take();
}

}  // namespace codegraph::detail
