#pragma once

#include "schedule.hpp"
#include "writer.hpp"

namespace codegraph::detail {

/// The name of one of a launch's `turn_values`.
inline std::string turn_value_name(std::size_t number) { return fmt::format("of_turn{}", number); }

/// Prints a kernel's body, in any dialect. A frame derives from it to print what surrounds the
/// body, and to say how its schedule reaches memory.
class Emitter {
 public:
  Emitter(const Context& context, const Launch& launch, const Kernel& kernel, Schedule schedule,
          Writer& out);
  Emitter(const Emitter&) = delete;
  Emitter& operator=(const Emitter&) = delete;
  virtual ~Emitter() = default;

 protected:
  /// Text, and how tightly it binds.
  struct Expression {
    enum Binding : std::uint8_t { loose, sum, product, prefix, atom };

    std::string text;
    Binding binding = atom;

    /// In brackets, if it binds less tightly than `needed`.
    std::string at(Binding needed) const {
      return binding < needed ? fmt::format("({})", text) : text;
    }
  };

  virtual std::string load(const Load& load) = 0;
  virtual void store(const Store& store) = 0;
  virtual void guard(const Guard& guard) = 0;

  virtual void print_loop(const Loop& loop);

  /// Anything that goes straight before a loop's heading.
  virtual void introduce(const Loop& /*loop*/) {}

  /// Whether to run a loop that is not counted once more.
  virtual std::string goes_on(const Loop& loop) const { return read(loop.condition()).text; }

  /// What a variable becomes at the end of a trip, given its next value.
  virtual std::string advanced(const Loop& /*loop*/, ValueId /*variable*/, std::string next) const {
    return next;
  }

  void print_body() { print(kernel_.body); }
  void print(std::span<const Statement> block);

  /// Declares a loop's variables, with their initial values.
  void declare_variables(const Loop& loop);

  /// Gives a loop's variables their next values.
  void advance(const Loop& loop);

  std::string trips_of(const Loop& loop) const;

  /// The threads of one instance along the kernel's axes, in this turn.
  std::string threads_text() const;

  /// In this turn.
  std::string extent_of(const Axis& axis) const;

  /// Where an instance's failure is marked.
  std::string failure_slot() const;

  void define(ValueId value, std::string_view definition, std::string_view qualifier = "const ");

  /// From now on, a value is this name or element.
  void bind(ValueId value, std::string text) { texts_[value] = {std::move(text)}; }

  Expression spell(Operation operation, std::vector<Expression> operands, bool is_vector) const;

  /// Declares each of these axes from `position`, which counts over all of them, the last fastest.
  void declare_axes(std::span<const Axis> axes, std::string_view position);

  /// A value, as a vector if `as_vector` even where it is the same in every lane.
  Expression read(ValueId value, bool as_vector = false) const;

  /// An element that is the same in every lane, as something to read or assign to.
  std::string element(const Access& access) const;

  /// The name of the array through which a chunk passes.
  std::string chunk_name(std::size_t chunk) const;

  /// The type of a value, or of a vector of them: `f32` or `F32`.
  static std::string type_name(Type type, bool is_vector);

  int uses(ValueId value) const { return uses_[value]; }
  bool varies(ValueId value) const { return schedule_.varying[value]; }
  const Context& context() const { return context_; }
  const Launch& launch() const { return launch_; }
  const Kernel& kernel() const { return kernel_; }
  const Schedule& schedule() const { return schedule_; }
  Writer& out() const { return out_; }

 private:
  void print(const Compute& compute);
  void print(const Load& statement);
  void print_pair(const Compute& first, const Compute& second);
  void find_inlinable(const Block& block);
  Expression spell_recast(Operation operation, const Expression& operand, bool is_vector) const;
  static Expression spell_operator(Operation operation, std::vector<Expression> operands,
                                   bool is_vector);

  const Context& context_;
  const Launch& launch_;
  const Kernel& kernel_;
  Schedule schedule_;
  Writer& out_;
  IdVector<ValueId, Expression> texts_;
  IdVector<ValueId, int> uses_;
  IdVector<ValueId, bool> is_lone_;
  IdVector<ValueId, bool> inlinable_;
  int names_ = 0;
};

}  // namespace codegraph::detail
