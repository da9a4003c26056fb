#include "emitter.hpp"

#include <algorithm>
#include <unordered_set>

#include "pair_sines.hpp"

namespace codegraph::detail {

Emitter::Emitter(const Context& context, const Launch& launch, const Kernel& kernel,
                 Schedule schedule, Writer& out)
    : context_(context),
      launch_(launch),
      kernel_(kernel),
      schedule_(std::move(schedule)),
      out_(out),
      uses_(count_uses(kernel)),
      is_lone_(find_lone_comparisons(kernel)),
      inlinable_(kernel.values.size(), false) {
  for (const Value& value : kernel.values) {
    std::string text = value.constant ? literal(context.dialect, value.type, *value.constant) : "";
    const bool is_negative = text.starts_with('-');
    texts_.add({std::move(text), is_negative ? Expression::prefix : Expression::atom});
  }
  find_inlinable(kernel.body);
}

/// Only what comes straight before its one use goes into it, so operations keep their order.
void Emitter::find_inlinable(const Block& block) {
  std::vector<ValueId> waiting;
  for (const Statement& statement : block) {
    if (statement.as<Load>() != nullptr) continue;
    if (const auto* loop = statement.as<Loop>()) {
      find_inlinable(loop->body);
      waiting.clear();
      continue;
    }
    const std::vector<ValueId> uses = uses_of(statement);
    for (; !waiting.empty() && std::ranges::count(uses, waiting.back()) > 0; waiting.pop_back()) {
      inlinable_[waiting.back()] = true;
    }
    const auto* compute = statement.as<Compute>();
    if (compute != nullptr && uses_[compute->result] == 1) {
      waiting.push_back(compute->result);
    } else {
      waiting.clear();
    }
  }
}

std::string Emitter::type_name(Type type, bool is_vector) {
  std::string name(value_type(type));
  if (!is_vector) return name;
  if (type == Type::boolean) return "Mask";
  name[0] = static_cast<char>(name[0] - 'a' + 'A');
  return name;
}

std::string Emitter::chunk_name(std::size_t chunk) const {
  return fmt::format("chunk{}_{}", chunk, context_.name(schedule_.chunks[chunk].first.buffer));
}

Emitter::Expression Emitter::read(ValueId value, bool as_vector) const {
  const Expression& text = texts_[value];
  if (!as_vector || varies(value)) return text;
  const Type type = kernel_.values[value].type;
  if (type == Type::boolean) return {fmt::format("truth<Mask>({})", text.text)};
  return {fmt::format("{}({})", type_name(type, true), text.text)};
}

std::string Emitter::element(const Access& access) const {
  const std::string& name = context_.name(access.buffer);
  const Buffer& buffer = context_.program.buffers[access.buffer];
  if (buffer.role == Role::scalar) return name;
  if (buffer.storage == Storage::integers) return context_.integer(access);
  if (const auto given = std::ranges::find(launch_.turn_values, access);
      given != launch_.turn_values.end()) {
    return turn_value_name(static_cast<std::size_t>(given - launch_.turn_values.begin()));
  }
  const std::optional<ValueId> indirect = access.index.indirect;
  return fmt::format(
      "{}[{}]", name,
      context_.position(access, indirect ? read(*indirect).at(Expression::product) : ""));
}

std::string Emitter::trips_of(const Loop& loop) const {
  return loop.varying ? read(loop.varying->count).text
                      : Context::number(kernel_.extents[loop.counter]);
}

std::string Emitter::threads_text() const {
  return kernel_.width ? element(*kernel_.width) : Context::number(kernel_.points());
}

std::string Emitter::extent_of(const Axis& axis) const {
  return kernel_.width && axis.counter ? threads_text() : axis.extent_text();
}

std::string Emitter::failure_slot() const {
  const std::string instance = context_.instance_of(kernel_);
  return instance == "0" ? "failures[1]" : fmt::format("failures[1 + {}]", instance);
}

void Emitter::declare_axes(std::span<const Axis> axes, std::string_view position) {
  std::vector<std::string> values(axes.size());
  std::string rest(position);
  for (std::size_t at = axes.size(); at-- > 0;) {
    const std::string extent = extent_of(axes[at]);
    values[at] = at == 0 ? rest : fmt::format("{} % {}", rest, extent);
    rest += " / " + extent;
  }
  for (std::size_t at = 0; at < axes.size(); ++at) {
    out_.line("const {} {} = {};", axes[at].counter ? context_.counter_type : "i64",
              axes[at].name(), values[at]);
  }
}

void Emitter::define(ValueId value, std::string_view definition, std::string_view qualifier) {
  texts_[value] = {fmt::format("v{}", names_++)};
  const std::string type = varies(value) && is_lone_[value]
                               ? "auto"
                               : type_name(kernel_.values[value].type, varies(value));
  out_.line("{}{} {} = {};", qualifier, type, texts_[value].text, definition);
}

void Emitter::print(std::span<const Statement> block) {
  const Overloaded print_statement{
      [&](const Store& statement) { store(statement); },
      [&](const Guard& statement) { guard(statement); },
      [&](const Loop& statement) { print_loop(statement); },
      [&](const auto& statement) { print(statement); },
  };
  std::unordered_set<ValueId> printed;
  for (std::size_t at = 0; at < block.size(); ++at) {
    const auto* compute = block[at].as<Compute>();
    if (compute != nullptr && printed.contains(compute->result)) continue;
    const bool may_pair = compute != nullptr && !context_.dialect.sine_and_cosine.empty();
    if (const Compute* companion =
            may_pair ? find_companion(block.subspan(at), *compute) : nullptr) {
      print_pair(*compute, *companion);
      printed.insert(companion->result);
    } else {
      std::visit(print_statement, block[at].kind);
    }
  }
}

void Emitter::print_pair(const Compute& first, const Compute& second) {
  const Type type = first.operation.result();
  const auto [sine, cosine] = first.operation.op() == Op::sin
                                  ? std::pair(first.result, second.result)
                                  : std::pair(second.result, first.result);
  for (const ValueId value : {sine, cosine}) bind(value, fmt::format("v{}", names_++));
  out_.line("{} {}, {};", value_type(type), read(sine).text, read(cosine).text);
  out_.line("{}{}({}, &{}, &{});", context_.dialect.sine_and_cosine,
            type == Type::float32 ? context_.dialect.float32_suffix : "", read(first.slots[0]).text,
            read(sine).text, read(cosine).text);
}

void Emitter::print(const Load& statement) {
  if (std::ranges::count(launch_.turn_values, statement.from) > 0) {
    texts_[statement.result] = {element(statement.from)};
    return;
  }
  const bool is_byte = kernel_.values[statement.result].type == Type::boolean;
  define(statement.result, load(statement) + (is_byte ? " != 0" : ""));
}

void Emitter::print(const Compute& compute) {
  constexpr std::size_t longest_inlined = 36;
  const bool is_vector = varies(compute.result);
  // Beside an operator, a number becomes a vector by itself.
  const bool broadcasts =
      !info(compute.operation.op()).symbol.empty() && is_real(compute.operation.operands());
  std::vector<Expression> operands;
  for (const ValueId operand : compute.operands())
    operands.push_back(read(operand, is_vector && !broadcasts));

  Expression expression = spell(compute.operation, std::move(operands), is_vector);
  if (is_vector && compute.operation.compares_numbers() && !is_lone_[compute.result])
    expression = {fmt::format("truth<Mask>({})", expression.text)};
  if (inlinable_[compute.result] && expression.text.size() <= longest_inlined) {
    texts_[compute.result] = std::move(expression);
  } else {
    define(compute.result, expression.text);
  }
}

void Emitter::declare_variables(const Loop& loop) {
  for (const Carried& carried : loop.carried) {
    define(carried.variable, read(carried.initial, varies(carried.variable)).text, "");
  }
}

void Emitter::print_loop(const Loop& loop) {
  declare_variables(loop);
  introduce(loop);
  if (loop.is_counted()) {
    out_.open("for ({0} {1} = 0; {1} < {2}; ++{1})", context_.counter_type,
              Context::counter(loop.counter), trips_of(loop));
  } else {
    out_.open("{} ({})", loop.control == Control::branch ? "if" : "while", goes_on(loop));
  }
  print(loop.body);
  advance(loop);
  out_.close();
}

/// The variables change at once, so one that is another's next value is copied first.
void Emitter::advance(const Loop& loop) {
  std::unordered_set<ValueId> variables;
  for (const Carried& carried : loop.carried) variables.insert(carried.variable);
  std::vector<std::string> nexts;
  for (const Carried& carried : loop.carried) {
    std::string next = read(carried.next, varies(carried.variable)).text;
    if (variables.contains(carried.next)) {
      const std::string copy = fmt::format("v{}", names_++);
      out_.line("const {} {} = {};",
                type_name(kernel_.values[carried.next].type, varies(carried.next)), copy, next);
      next = copy;
    }
    nexts.push_back(std::move(next));
  }
  const auto assign = [&](std::size_t at) {
    const ValueId variable = loop.carried[at].variable;
    out_.line("{} = {};", texts_[variable].text, advanced(loop, variable, std::move(nexts[at])));
  };
  // A condition comes last, since the others may change only where it holds.
  for (std::size_t at = loop.is_counted() ? 0 : 1; at < nexts.size(); ++at) assign(at);
  if (loop.control == Control::condition) assign(0);
}

Emitter::Expression Emitter::spell(Operation operation, std::vector<Expression> operands,
                                   bool is_vector) const {
  const OpInfo& op = info(operation.op());
  std::vector<std::string> texts;
  texts.reserve(operands.size());
  for (const Expression& operand : operands) texts.push_back(operand.text);
  if (op.is_function) {
    return {
        fmt::format("{}({})", function_name(context_.dialect, operation), fmt::join(texts, ", "))};
  }
  for (const OwnFunction& unfused : context_.dialect.unfused) {
    if (unfused.operation == operation && context_.settings.math == Math::exact)
      return {fmt::format("{}({})", unfused.name, fmt::join(texts, ", "))};
  }
  if (op.op == Op::select) {
    // A scalar `&` of truth values is an int, and the two sides must have one type.
    const auto side = [&](const Expression& operand) {
      return operation.operands() == Type::boolean && operand.binding != Expression::atom
                 ? fmt::format("({})({})", type_name(Type::boolean, is_vector), operand.text)
                 : operand.text;
    };
    return {fmt::format(fmt::runtime(context_.dialect.choice), texts[0], side(operands[1]),
                        side(operands[2]))};
  }
  if (op.op == Op::instance) {
    if (!context_.spans_batch(kernel_)) return {"0L"};
    return {is_vector ? "count_from<I64>(instance)" : "instance"};
  }
  if (op.op == Op::recast) return spell_recast(operation, operands[0], is_vector);
  if (op.op == Op::convert) {
    return {fmt::format("({}){}", type_name(operation.result(), is_vector),
                        operands[0].at(Expression::prefix)),
            Expression::prefix};
  }
  return spell_operator(operation, std::move(operands), is_vector);
}

Emitter::Expression Emitter::spell_recast(Operation operation, const Expression& operand,
                                          bool is_vector) const {
  const Type to = operation.result();
  if (is_vector)
    return {fmt::format("__builtin_bit_cast({}, {})", type_name(to, true), operand.text)};
  const Dialect& words = context_.dialect;
  const std::array patterns{words.bits_of_float32, words.bits_of_float64, words.float32_of_bits,
                            words.float64_of_bits};
  const std::string_view pattern = patterns[(is_real(to) ? 2 : 0) + (size_of(to) == 8 ? 1 : 0)];
  return {fmt::format(fmt::runtime(pattern), operand.at(Expression::prefix))};
}

Emitter::Expression Emitter::spell_operator(Operation operation, std::vector<Expression> operands,
                                            bool is_vector) {
  const Op op = operation.op();
  const Type type = operation.operands();
  const auto cast = [&](Type to, const Expression& value) {
    return Expression{fmt::format("({}){}", type_name(to, is_vector), value.at(Expression::prefix)),
                      Expression::prefix};
  };

  // Signed overflow is undefined in all three languages, and ours wraps.
  const bool wraps = is_signed_integer(type) && (op == Op::add || op == Op::sub || op == Op::mul ||
                                                 op == Op::neg || op == Op::shl);
  if (wraps) {
    const Type unsigned_type = word_for(type);
    for (Expression& operand : operands) operand = cast(unsigned_type, operand);
  }

  const std::string_view symbol =
      op == Op::bit_not && type == Type::boolean ? "!" : info(op).symbol;
  const auto infix = [&](Expression::Binding binding, Expression::Binding left,
                         Expression::Binding right) {
    return Expression{fmt::format("{} {} {}", operands[0].at(left), symbol, operands[1].at(right)),
                      binding};
  };
  Expression result;
  if (operands.size() == 1) {
    result = {fmt::format("{}{}", symbol, operands[0].at(Expression::atom)), Expression::prefix};
  } else if (op == Op::add || op == Op::sub) {
    result = infix(Expression::sum, Expression::sum, Expression::product);
  } else if (op == Op::mul || op == Op::div || op == Op::rem) {
    result = infix(Expression::product, Expression::product, Expression::prefix);
  } else if (operation.compares_numbers()) {
    result = infix(Expression::loose, Expression::sum, Expression::sum);
  } else {
    result = infix(Expression::loose, Expression::atom, Expression::atom);
  }
  return wraps ? cast(type, result) : result;
}

}  // namespace codegraph::detail
