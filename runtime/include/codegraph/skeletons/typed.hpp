// From a skeleton's typed arguments to its erased call.
#pragma once

#include <codegraph/skeletons/nested.hpp>

namespace codegraph::detail {

/// A tuple of what `feed` makes of each.
template <class... Arguments>
auto feed_all(Arguments&... arguments) {
  static_assert(
      (requires { feed(arguments); } && ...),
      "a skeleton's call takes numbers, and arrays of float, double, or integers of 32 or "
      "64 bits; inside a function, it takes only what cg::whole and cg::rows give");
  std::size_t position = 0;
  const auto numbered = [&]<class F>(F fed) {
    if constexpr (!is_initial<F>) fed.position = ++position;
    return fed;
  };
  return std::tuple<decltype(feed(arguments))...>{numbered(feed(arguments))...};
}

template <class Tuple>
struct FedList;
template <class... F>
struct FedList<std::tuple<F...>> {
  using Views = std::tuple<ViewOf<F>...>;
  using Feeds = std::vector<Feed>;

  /// Of the bare arrays at its start.
  static constexpr std::size_t leading_arrays = [] {
    std::size_t count = 0;
    static_cast<void>(((F::how == Feeding::element && ++count > 0) && ...));
    return count;
  }();
  static constexpr std::size_t count_of([[maybe_unused]] Feeding how) {
    return (0 + ... + (F::how == how ? 1 : 0));
  }

  static std::array<SkeletonArgument, sizeof...(F)> erase(const std::tuple<F...>& all) {
    return std::apply(
        [](const F&... fed) { return std::array<SkeletonArgument, sizeof...(F)>{fed...}; }, all);
  }
  static Feeds feeds_of(const std::tuple<F...>& all) {
    return std::apply([](const F&... fed) { return Feeds{fed.feed...}; }, all);
  }
  static Views view([[maybe_unused]] BodyCursor& cursor) { return Views{F::view(cursor)...}; }

  /// As outputs: what they hold of a map's result.
  template <class Mapped>
  static auto term() {
    return term_like<Mapped, typename F::Plain...>();
  }
};

/// How many of a call's first arguments are outputs: as many as the function returns when it is
/// given the rest. 0 if no number will do.
template <class F, class Tuple, std::size_t count = 1>
constexpr std::size_t count_outputs() {
  if constexpr (count > FedList<Tuple>::leading_arrays) {
    return 0;
  } else {
    using Views = typename FedList<decltype(slice_from<count>(std::declval<Tuple>()))>::Views;
    if constexpr (Applied<F, Views>::is_valid) {
      if constexpr (members_of<ResultOf<F, Views>> == count) {
        return count;
      } else {
        return count_outputs<F, Tuple, count + 1>();
      }
    } else {
      return count_outputs<F, Tuple, count + 1>();
    }
  }
}

/// The arguments without an `Initial` at their end, and a tuple of that or of nothing.
template <class... F>
auto split_initial(const std::tuple<F...>& all) {
  constexpr std::size_t kept = sizeof...(F) - (0 + ... + (is_initial<F> ? 1 : 0));
  return std::pair(slice<0, kept>(all), slice_from<kept>(all));
}

/// The function that combines, for a skeleton that has none.
struct NoCombining {};

/// How a skeleton feeds its bare inputs.
enum class BareFeeding : std::uint8_t {
  by_element,
  first_whole,
  in_pairs  ///< The first half go down the rows, and the second half across the columns.
};

/// Of one of them, by its number among them and their count.
constexpr Feeding feeding_of(BareFeeding bare, std::size_t number, std::size_t count) {
  if (bare == BareFeeding::in_pairs)
    return 2 * number < count ? Feeding::per_row : Feeding::per_column;
  return bare == BareFeeding::first_whole && number == 0 ? Feeding::whole : Feeding::element;
}

/// Runs calls whose types are known.
class TypedSkeleton : public Skeleton {
 protected:
  using Skeleton::Skeleton;

  template <BareFeeding bare, class... F>
  static auto refeed(const std::tuple<F...>& inputs) {
    return [&]<std::size_t... at>(std::index_sequence<at...>) {
      constexpr std::size_t count = FedList<std::tuple<F...>>::count_of(Feeding::element);
      return std::tuple(
          if_bare<feeding_of(
              bare, FedList<decltype(slice<0, at>(inputs))>::count_of(Feeding::element), count)>(
              std::get<at>(inputs))...);
    }(std::index_sequence_for<F...>());
  }

  /// The outputs come first among the arguments, and say what types the terms have.
  template <std::size_t outputs, class F, class Combine, class Arguments,
            class Extras = std::tuple<>, class Start = std::tuple<>>
  void run_into(std::string_view name, Combining combining, const F& map, const Combine& combine,
                const Arguments& arguments, const Extras& extras = {},
                const Start& start = {}) const {
    static_assert(outputs > 0,
                  "a call takes an array for each of the function's results, and then one argument "
                  "for each of its parameters, which must be generic or traced; the function may "
                  "not be mutable");
    const auto written = slice<0, outputs>(arguments);
    const auto inputs = slice_from<outputs>(arguments);
    using Outputs = FedList<std::remove_const_t<decltype(written)>>;
    using Mapped = ResultOf<F, typename FedList<std::remove_const_t<decltype(inputs)>>::Views>;
    using Total = decltype(Outputs::template term<Mapped>());
    static_cast<void>([](Total& total, const Mapped& mapped) {
      zip_states(total, mapped, []<class Output, class Term>(Output&, const Term&) {
        static_assert(!Truth<Output>, "an output may not be of bool: use an array of int");
        static_assert(
            std::same_as<Combine, NoCombining> || std::is_floating_point_v<PlainOf<Output>> ||
                !std::is_floating_point_v<PlainOf<Term>>,
            "totals are worked out in their output's type, so reals need an array of reals");
      });
    });
    run_with<Total>(name, combining, map, combine, Outputs::erase(written), inputs, extras, start);
  }

  /// Returns the total of all the terms.
  template <class F, class Combine, class Inputs, class Extras, class... Start>
  auto run_total(std::string_view name, const F& map, const Combine& combine, const Inputs& inputs,
                 const Extras& extras, const std::tuple<Initial<Start>...>& start) const {
    using Views = typename FedList<Inputs>::Views;
    static_assert(Applied<F, Views>::is_valid,
                  "a call takes one argument for each of the function's parameters, which must be "
                  "generic or traced; an initial value is written cg::initial(value)");
    const auto widest = []<class... Extra>(std::type_identity<std::tuple<Extra...>>) {
      return widest_term<ResultOf<F, Views>, Combine,
                         std::tuple_element_t<0, std::tuple<Start..., void>>, Extra...>();
    };
    using Total = decltype(widest(std::type_identity<typename FedList<Extras>::Views>()));

    auto total = plain_term(Total());
    std::array<Bits, members_of<Total>> words{};
    std::array<SkeletonArgument, members_of<Total>> outputs;
    std::size_t at = 0;
    for_members(total, [&]<class Member>(Member&) {
      outputs[at].feed.type = type_of<CarriedAs<Member>>;
      outputs[at].passed = {.data = &words[at], .size = 1, .type = outputs[at].feed.type};
      ++at;
    });
    run_with<Total>(name, Combining::all, map, combine, outputs, inputs, extras, start);
    at = 0;
    for_members(total, [&]<class Member>(Member& member) {
      member = static_cast<Member>(from_bits<CarriedAs<Member>>(words[at++]));
    });
    return total;
  }

 private:
  template <class Total, class F, class Combine, class Inputs, class Extras, class Start>
  void run_with(std::string_view name, Combining combining, const F& map, const Combine& combine,
                std::span<const SkeletonArgument> outputs, const Inputs& inputs,
                const Extras& extras, const Start& start) const {
    std::array<Bits, std::tuple_size_v<Start> * members_of<Total>> initial{};
    if constexpr (std::tuple_size_v<Start> > 0) {
      auto plain = plain_term(Total());
      auto next = initial.begin();
      zip_states(plain, std::get<0>(start).value, [&]<class Member>(Member&, auto given) {
        *next++ = to_bits(convert_number<Member>("the initial value", given));
      });
    }
    const auto make_bodies = [&] {
      return SkeletonBodies{erase_map<Total>(map, inputs), erase_combine<Total>(combine, extras)};
    };
    const auto erased_inputs = FedList<Inputs>::erase(inputs);
    const auto erased_extras = FedList<Extras>::erase(extras);
    run({name, combining, &signature<Total, Inputs, Extras>, std::ref(make_bodies), outputs,
         erased_inputs, erased_extras, initial});
  }

  /// It is not const, so that no linker merges two.
  template <class... T>
  static inline char signature = 0;

  template <class Total, class F, class Inputs>
  static ErasedBody erase_map(const F& map, const Inputs& inputs) {
    return [map,
            feeds = FedList<Inputs>::feeds_of(inputs)](std::span<const std::span<Traced>> values) {
      BodyCursor cursor{values, feeds};
      auto views = FedList<Inputs>::view(cursor);
      give_term(cursor, state_as<Total>(std::apply(map, views)));
    };
  }

  template <class Total, class Combine, class Extras>
  static ErasedBody erase_combine(const Combine& combine, const Extras& extras) {
    if constexpr (std::same_as<Combine, NoCombining>) {
      return {};
    } else {
      return [combine, feeds = FedList<Extras>::feeds_of(extras)](
                 std::span<const std::span<Traced>> values) {
        BodyCursor cursor{values, feeds};
        auto left = take_term<Total>(cursor);
        auto right = take_term<Total>(cursor);
        auto views = FedList<Extras>::view(cursor);
        give_term(cursor,
                  state_as<Total>(std::apply(
                      [&](auto&... each) { return combine(left, right, each...); }, views)));
      };
    }
  }
};

}  // namespace codegraph::detail
