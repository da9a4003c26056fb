#include "fuzz/programs/random_script.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <random>
#include <span>

namespace fuzz {
namespace {

using enum Word;
using cg::Type;
using Nodes = std::vector<Node>;

/// Braces evaluate their parts in order, as a call's arguments may not.
Node list(Word word, Nodes parts) { return {word, std::move(parts)}; }

class Generator {
 public:
  explicit Generator(std::uint64_t seed) : engine_(seed) {}

  Node script() {
    Nodes parts = choose_style();
    declare_arrays(parts);
    const bool repeats = one_in(4);
    const int steps = repeats ? among<int>({2, 3, 5, 9}) : 1;
    runs_ = steps;
    Node time = list(for_, {7, 0, steps});
    Nodes& body = repeats ? time.parts : parts;
    for (std::size_t left = 1 + below(3); left > 0; --left) body.push_back(nest(writable(true)));
    if (repeats) parts.push_back(time);
    parts.push_back(nest(writable(false)));
    return list(script_, parts);
  }

 private:
  struct Declared {
    int name;
    Word role;
    Type type;
    Nodes extents;
  };

  struct Loop {
    Node extent;
    int margin;
  };

  std::size_t below(std::size_t bound) { return engine_() % bound; }
  bool one_in(std::size_t chances) { return below(chances) == 0; }

  template <class T>
  T among(const std::vector<T>& choices) {
    return choices[below(choices.size())];
  }

  Nodes choose_style() {
    is_family_ = one_in(100);
    // Most are small, and so quick, but some must be large enough to be cut into stages.
    most_runs_ =
        is_family_ ? 120'000 : among<int>({60, 60, 200, 200, 200, 600, 600, 2000, 2000, 12'000});
    is_fast_ = one_in(8);
    guards_left_ = !is_family_ && one_in(3) ? 1 + static_cast<int>(below(3)) : 0;
    has_constructs_ = one_in(3);
    is_regular_ = is_family_ || one_in(2);
    choose_operations();

    std::vector<int> sides{1, 2, 3, 4, 6, 7, 8, 9, 13, 16, 21, 33, 40, 65};
    std::erase_if(sides, [&](int side) {
      return side * side > 2 * most_runs_ || (guards_left_ > 0 && side > 9) ||
             (is_family_ && side < 8);
    });
    sides_ = {among(sides), among(sides)};
    if (guards_left_ == 0 && !is_family_ && one_in(6))
      sides_ = {most_runs_ / among<int>({5, 8, 15}), among<int>({1, 2, 3, 5})};
    const bool is_small = most_runs_ <= 200;
    Nodes settings{list(sizes_, {sides_[0], sides_[1]}), list(data_, {below(1000)}),
                   list(specials_, {among<int>({0, 0, 2, 25})}),
                   list(count_, {is_small ? among<int>({1, 2, 9, 9, 33, 33, 70, 131})
                                          : among<int>({1, 1, 1, 3})})};
    choose_route(settings);
    return settings;
  }

  void choose_operations() {
    types_ = {among<Type>({Type::float32, Type::float64, Type::float64})};
    if (one_in(8)) types_.clear();
    while (types_.empty() || one_in(2)) types_.push_back(static_cast<Type>(below(7)));
    operations_ = {add_, add_, sub_, mul_, mul_};
    const auto rarity = among<std::size_t>({3, 8, 30});
    for (Word word = div_; word <= (is_fast_ ? flip_ : fma_); word = word + 1) {
      if (one_in(rarity) && (word != div_ || !is_fast_)) operations_.push_back(word);
    }
  }

  void choose_route(Nodes& settings) {
    const bool learns = guards_left_ > 0 ? !one_in(3) : !is_family_ && one_in(12);
    if (learns || one_in(10)) settings.push_back(list(way_, {learns ? jit_ : emit_}));
    if (is_family_ || (!learns && one_in(5)))
      settings.push_back(list(form_, {is_family_ ? among<Word>({fixed_, open_}) : program_}));
    if (one_in(3))
      settings.push_back(
          list(file_, {among<Word>({cgraph_, cgraph_, cgraph_, cgraph_, dot_, graphml_})}));
    if (one_in(4)) settings.emplace_back(planar_);
    if (!is_family_ && one_in(12)) settings.emplace_back(packed_);
    if (one_in(4)) settings.emplace_back(tiled_);
    if (one_in(2)) settings.push_back(list(width_, {1 + below(5)}));
    if (is_fast_) settings.emplace_back(fast_);
  }

  void declare_arrays(Nodes& parts) {
    std::vector roles{in_, among<Word>({out_, inout_}), local_, local_};
    for (std::size_t left = below(6); left > 0; --left) roles.push_back(in_ + below(6));
    for (const Word role : roles) {
      Declared array{static_cast<int>(arrays_.size()), role, among(types_)};
      const bool is_register = role == scalar_ || array.name == 2 || (role == local_ && one_in(3));
      for (int axes = is_register ? 0 : among<int>({1, 1, 2, 2, 2, 3}); axes > 0; --axes) {
        const Node next = axes == 3 ? Node(2 + below(3)) : extent();
        if (array.extents.empty() || length(array.extents.back()) * length(next) <= most_runs_)
          array.extents.push_back(next);
      }
      if (one_in(2)) std::ranges::reverse(array.extents);
      parts.push_back(list(array_, {array.name, role, array.type}));
      std::ranges::copy(array.extents, std::back_inserter(parts.back().parts));
      arrays_.push_back(array);
    }
  }

  Node extent() {
    return one_in(6) ? Node(among<int>({1, 2, 3, 4, 10})) : among<Word>({n_, n_, m_});
  }

  std::int64_t length(const Node& extent) const {
    return extent.word == whole_ ? extent.whole : sides_[extent.word == m_ ? 1 : 0];
  }

  template <class Suits>
  const Declared& some_array(Suits suits) {
    while (true) {
      if (const Declared& array = arrays_[below(arrays_.size())]; suits(array)) return array;
    }
  }

  const Declared& writable(bool may_be_local) {
    return some_array([&](const Declared& array) {
      return array.role == out_ || array.role == inout_ || (may_be_local && array.role == local_);
    });
  }

  /// Half the time it is what was last written, so that little is dead.
  const Declared& readable() {
    if (!written_.empty() && one_in(2))
      return arrays_[written_[written_.size() - 1 -
                              below(std::min<std::size_t>(written_.size(), 3))]];
    return some_array([](const Declared& array) { return array.role != out_; });
  }

  /// Loops over an array's axes, around statements that end by writing it.
  Node nest(const Declared& target) {
    if (has_constructs_ && one_in(4)) {
      ++constructs_open_;
      Node statement = list(parallel_, {target.name, expression(3)});
      --constructs_open_;
      return statement;
    }
    Nodes extents = target.extents;
    if (extents.empty() || one_in(5)) extents.push_back(extent());
    if (one_in(4)) std::ranges::reverse(extents);
    return loops(extents, [&](Nodes& body) {
      for (std::size_t left = below(3); left > 0; --left) add_statement(body);
      body.push_back(store(target, target.extents.size() < loops_.size() || one_in(4)));
    });
  }

  template <class Fill>
  Node loops(std::span<const Node> extents, const Fill& fill) {
    const bool is_affordable = runs_ * length(extents[0]) <= most_runs_;
    const Node extent = is_affordable ? extents[0] : Node(2);
    const int margin = length(extent) > 4 && one_in(4) ? 1 + static_cast<int>(below(2)) : 0;
    Node end = margin == 0 ? extent : list(minus_, {extent, margin});
    if (!loops_.empty() && one_in(8)) {
      const Node outer = counter(loops_.size() - 1);
      if (!is_regular_) end = list(scramble_, {outer, end});
      if (is_regular_ && loops_.back().extent.word == extent.word)
        end = list(plus_, {outer, below(2)});
    }
    Node loop = list(one_in(10) ? down_ : for_, {loops_.size(), margin, end});
    loops_.push_back({extent, margin});
    runs_ *= length(extent);
    if (extents.size() == 1) {
      fill(loop.parts);
    } else {
      if (one_in(4)) add_statement(loop.parts);
      loop.parts.push_back(loops(extents.subspan(1), fill));
    }
    runs_ /= length(extent);
    loops_.pop_back();
    return loop;
  }

  void add_statement(Nodes& body) {
    const Declared& variable = some_array(
        [&](const Declared& array) { return array.role == local_ && array.extents.empty(); });
    if (guards_left_ > 0 && one_in(2)) {
      --guards_left_;
      body.push_back(
          list(if_, {condition(2), one_in(3) ? leave_ : store(writable(true), one_in(2))}));
    } else if (!loops_.empty() && one_in(8)) {
      const Node bound = one_in(2) ? counter(below(loops_.size())) : Node(1 + below(3));
      body.push_back(
          list(when_, {bound, counter(loops_.size() - 1), store(writable(true), one_in(2))}));
    } else if (loops_.size() < 5 && one_in(2)) {
      if (!one_in(8)) body.push_back(list(store_, {variable.name, expression(0)}));
      body.push_back(loops(Nodes{extent()}, [&](Nodes& inner) {
        if (one_in(4)) add_statement(inner);
        inner.push_back(store(variable, true));
        if (one_in(6)) inner.push_back(store(writable(true), one_in(2)));
      }));
    } else {
      body.push_back(store(one_in(4) ? writable(true) : variable, one_in(4)));
    }
  }

  Node store(const Declared& target, bool accumulates) {
    const Nodes at = subscripts(target, true);
    Node value = expression(1 + below(3));
    if (accumulates && target.role != out_) {
      Node old = list(load_, {target.name});
      std::ranges::copy(at, std::back_inserter(old.parts));
      if (one_in(6)) old = list(mul_, {old, constant()});
      const Word word = among<Word>({add_, add_, add_, add_, sub_, mul_, min_, max_, differ_});
      value = one_in(6) ? list(word, {value, old}) : list(word, {old, value});
    }
    Node statement = list(store_, {target.name, value});
    std::ranges::copy(at, std::back_inserter(statement.parts));
    if (target.role != out_) written_.push_back(target.name);
    return statement;
  }

  static Node counter(std::size_t loop) { return list(counter_, {loop}); }

  Nodes subscripts(const Declared& array, bool is_written) {
    Nodes all;
    std::vector<bool> is_used(loops_.size());
    for (const Node& extent : array.extents) {
      std::vector<std::size_t> fitting;
      for (std::size_t at = 0; at < loops_.size(); ++at) {
        const Node& other = loops_[at].extent;
        if (other.word == extent.word && other.whole == extent.whole &&
            (!is_used[at] || one_in(10)))
          fitting.push_back(at);
      }
      if (fitting.empty() && !loops_.empty() && !is_regular_) fitting = {below(loops_.size())};
      if (fitting.empty()) {
        all.emplace_back(static_cast<int>(below(3)) - 1);
        continue;
      }
      const std::size_t loop = among(fitting);
      is_used[loop] = true;
      all.push_back(one_in(is_written ? 6 : 2) ? moved(loop, extent) : counter(loop));
    }
    return all;
  }

  Node moved(std::size_t loop, const Node& extent) {
    const int reach = std::max(loops_[loop].margin, 1);
    Node shifted = list(plus_, {counter(loop), static_cast<int>(below(2 * reach + 1)) - reach});
    switch (below(is_regular_ ? 5 : 9)) {
      case 0:
        return list(minus_, {-1, counter(loop)});
      case 1:
        return list(most_, {list(least_, {shifted, list(minus_, {extent, 1})}), 0});
      case 5:
        return list(times_, {shifted, 2 + below(3)});
      case 6:
        return list(plus_, {shifted, counter(below(loops_.size()))});
      case 7:
      case 8:
        return list(
            scramble_,
            {list(plus_, {list(times_, {counter(below(loops_.size())), 100}), shifted}), extent});
      default:
        return shifted;
    }
  }

  Node constant() {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    const Type type = among(types_);
    if (is_fast_ || one_in(2)) return list(constant_, {type, static_cast<int>(below(6)) - 2});
    if (!one_in(5))
      return list(constant_, {type, among<double>({0.5, 0.1, -0.25, 1.5, 1.0 / 3, 7})});
    return list(constant_,
                {type, among<double>({-0.0, infinity, -infinity, 5e-324, 1e-40, 1e300, 0x1p31,
                                      -0x1p63, std::numeric_limits<double>::quiet_NaN()})});
  }

  Node leaf() {
    if (constructs_open_ > 0 && one_in(3)) return among<Word>({carried_, carried_, trip_});
    if (one_in(6)) return constant();
    if (!is_family_ && one_in(60)) return instance_;
    if (!loops_.empty() && one_in(16)) {
      const std::size_t loop = below(loops_.size());
      return list(index_,
                  {among(types_),
                   one_in(4) && !is_family_ ? moved(loop, loops_[loop].extent) : counter(loop)});
    }
    const Declared& array = readable();
    Node load = list(load_, {array.name});
    std::ranges::copy(subscripts(array, false), std::back_inserter(load.parts));
    return load;
  }

  Node condition(std::size_t depth) {
    if (depth > 1 && one_in(5)) return list(both_ + below(3), {condition(1), condition(1)});
    return list(among<Word>({lt_, lt_, lt_, le_, eq_, ne_}),
                {expression(depth - 1), expression(0)});
  }

  Node expression(std::size_t depth) {
    if (depth == 0 || one_in(5)) return leaf();
    if (guards_left_ > 0 && constructs_open_ == 0 && one_in(6)) {
      --guards_left_;
      if (one_in(3)) return list(pin_, {list(cast_, {Type::int32, expression(depth - 1)})});
      return choice(choose_, depth);
    }
    if (has_constructs_ && one_in(4)) return construct(depth);
    if (one_in(14)) return choice(select_, depth);
    if (types_.size() > 1 && one_in(10)) return list(cast_, {among(types_), expression(depth - 1)});
    Node node = among(operations_);
    const bool is_unary =
        (node.word >= neg_ && node.word <= invert_) || (node.word >= flip_ && node.word <= logb_);
    for (int left = is_unary ? 1 : 2 + int{node.word == fma_}; left > 0; --left)
      node.parts.push_back(expression(depth - 1));
    if (node.word == rem_ && !one_in(4))
      node.parts[1] = list(either_, {node.parts[1], list(constant_, {Type::int32, 1})});
    return node;
  }

  Node choice(Word word, std::size_t depth) {
    constructs_open_ += word == branch_ ? 1 : 0;
    Node node =
        list(word, {among(types_), condition(depth), expression(depth - 1), expression(depth - 1)});
    constructs_open_ -= word == branch_ ? 1 : 0;
    return node;
  }

  Node construct(std::size_t depth) {
    if (one_in(3)) return choice(branch_, depth);
    if (one_in(2)) return gather(depth);
    const Node initial = expression(depth - 1);
    ++constructs_open_;
    Node loop =
        list(iterate_, {among(types_), 1 + below(6), initial, condition(depth), expression(depth)});
    --constructs_open_;
    return loop;
  }

  Node gather(std::size_t depth) {
    // From computed values, a gather is a choice among them all.
    const Declared& array = some_array([&](const Declared& one) {
      return one.role == in_ || one.role == param_ ||
             (one.role != out_ && one.extents.size() <= 1 && std::max(sides_[0], sides_[1]) < 7);
    });
    if (constructs_open_ > 0 && one_in(2)) return list(gather_, {array.name, trip_});
    Node index = list(cast_, {one_in(2) ? Type::int32 : among(types_), expression(depth - 1)});
    if (!one_in(6)) {
      const Node bound = array.extents.empty() ? Node(1) : array.extents.back();
      index = list(rem_, {list(cast_, {Type::uint32, index}), list(index_, {Type::uint32, bound})});
    }
    return list(gather_, {array.name, index});
  }

  std::mt19937_64 engine_;
  bool is_family_ = false;
  bool is_fast_ = false;
  bool is_regular_ = false;
  bool has_constructs_ = false;
  int guards_left_ = 0;
  int constructs_open_ = 0;
  std::int64_t runs_ = 1;  ///< Of the statement that is being made.
  std::int64_t most_runs_ = 0;
  std::array<std::int64_t, 2> sides_{};
  std::vector<Type> types_;
  std::vector<Word> operations_;
  std::vector<Declared> arrays_;
  std::vector<Loop> loops_;
  std::vector<int> written_;
};

}  // namespace

Node random_script(std::uint64_t seed) { return Generator(seed).script(); }

}  // namespace fuzz
