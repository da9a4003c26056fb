#include "exchange/import_arguments.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

namespace codegraph::detail {
namespace {

/// A few bytes of a file can name any element, and each takes memory.
constexpr std::size_t most_elements = std::size_t{1} << 27U;

/// `x[3]`; `x`, which is an array of one; or `x[]`, which is no element but declares the array.
struct ElementName {
  std::string_view array;
  std::optional<std::string_view> subscript;

  explicit ElementName(std::string_view name) : array(name) {
    const std::size_t bracket = name.rfind('[');
    if (!name.ends_with(']') || bracket == std::string_view::npos) return;
    const std::string_view inside = trim(name.substr(bracket + 1, name.size() - bracket - 2));
    if (!std::ranges::all_of(inside.substr(inside.starts_with('-') ? 1 : 0), is_digit)) return;
    array = name.substr(0, bracket);
    subscript = inside;
  }

  bool declares() const { return subscript && subscript->empty(); }
  Bits element() const { return parse_value(Type::uint32, subscript.value_or("0")).value_or(~0U); }
};

/// What the nodes so far say of an array.
struct Mentions {
  std::uint32_t first_node = 0;
  bool has_subscripts = false;
  bool is_read = false;
  bool is_written = false;
  std::size_t size = 0;
  std::optional<Bits> length;
  std::optional<Role> role;
  std::optional<Type> type;
  std::uint32_t number = 0;

  bool comes_first() const { return role ? role != Role::out : is_read || !is_written; }
};

class ArgumentFinder {
 public:
  ArgumentFinder(const Diagram& diagram, const Wiring& wiring)
      : diagram_(diagram), wiring_(wiring) {}

  ImportedArguments find(Type default_type) && {
    const auto nodes = static_cast<std::uint32_t>(diagram_.nodes.size());
    bool are_marked = false;
    for (std::uint32_t node = 0; node < nodes; ++node) are_marked |= mark_of(node) == true;
    for (std::uint32_t node = 0; node < nodes; ++node) add(node, are_marked);
    if (!are_marked) add_inner_outputs();

    for (const bool comes_first : {true, false}) {
      for (auto& [name, array] : arrays_) {
        if (array.comes_first() == comes_first) declare(name, array, default_type);
      }
    }
    for (const Use& use : uses_) {
      (use.is_output ? found_.outputs : found_.inputs)
          .push_back({use.node, use.array->number, use.element});
    }
    sort_outputs();
    return std::move(found_);
  }

 private:
  struct Use {
    std::uint32_t node;
    const Mentions* array;
    std::uint32_t element;
    bool is_output;
  };

  bool is_input(std::uint32_t node) const {
    return !wiring_.action(node) && diagram_.get(node, Key::constant).empty();
  }

  std::optional<bool> mark_of(std::uint32_t node) const {
    if (const std::optional<Bits> mark = diagram_.get(node, Key::output, Type::boolean))
      return *mark != 0;
    if (find_in(diagram_, node, Key::role, find_role) == Role::out && !is_input(node)) return true;
    return std::nullopt;
  }

  ElementName name_of_node(std::uint32_t node) const {
    const std::string_view own = diagram_.get(node, Key::element);
    ElementName name(own.empty() ? diagram_.id(node) : own);
    if (find_in(diagram_, node, Key::role, find_role) == Role::scalar && name.subscript) {
      name.array = own.empty() ? diagram_.id(node) : own;
      name.subscript.reset();
    }
    const ElementName label(diagram_.get(node, Key::label));
    return own.empty() && !name.subscript && label.subscript && !label.declares() ? label : name;
  }

  void add(std::uint32_t node, bool are_marked) {
    if (!diagram_.get(node, Key::entry).empty()) return;
    const std::optional<Action>& action = wiring_.action(node);
    const bool is_value = !action || action->op != Op::guard;
    const bool is_output =
        mark_of(node).value_or(!are_marked && wiring_.is_sink(node) && !is_input(node) && is_value);
    const std::optional<Role> role = find_in(diagram_, node, Key::role, find_role);
    if (action && (role == Role::in || role == Role::param || role == Role::scalar))
      diagram_.refuse(node, fmt::format("has the role {}, but is computed", name_of(*role)));
    if (is_input(node) || is_output) add_element(node, is_output);
  }

  /// If `y[1]` is an output and is made from `y[0]`, that is one too, though it is no sink.
  void add_inner_outputs() {
    std::set<std::pair<const Mentions*, Bits>> written;
    for (std::uint32_t node = 0; node < diagram_.nodes.size(); ++node) {
      if (!wiring_.action(node) || wiring_.is_sink(node) || mark_of(node)) continue;
      const ElementName name = name_of_node(node);
      const auto array = name.subscript ? arrays_.find(name.array) : arrays_.end();
      if (array == arrays_.end() || !array->second.is_written) continue;
      if (written.empty()) {
        for (const Use& use : uses_) {
          if (use.is_output) written.emplace(use.array, use.element);
        }
      }
      if (!written.contains({&array->second, name.element()})) add_element(node, true);
    }
  }

  void add_element(std::uint32_t node, bool is_output) {
    const ElementName name = name_of_node(node);
    const auto [found, is_new] = arrays_.try_emplace(
        name.array, Mentions{.first_node = node, .has_subscripts = name.subscript.has_value()});
    Mentions& array = found->second;
    if (array.has_subscripts != name.subscript.has_value())
      refuse_clash(node, array, "one is an element of an array, and the other is not");
    agree(node, array, array.role, find_in(diagram_, node, Key::role, find_role), "roles");
    agree(node, array, array.length, diagram_.get(node, Key::length, Type::uint32), "lengths");
    if (is_input(node))
      agree(node, array, array.type, find_in(diagram_, node, Key::type, find_type), "types");
    if (name.declares()) {
      if (!is_input(node) || is_output || !wiring_.is_sink(node))
        diagram_.refuse(node, "is a whole array, and so cannot be a value");
      return;
    }

    const Bits element = name.element();
    if (element >= most_elements)
      diagram_.refuse(node, fmt::format("has an index outside 0 to {}", most_elements - 1));
    array.size = std::max<std::size_t>(array.size, element + 1);
    const auto use = [&](bool is_written) {
      (is_written ? array.is_written : array.is_read) = true;
      uses_.push_back({node, &array, static_cast<std::uint32_t>(element), is_written});
    };
    if (is_input(node)) use(false);
    if (is_output) use(true);
  }

  template <class T>
  void agree(std::uint32_t node, const Mentions& array, std::optional<T>& known,
             std::optional<T> given, std::string_view what) const {
    if (known && given && known != given)
      refuse_clash(node, array, fmt::format("that has two {}", what));
    if (given) known = given;
  }

  [[noreturn]] void refuse_clash(std::uint32_t node, const Mentions& array,
                                 std::string_view fault) const {
    diagram_.refuse(node, fmt::format("is of the same argument as node {}, but {}",
                                      quote(diagram_.id(array.first_node)), fault));
  }

  void declare(std::string_view name, Mentions& array, Type default_type) {
    const Role if_written = array.is_read ? Role::inout : Role::out;
    Argument argument{std::string(name),
                      array.role.value_or(array.is_written ? if_written : Role::in),
                      array.type.value_or(default_type), array.length.value_or(array.size)};
    if (argument.role == Role::param && !array.has_subscripts) argument.role = Role::scalar;
    const auto refuse = [&](const std::string& fault) {
      diagram_.refuse(array.first_node, fmt::format("is of {}, which {}", quote(name), fault));
    };
    if (array.is_written && !argument.is_written())
      refuse(fmt::format("has the role {}, but is written", name_of(argument.role)));
    if (array.is_read && argument.role == Role::out)
      refuse("has the role out, but has an element that nothing computes");
    if (argument.size < array.size)
      refuse(fmt::format("has the length {}, but an element {}", argument.size, array.size - 1));
    elements_ += argument.size;
    if (elements_ > most_elements)
      refuse(fmt::format("takes the arguments past {} elements", most_elements));

    array.number = static_cast<std::uint32_t>(found_.arguments.size());
    found_.arguments.push_back(std::move(argument));
    found_.is_typed.push_back(array.type || array.is_read);
  }

  void sort_outputs() {
    const auto place = [](const ImportedArguments::Place& one) {
      return std::pair(one.argument, one.element);
    };
    std::ranges::sort(found_.outputs, {}, [&](const ImportedArguments::Place& one) {
      return std::pair(place(one), one.node);
    });
    const auto twice = std::ranges::adjacent_find(found_.outputs, {}, place);
    if (twice != found_.outputs.end()) {
      diagram_.refuse(twice[1].node, fmt::format("is the same output as node {}",
                                                 quote(diagram_.id(twice->node))));
    }
  }

  const Diagram& diagram_;
  const Wiring& wiring_;
  std::map<std::string_view, Mentions> arrays_;
  std::vector<Use> uses_;
  std::size_t elements_ = 0;
  ImportedArguments found_;
};

}  // namespace

ImportedArguments find_arguments(const Diagram& diagram, const Wiring& wiring, Type default_type) {
  return ArgumentFinder(diagram, wiring).find(default_type);
}

}  // namespace codegraph::detail
