#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <vector>

namespace codegraph::detail {

enum class BufferId : std::uint32_t {};   ///< An array of a program.
enum class ValueId : std::uint32_t {};    ///< A value of a kernel.
enum class CounterId : std::uint32_t {};  ///< An axis or a loop counter of a kernel.
enum class StageId : std::uint32_t {};    ///< A stage of a program.

template <class Id>
  requires std::is_enum_v<Id>
constexpr std::uint32_t index_of(Id id) {
  return static_cast<std::uint32_t>(id);
}

/// A vector that only one kind of id can index.
template <class Id, class T>
class IdVector {
 public:
  IdVector() = default;
  explicit IdVector(std::size_t size) : items_(size) {}
  IdVector(std::size_t size, const T& value) : items_(size, value) {}

  Id add(T item) {
    items_.push_back(std::move(item));
    return static_cast<Id>(items_.size() - 1);
  }

  decltype(auto) operator[](Id id) { return items_[index_of(id)]; }
  decltype(auto) operator[](Id id) const { return items_[index_of(id)]; }
  std::size_t size() const { return items_.size(); }
  bool has(Id id) const { return index_of(id) < items_.size(); }

  auto begin() { return items_.begin(); }
  auto end() { return items_.end(); }
  auto begin() const { return items_.begin(); }
  auto end() const { return items_.end(); }

  std::vector<Id> ids() const {
    std::vector<Id> all(items_.size());
    for (std::size_t at = 0; at < all.size(); ++at) all[at] = static_cast<Id>(at);
    return all;
  }

 private:
  std::vector<T> items_;
};

/// Makes one visitor of several lambdas.
template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

}  // namespace codegraph::detail
