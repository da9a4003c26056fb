#include "skeletons/stand.hpp"

#include <algorithm>

#include "containers/residence.hpp"

namespace codegraph::detail {
namespace {

std::vector<Feed> operand_feeds(const SkeletonForm& form) {
  std::vector<Feed> feeds;
  for (int side = 0; side < 2; ++side) {
    for (const Type type : form.outputs) feeds.push_back({.type = type});
  }
  feeds.insert(feeds.end(), form.extras.begin(), form.extras.end());
  return feeds;
}

}  // namespace

std::optional<std::size_t> on_grid(std::int64_t wanted, std::size_t size, Border border) {
  const auto extent = static_cast<std::int64_t>(size);
  if (border == Border::cyclic) wanted = (wanted % extent + extent) % extent;
  if (border == Border::clamped) wanted = std::clamp<std::int64_t>(wanted, 0, extent - 1);
  return wanted >= 0 && wanted < extent ? std::optional<std::size_t>(wanted) : std::nullopt;
}

Bits ElementReader::operator()(std::size_t element) {
  constexpr std::size_t single_reads = 64;
  constexpr std::size_t page_elements = 1024;
  if (is_on_host(array_)) return read_element(array_.type, array_.data, element);
  if (element - first_ >= count_) {
    const std::size_t wanted = ++reads_ > single_reads ? page_elements : 1;
    const std::size_t first = element / wanted * wanted;
    const std::size_t count = std::min(wanted, array_.size - first);
    page_.resize(count * size_of(array_.type));
    count_ = 0;
    peek_elements(array_, first, count, page_.data());
    first_ = first;
    count_ = count;
  }
  return read_element(array_.type, page_.data(), element - first_);
}

Stand::Stand(std::span<const Feed> feeds, std::span<const Type> results)
    : arguments_(arguments_for(feeds, results)), results_(results.size()) {
  memory_.reserve(arguments_.size());
  for (const Argument& argument : arguments_)
    arrays_.push_back({memory_.emplace_back(argument.size).data()});
}

std::vector<Bits> Stand::results() const {
  std::vector<Bits> all;
  all.reserve(results_);
  for (std::size_t at = arguments_.size() - results_; at < arguments_.size(); ++at)
    all.push_back(read_element(arguments_[at].type, arrays_[at].data, 0));
  return all;
}

void Stand::set(std::size_t argument, std::size_t element, Bits value) {
  write_element(arguments_[argument].type, arrays_[argument].data, element, value);
}

void Stand::set_all(std::size_t argument, const Passed& given) {
  if (given.is_scalar) {
    set(argument, 0, given.scalar);
  } else if (given.size > 0) {
    peek_elements(given, 0, given.size, arrays_[argument].data);
  }
}

void Stand::open(std::size_t argument, std::function<Bits(std::size_t)> read) {
  arrays_[argument].open = &open_.emplace_back(std::move(read));
}

PointStand::PointStand(const CheckedCall& call, std::span<const Passed> inputs)
    : Stand(call.input_feeds(), call.form.outputs),
      call_(call),
      readers_(inputs.begin(), inputs.end()) {
  context.first = call.first_point;
  std::size_t number = 0;
  for (std::size_t at = 0; at < inputs.size(); ++at, ++number) {
    numbers_.push_back(number);
    const SkeletonForm::Input& input = call.form.inputs[at];
    if (input.feed.how == Feeding::scalar || input.feed.how == Feeding::param)
      set_all(number, inputs[at]);
    if (!input.feed.is_open()) continue;
    const std::int64_t length = call.sizes[input.length];
    const std::size_t step = input.feed.how == Feeding::row ? static_cast<std::size_t>(length) : 0;
    open(number,
         [this, at, step](std::size_t element) { return readers_[at](point_ * step + element); });
    set(++number, 0, to_bits(static_cast<std::int32_t>(length - 1)));
  }
}

void PointStand::go_to(std::size_t point) {
  point_ = point;
  for (std::size_t at = 0; at < readers_.size(); ++at) {
    const Feed& feed = call_.form.inputs[at].feed;
    std::optional<std::size_t> place;
    if (feed.how == Feeding::element) place = point;
    if (feed.how == Feeding::per_row) place = point / call_.columns;
    if (feed.how == Feeding::per_column || feed.how == Feeding::column_index)
      place = point % call_.columns;
    if (feed.how == Feeding::element_index) place = call_.first_point + point;
    if (feed.how == Feeding::row_index) place = call_.first_row + point / call_.columns;
    if (place) set(numbers_[at], 0, feed.is_index() ? *place : readers_[at](*place));
    if (feed.how == Feeding::window) load_window(at);
  }
}

void PointStand::load_window(std::size_t input) {
  const Feed& feed = call_.form.inputs[input].feed;
  const std::int64_t above = call_.form.is_grid ? call_.form.halo_of(feed) : 0;
  const std::int64_t beside = call_.form.halo_of(feed) - above;
  const auto row = static_cast<std::int64_t>(point_ / call_.columns) + above;
  const auto column = static_cast<std::int64_t>(point_ % call_.columns) + beside;
  std::size_t element = 0;
  for (std::int64_t down = -feed.row_radius; down <= feed.row_radius; ++down) {
    const std::optional<std::size_t> y = on_grid(row + down, call_.rows + 2 * above, feed.border);
    for (std::int64_t across = -feed.column_radius; across <= feed.column_radius; ++across) {
      const std::optional<std::size_t> x =
          on_grid(column + across, call_.columns + 2 * beside, feed.border);
      set(numbers_[input], element++,
          y && x ? readers_[input](*y * call_.columns + *x) : call_.call.inputs[input].fill);
    }
  }
}

PairStand::PairStand(const CheckedCall& call, std::span<const Passed> extras)
    : Stand(operand_feeds(call.form), call.form.outputs) {
  for (std::size_t at = 0; at < extras.size(); ++at)
    set_all(2 * call.form.outputs.size() + at, extras[at]);
}

void PairStand::take(std::span<const Bits> left, std::span<const Bits> right) {
  for (std::size_t at = 0; at < left.size(); ++at) {
    set(at, 0, left[at]);
    set(left.size() + at, 0, right[at]);
  }
}

}  // namespace codegraph::detail
