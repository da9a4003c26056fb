// Building blocks for arrays of any size. Each takes generic functions, which it traces at its
// first call and compiles once for all sizes. What they refer to must outlive it, unchanged: pass
// anything that changes as an argument. A call takes its outputs first.
#pragma once

#include <codegraph/skeletons/typed.hpp>

namespace codegraph {

template <class F, class Combine>
class MapReduce;
template <class F, class Combine>
class MapScan;

namespace detail {

/// For a skeleton with no map. The arrays come first; then the extra arguments of the function that
/// combines if it has any, or else perhaps an initial value. Calls `use(arrays, extras, start)`.
template <class Combine, std::size_t arrays_for_each_member, class All, class Use>
auto with_terms(const All& all, Use use) {
  const auto [fed, start] = split_initial(all);
  using List = FedList<std::remove_const_t<decltype(fed)>>;
  constexpr std::size_t count = List::leading_arrays;
  static_assert(count > 0 && count % arrays_for_each_member == 0,
                "a call takes an output and an input for each member of a term");
  const auto arrays = slice<0, count>(fed);
  const auto rest = slice_from<count>(fed);
  using Total = ResultOf<Unchanged, decltype(slice<0, count / arrays_for_each_member>(
                                        std::declval<typename List::Views>()))>;
  if constexpr (std::tuple_size_v<decltype(rest)> == 1 &&
                std::is_invocable_v<const Combine&, Total&, Total&>) {
    const auto& number = std::get<0>(rest);
    using Plain = typename std::remove_cvref_t<decltype(number)>::Plain;
    static_assert(std::remove_cvref_t<decltype(number)>::how == Feeding::scalar &&
                      std::tuple_size_v<decltype(start)> == 0,
                  "the function takes no extra argument, and that is no initial value");
    return use(arrays, std::tuple(), std::tuple(initial(from_bits<Plain>(number.passed.scalar))));
  } else {
    return use(arrays, rest, start);
  }
}

/// Makes an `Initial` of the last argument of an exclusive scan.
template <class... Arguments>
auto feed_exclusive(Arguments&... arguments) {
  const auto all = std::tie(arguments...);
  const auto& last = std::get<sizeof...(Arguments) - 1>(all);
  using Last = std::remove_cvref_t<decltype(last)>;
  static_assert(
      !SkeletonArray<Last> || requires { std::tuple_size<Last>::value; },
      "the last argument of an exclusive scan is its initial value");
  if constexpr (is_initial<Last>) {
    return feed_all(arguments...);
  } else {
    return std::tuple_cat(std::apply([](auto&... each) { return feed_all(each...); },
                                     slice<0, sizeof...(Arguments) - 1>(all)),
                          std::tuple(initial(last)));
  }
}

/// A skeleton that maps, and what it can be fused with.
template <class F>
class Mapping : public TypedSkeleton {
 public:
  /// For the library's own use.
  const F& function() const { return function_; }

 protected:
  Mapping(F function, const Options& options)
      : TypedSkeleton(options), function_(std::move(function)) {}

  template <BareFeeding bare = BareFeeding::by_element, class... Arguments>
  void map(std::string_view name, Arguments&... arguments) const {
    const auto all = feed_with<bare>(feed_all(arguments...));
    run_into<count_outputs<F, std::remove_const_t<decltype(all)>>()>(name, Combining::none,
                                                                     function_, NoCombining(), all);
  }

  template <BareFeeding bare = BareFeeding::by_element, class Combine, class All>
  void fold_into(std::string_view name, Combining combining, const Combine& combine,
                 const All& all) const {
    const auto [given, start] = split_initial(all);
    const auto fed = feed_with<bare>(given);
    run_into<count_outputs<F, std::remove_const_t<decltype(fed)>>()>(
        name, combining, function_, combine, fed, std::tuple(), start);
  }

 private:
  /// The arguments with their bare inputs fed as the skeleton has them, after as many outputs as
  /// the function then has results.
  template <BareFeeding bare, std::size_t outputs = 1, class All>
  static auto feed_with(const All& all) {
    if constexpr (bare == BareFeeding::by_element || outputs > FedList<All>::leading_arrays) {
      return all;
    } else {
      auto fed = std::tuple_cat(slice<0, outputs>(all), refeed<bare>(slice_from<outputs>(all)));
      if constexpr (count_outputs<F, decltype(fed), outputs>() == outputs) {
        static_assert(bare != BareFeeding::in_pairs ||
                          (FedList<All>::count_of(Feeding::element) - outputs) % 2 == 0,
                      "half of the bare inputs go with the rows and half with the columns; pass an "
                      "odd one as cg::per_row(array) or cg::per_column(array)");
        return fed;
      } else {
        return feed_with<bare, outputs + 1>(all);
      }
    }
  }

  F function_;
};

}  // namespace detail

/// Combines an array's elements with an associative function, which need not be commutative. With
/// several arrays, the terms are tuples. An initial value may follow them, or else the function's
/// extra arguments.
template <class Combine>
class Reduce : public detail::TypedSkeleton {
 public:
  explicit Reduce(Combine combine, const Options& options = {})
      : TypedSkeleton(options), combine_(std::move(combine)) {}

  template <class... Arguments>
  auto operator()(const Arguments&... arguments) const {
    return detail::with_terms<Combine, 1>(
        detail::feed_all(arguments...),
        [&](const auto& arrays, const auto& extras, const auto& start) {
          return run_total("Reduce", detail::Unchanged(), combine_, arrays, extras, start);
        });
  }

  /// Inside another skeleton's function.
  template <class T>
  auto operator()(const Array<T>& array) const {
    return detail::fold_nested(detail::Unchanged(), combine_, std::tuple(array));
  }
  template <class T, class Start>
  auto operator()(const Array<T>& array, const Start& start) const {
    if constexpr (detail::is_initial<Start>) {
      return detail::fold_nested(detail::Unchanged(), combine_, std::tuple(array), start);
    } else {
      return (*this)(array, initial(start));
    }
  }

  /// `rows(totals, matrix)` gives a total for each row, and `columns` one for each column.
  template <class... Arguments>
  void rows(Arguments&&... arguments) const {
    by(detail::Combining::rows, detail::feed_all(arguments...));
  }
  template <class... Arguments>
  void columns(Arguments&&... arguments) const {
    by(detail::Combining::columns, detail::feed_all(arguments...));
  }

  /// For the library's own use.
  const Combine& function() const { return combine_; }

 private:
  template <class All>
  void by(detail::Combining combining, const All& all) const {
    detail::with_terms<Combine, 2>(
        all, [&]<class Arrays>(const Arrays& arrays, const auto& extras, const auto& start) {
          run_into<std::tuple_size_v<Arrays> / 2>("Reduce", combining, detail::Unchanged(),
                                                  combine_, arrays, extras, start);
        });
  }

  Combine combine_;
};

/// Running totals, by an associative function that keeps its operands in order and needs no
/// identity. Its arguments after the outputs are as those of `Reduce`.
template <class Combine>
class Scan : public detail::TypedSkeleton {
 public:
  explicit Scan(Combine combine, const Options& options = {})
      : TypedSkeleton(options), combine_(std::move(combine)) {}

  /// Each result includes its own element.
  template <class... Arguments>
  void operator()(Arguments&&... arguments) const {
    scan(detail::Combining::inclusive, detail::feed_all(arguments...));
  }

  /// Each has only those before it. The last argument is the initial value, and so the first
  /// result.
  template <class... Arguments>
  void exclusive(Arguments&&... arguments) const {
    scan(detail::Combining::exclusive, detail::feed_exclusive(arguments...));
  }

  /// For the library's own use.
  const Combine& function() const { return combine_; }

 private:
  template <class All>
  void scan(detail::Combining combining, const All& all) const {
    detail::with_terms<Combine, 2>(
        all, [&]<class Arrays>(const Arrays& arrays, const auto& extras, const auto& start) {
          run_into<std::tuple_size_v<Arrays> / 2>("Scan", combining, detail::Unchanged(), combine_,
                                                  arrays, extras, start);
        });
  }

  Combine combine_;
};

/// Runs a function at every point. One that returns a tuple has several outputs. An output may also
/// be an input, if only its own element is read.
template <class F>
class Map : public detail::Mapping<F> {
 public:
  explicit Map(F function, const Options& options = {})
      : detail::Mapping<F>(std::move(function), options) {}

  template <class... Arguments>
  void operator()(Arguments&&... arguments) const {
    this->map("Map", arguments...);
  }

  /// One skeleton that does the work of both, with nothing between them stored. A second map takes
  /// this one's results, and then whichever of a call's arguments this one does not.
  template <class G>
  auto then(const Map<G>& next) const {
    return Map<detail::Composed<F, G>>({this->function(), next.function()}, fused(next));
  }
  template <class G, class Combine>
  auto then(const MapReduce<G, Combine>& next) const {
    return MapReduce<detail::Composed<F, G>, Combine>({this->function(), next.function()},
                                                      next.combiner(), fused(next));
  }
  template <class G, class Combine>
  auto then(const MapScan<G, Combine>& next) const {
    return MapScan<detail::Composed<F, G>, Combine>({this->function(), next.function()},
                                                    next.combiner(), fused(next));
  }
  template <class Combine>
  auto then(const Reduce<Combine>& next) const {
    return MapReduce<F, Combine>(this->function(), next.function(), fused(next));
  }
  template <class Combine>
  auto then(const Scan<Combine>& next) const {
    return MapScan<F, Combine>(this->function(), next.function(), fused(next));
  }

 private:
  Options fused(const detail::Skeleton& next) const {
    return detail::fuse_options(this->options(), next.options());
  }
};

/// A `Map` that has a window among its inputs: see `clamped`, `cyclic` and `padded`.
template <class F>
class MapOverlap : public Map<F> {
 public:
  explicit MapOverlap(F function, const Options& options = {})
      : Map<F>(std::move(function), options) {}

  template <class... Arguments>
  void operator()(Arguments&&... arguments) const {
    using List = detail::FedList<decltype(detail::feed_all(arguments...))>;
    static_assert(
        List::count_of(detail::Feeding::window) > 0,
        "pass an input as cg::clamped(array, radius), cg::cyclic(...) or cg::padded(...)");
    this->map("MapOverlap", arguments...);
  }
};

/// A `Map` whose first input is `whole`.
template <class F>
class MapArray : public detail::Mapping<F> {
 public:
  explicit MapArray(F function, const Options& options = {})
      : detail::Mapping<F>(std::move(function), options) {}

  template <class... Arguments>
  void operator()(Arguments&&... arguments) const {
    using List = detail::FedList<decltype(detail::feed_all(arguments...))>;
    if constexpr (List::count_of(detail::Feeding::whole) > 0) {
      this->map("MapArray", arguments...);
    } else {
      this->template map<detail::BareFeeding::first_whole>("MapArray", arguments...);
    }
  }
};

/// Fills a matrix from every pair of elements: `out(i, j) = f(a[i], b[j])`. With more inputs, the
/// first half go with `i`.
template <class F>
class MapPairs : public detail::Mapping<F> {
 public:
  explicit MapPairs(F function, const Options& options = {})
      : detail::Mapping<F>(std::move(function), options) {}

  template <class... Arguments>
  void operator()(Arguments&&... arguments) const {
    this->template map<detail::BareFeeding::in_pairs>("MapPairs", arguments...);
  }
};

/// A `Map` into a `Reduce`. Its arguments are the map's, and then perhaps `initial(value)`.
template <class F, class Combine>
class MapReduce : public detail::Mapping<F> {
 public:
  MapReduce(F function, Combine combine, const Options& options = {})
      : detail::Mapping<F>(std::move(function), options), combine_(std::move(combine)) {}

  /// Inside another skeleton's function, its arrays are `Array`s.
  template <class... Arguments>
  auto operator()(const Arguments&... arguments) const {
    if constexpr (detail::Nested<Arguments...>) {
      const auto [given, start] = detail::split_initial(std::tuple(arguments...));
      return std::apply(
          [&, &terms = given](const auto&... each) {
            return detail::fold_nested(this->function(), combine_, terms, each...);
          },
          start);
    } else {
      const auto [inputs, start] = detail::split_initial(detail::feed_all(arguments...));
      return this->run_total("MapReduce", this->function(), combine_, inputs, std::tuple(), start);
    }
  }

  /// As those of `Reduce`.
  template <class... Arguments>
  void rows(Arguments&&... arguments) const {
    this->fold_into("MapReduce", detail::Combining::rows, combine_, detail::feed_all(arguments...));
  }
  template <class... Arguments>
  void columns(Arguments&&... arguments) const {
    this->fold_into("MapReduce", detail::Combining::columns, combine_,
                    detail::feed_all(arguments...));
  }

  /// For the library's own use.
  const Combine& combiner() const { return combine_; }

 private:
  Combine combine_;
};

/// A `Map` into a `Scan`. Its arguments are the map's, and then any initial value.
template <class F, class Combine>
class MapScan : public detail::Mapping<F> {
 public:
  MapScan(F function, Combine combine, const Options& options = {})
      : detail::Mapping<F>(std::move(function), options), combine_(std::move(combine)) {}

  template <class... Arguments>
  void operator()(Arguments&&... arguments) const {
    this->fold_into("MapScan", detail::Combining::inclusive, combine_,
                    detail::feed_all(arguments...));
  }

  /// As `Scan::exclusive`.
  template <class... Arguments>
  void exclusive(Arguments&&... arguments) const {
    this->fold_into("MapScan", detail::Combining::exclusive, combine_,
                    detail::feed_exclusive(arguments...));
  }

  /// For the library's own use.
  const Combine& combiner() const { return combine_; }

 private:
  Combine combine_;
};

/// A `MapPairs` whose matrix is reduced, and never stored.
template <class F, class Combine>
class MapPairsReduce : public detail::Mapping<F> {
 public:
  MapPairsReduce(F function, Combine combine, const Options& options = {})
      : detail::Mapping<F>(std::move(function), options), combine_(std::move(combine)) {}

  /// `out[i]` is the total of `f(a[i], b[j])` over `j`.
  template <class... Arguments>
  void operator()(Arguments&&... arguments) const {
    this->template fold_into<detail::BareFeeding::in_pairs>(
        "MapPairsReduce", detail::Combining::rows, combine_, detail::feed_all(arguments...));
  }

  /// `out[j]` is its total over `i`.
  template <class... Arguments>
  void columns(Arguments&&... arguments) const {
    this->template fold_into<detail::BareFeeding::in_pairs>(
        "MapPairsReduce", detail::Combining::columns, combine_, detail::feed_all(arguments...));
  }

 private:
  Combine combine_;
};

}  // namespace codegraph
