// A program or a family, in a file. One list of each structure's fields serves both directions.
#include <concepts>

#include "file/contents.hpp"

namespace codegraph::detail {
namespace {

template <class T, class Plain>
concept Is = std::same_as<std::remove_const_t<T>, Plain>;

auto fields(Is<Amount::Factor> auto& x) { return std::tie(x.kind, x.first, x.second); }
auto fields(Is<Amount::Product> auto& x) { return std::tie(x.coefficient, x.factors); }
auto fields(Is<Term> auto& x) { return std::tie(x.counter, x.stride); }
auto fields(Is<Index> auto& x) { return std::tie(x.offset, x.terms, x.indirect); }
auto fields(Is<Access> auto& x) { return std::tie(x.buffer, x.index); }
auto fields(Is<Load> auto& x) { return std::tie(x.result, x.from); }
auto fields(Is<Store> auto& x) { return std::tie(x.to, x.value); }
auto fields(Is<Guard> auto& x) { return std::tie(x.condition, x.site); }
auto fields(Is<Carried> auto& x) { return std::tie(x.variable, x.initial, x.next); }
auto fields(Is<VaryingTrips> auto& x) { return std::tie(x.count, x.mean); }
auto fields(Is<Statement> auto& x) { return std::tie(x.kind); }
auto fields(Is<Value> auto& x) { return std::tie(x.type, x.constant); }
auto fields(Is<Stage> auto& x) { return std::tie(x.kernels); }
auto fields(Is<Repeat> auto& x) { return std::tie(x.trips, x.body); }
auto fields(Is<Rotation> auto& x) { return std::tie(x.buffers); }
auto fields(Is<Step> auto& x) { return std::tie(x.kind); }
auto fields(Is<Argument> auto& x) { return std::tie(x.name, x.role, x.type, x.size); }
auto fields(Is<PoolPlace> auto& x) { return std::tie(x.pool, x.offset); }
auto fields(Is<SizeRule> auto& x) { return std::tie(x.name, x.multiple_of, x.remainder, x.least); }

auto fields(Is<Compute> auto& x) {
  return std::tie(x.result, x.operation, x.slots[0], x.slots[1], x.slots[2]);
}
auto fields(Is<Loop> auto& x) {
  return std::tie(x.counter, x.control, x.varying, x.carried, x.body);
}
auto fields(Is<Kernel> auto& x) {
  return std::tie(x.per_instance, x.turn, x.width, x.conditions, x.axes, x.extents, x.values,
                  x.body);
}
auto fields(Is<Buffer> auto& x) {
  return std::tie(x.name, x.role, x.type, x.size, x.open_size, x.storage, x.read_after_write,
                  x.is_overwritten, x.narrow_bytes, x.contents);
}
auto fields(Is<ProgramData> auto& x) {
  return std::tie(x.open_sizes, x.operations, x.arguments, x.buffers, x.pooled, x.stages, x.steps,
                  x.uncut);
}
auto fields(Is<FamilyData> auto& x) {
  return std::tie(x.program, x.rules, x.fitted, x.confirmed, x.counts_in_float32);
}

template <class T>
concept Structure = requires(T& value) { fields(value); };

template <class T>
concept Unsigned = std::unsigned_integral<T> || std::is_enum_v<T>;

/// The greatest that a file may give.
template <Unsigned T>
constexpr T greatest() {
  if constexpr (std::same_as<T, Type>) return Type::float64;
  if constexpr (std::same_as<T, Role>) return Role::scalar;
  if constexpr (std::same_as<T, Storage>) return Storage::integers;
  if constexpr (std::same_as<T, Control>) return Control::branch;
  if constexpr (std::same_as<T, Amount::Factor::Kind>) return Amount::Factor::Kind::maximum;
  return static_cast<T>(~std::uint64_t{0});
}

using Contents = std::vector<std::byte>;

class StructureWriter {
 public:
  explicit StructureWriter(FieldWriter& out) : out_(out) {}

  void put(Unsigned auto value) { out_.number(static_cast<std::uint64_t>(value)); }
  void put(std::int64_t value) { out_.number(fold_sign(value)); }
  void put(const std::string& text) { out_.text(text); }
  void put(Operation operation) { write_operation(out_, operation); }
  void put(const Amount& amount) { put(amount.products()); }

  void put(const Contents& bytes) {
    out_.text({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  }

  void put(const Structure auto& structure) {
    std::apply([&](const auto&... each) { (put(each), ...); }, fields(structure));
  }

  template <class... Kinds>
  void put(const std::variant<Kinds...>& choice) {
    put(choice.index());
    std::visit([&](const auto& chosen) { put(chosen); }, choice);
  }

  template <class T>
  void put(const std::optional<T>& maybe) {
    put(maybe.has_value());
    if (maybe) put(*maybe);
  }

  template <class T>
  void put(const std::shared_ptr<T>& maybe) {
    put(maybe != nullptr);
    if (maybe) put(*maybe);
  }

  void put(const std::ranges::range auto& list) {
    put(list.size());
    for (const auto& entry : list) put(entry);
  }

 private:
  FieldWriter& out_;
};

class StructureReader {
 public:
  explicit StructureReader(FieldReader& in) : in_(in) {}

  template <class T>
  T take() {
    T value{};
    get(value);
    return value;
  }

 private:
  template <Unsigned T>
  void get(T& value) {
    value = in_.enumerator(greatest<T>(), "such field");
  }

  void get(std::int64_t& value) { value = unfold_sign(in_.number()); }
  void get(std::string& text) { text = in_.text(); }
  void get(Operation& operation) { operation = read_operation(in_); }

  void get(Contents& bytes) {
    const std::span<const std::byte> given = std::as_bytes(std::span<const char>(in_.text()));
    bytes.assign(given.begin(), given.end());
  }

  void get(Amount& amount) {
    constexpr std::size_t highest_degree = 16;
    for (const auto& [coefficient, factors] : take<std::vector<Amount::Product>>()) {
      if (factors.size() > highest_degree) FieldReader::refuse("a formula has too high a degree");
      Amount term = coefficient;
      for (const Amount::Factor& factor : factors) term *= amount_of(factor);
      amount += term;
    }
  }

  /// A program gives the number of its sizes before any amount.
  Amount amount_of(const Amount::Factor& factor) const {
    using Kind = Amount::Factor::Kind;
    const auto& [kind, first, second] = factor;
    if (kind == Kind::maximum) return larger(first, second);
    if (!second.is_fixed() || second.fixed() <= 0)
      FieldReader::refuse("a formula has a divisor or a size that is not positive");
    if (kind == Kind::divided) return quotient(first, second.fixed());
    if (!first.is_fixed() || first.fixed() < 0 ||
        std::cmp_greater_equal(first.fixed(), std::min(program_->open_sizes, most_sizes)))
      FieldReader::refuse("a formula has an unknown size");
    return Amount::size(static_cast<std::size_t>(first.fixed()), second.fixed());
  }

  /// Passes recurse as deep as loops and repeats nest.
  template <Structure T>
  void get(T& structure) {
    constexpr int deepest = 600;
    if (++depth_ > deepest) FieldReader::refuse("it nests too deeply");
    if constexpr (std::same_as<T, ProgramData>) program_ = &structure;
    std::apply([&](auto&... each) { (get(each), ...); }, fields(structure));
    --depth_;
  }

  template <class... Kinds>
  void get(std::variant<Kinds...>& choice) {
    std::size_t left = in_.enumerator(sizeof...(Kinds) - 1, "kind of statement or step");
    ((left-- == 0 ? get(choice.template emplace<Kinds>()) : void()), ...);
  }

  template <class T>
  void get(std::optional<T>& maybe) {
    if (take<bool>()) maybe = take<T>();
  }

  template <class T>
  void get(std::shared_ptr<const T>& maybe) {
    if (take<bool>()) maybe = std::make_shared<const T>(take<T>());
  }

  template <class T>
  void get(std::vector<T>& list) {
    for (std::size_t left = in_.count(); left > 0; --left) get(list.emplace_back());
  }

  template <class Id, class T>
  void get(IdVector<Id, T>& list) {
    for (std::size_t left = in_.count(); left > 0; --left) list.add(take<T>());
  }

  FieldReader& in_;
  const ProgramData* program_ = nullptr;
  int depth_ = 0;
};

}  // namespace

void write_program(FieldWriter& out, const ProgramData& program,
                   std::span<const std::string> locations) {
  if (program.fold || program.instances != 0)
    throw InternalError("no format has room for a skeleton's program");
  if (program.itinerary)
    throw Error("a program that calls the host cannot be saved: save its graph instead");
  StructureWriter(out).put(program);
  write_sites(out, program.sites, locations);
}

ProgramData read_program(FieldReader& in) {
  auto program = StructureReader(in).take<ProgramData>();
  program.sites = read_sites(in);
  if (program.uncut) {
    ProgramData uncut = *program.uncut;
    uncut.sites = program.sites;
    program.uncut = std::make_shared<const ProgramData>(std::move(uncut));
  }
  verify_loaded(program);
  return program;
}

void write_family(FieldWriter& out, const FamilyData& family,
                  std::span<const std::string> locations) {
  StructureWriter(out).put(family);
  write_sites(out, family.program.sites, locations);
}

FamilyData read_family(FieldReader& in) {
  auto family = StructureReader(in).take<FamilyData>();
  family.program.sites = read_sites(in);
  verify_loaded(family);
  return family;
}

}  // namespace codegraph::detail
