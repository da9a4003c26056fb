#include <fmt/format.h>

#include <numeric>

#include <codegraph/error.hpp>
#include <codegraph/ir/available_memory.hpp>
#include <codegraph/ir/text.hpp>

#include "data/formats.hpp"

namespace codegraph {
namespace detail {

DynamicArray adopt(Bytes memory, std::size_t offset, Type type, std::size_t rows,
                   std::size_t columns) {
  const auto owner = std::make_shared<Bytes>(std::move(memory));
  return {type, rows, columns, std::shared_ptr<void>(owner, owner->data() + offset)};
}

std::size_t count_instances(std::span<const std::size_t> shape, const Argument& argument) {
  const auto product = [](std::span<const std::size_t> extents) {
    return std::accumulate(extents.begin(), extents.end(), std::size_t{1}, std::multiplies());
  };
  if (!argument.is_shared() && !shape.empty() && product(shape.subspan(1)) == argument.size)
    return shape.front();
  if (product(shape) == argument.size) return 1;

  std::string found = counted(product(shape), "value");
  if (shape.size() == 2)
    found = fmt::format("{} of {}", counted(shape[0], "row"), counted(shape[1], "value"));
  if (shape.size() > 2) found = fmt::format("the shape ({})", fmt::join(shape, ", "));
  throw Error(fmt::format("the shape is wrong: it has {}, but {} needs {}{}", found,
                          quote(argument.name), counted(argument.size, "value"),
                          argument.is_shared() ? " in all" : " in each row, one instance a row"));
}

}  // namespace detail

DynamicArray::DynamicArray(Type type, std::size_t rows, std::size_t columns) {
  std::ptrdiff_t length = 0;
  if (__builtin_mul_overflow(rows, columns, &length) ||
      __builtin_mul_overflow(length, size_of(type), &length))
    throw Error(fmt::format("an array of {} by {} elements is too large", rows, columns));
  const auto bytes = static_cast<std::size_t>(length);
  *this =
      detail::adopt(detail::with_memory(bytes, "an array", [&] { return detail::Bytes(bytes, 0); }),
                    0, type, rows, columns);
}

DynamicArray::DynamicArray(const DynamicArray& other) {
  detail::Bytes memory;
  memory.append({static_cast<const char*>(other.memory_.get()), other.bytes().size()});
  *this = detail::adopt(std::move(memory), 0, other.type_, other.rows_, other.columns_);
}

void DynamicArray::swap(DynamicArray& other) noexcept {
  std::swap(type_, other.type_);
  std::swap(rows_, other.rows_);
  std::swap(columns_, other.columns_);
  memory_.swap(other.memory_);
}

void DynamicArray::expect(Type type) const {
  if (type != type_)
    throw Error(fmt::format("the array's elements are {}, not {}", name_of(type_), name_of(type)));
}

}  // namespace codegraph
