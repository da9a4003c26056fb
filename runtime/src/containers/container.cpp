#include <codegraph/container.hpp>

#include <fmt/format.h>

#include <codegraph/ir/text.hpp>
#include <codegraph/matrix.hpp>

#include "containers/device_copies.hpp"

namespace codegraph::detail {

Container::Container() noexcept = default;

Container::~Container() {
  if (!copies_) return;
  const auto lock = DeviceCopies::lock_all();
  copies_.reset();
}

bool Container::copy_on_device(const Container& other, std::span<std::byte> array) const {
  const auto lock = DeviceCopies::lock_all();
  return other.copies_ && DeviceCopies::of(*this, array).copy_from(*other.copies_);
}

void Container::fetch() const {
  const auto lock = DeviceCopies::lock_all();
  copies_->fetch();
}

void Container::watch() {
  const auto lock = DeviceCopies::lock_all();
  copies_->lend();
}

void Container::leave_devices(bool keeps_contents) {
  const auto lock = DeviceCopies::lock_all();
  if (keeps_contents) copies_->fetch();
  copies_->note_written(nullptr);
  is_passed_ = false;
}

void Container::send_to(std::string_view backend, std::span<std::byte> array) const {
  const std::shared_ptr<Backend> opened = open_backend(backend);
  const auto lock = DeviceCopies::lock_all();
  DeviceCopies& copies = DeviceCopies::of(*this, array);
  if (opened->as_device() == nullptr) {
    copies.fetch();
  } else if (!array.empty()) {
    for_a_user([&] { copies.hold_on(*opened->as_device(), true); });
  }
}

Transfers Container::transfers() const {
  const auto lock = DeviceCopies::lock_all();
  return copies_ ? copies_->transfers : Transfers();
}

void refuse_index(std::string_view what, std::size_t index, std::size_t size) {
  throw Error(
      fmt::format("there is no {} {} in a container of {}", what, index, counted(size, what)));
}

std::size_t count_elements(std::size_t rows, std::size_t columns) {
  std::size_t count = 0;
  if (__builtin_mul_overflow(rows, columns, &count))
    throw Error(fmt::format("no matrix can have {} rows of {} columns", rows, columns));
  return count;
}

void require_length(std::string_view what, std::size_t given, std::size_t needed) {
  if (given == needed) return;
  throw Error(
      fmt::format("{} needs {}, but was given {}", what, counted(needed, "element"), given));
}

}  // namespace codegraph::detail
