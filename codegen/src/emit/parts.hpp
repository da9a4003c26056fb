// What emitted files are made of. After its heading, a source has
//
//   the interface   What the entries take, and the checks of a call: `Request`.
//   the target      Memory and launches for one call: `Job`.
//   definitions     That the kernels need, and their tables.
//   variants        A namespace of kernels for each shape of call, with a `run(Job&)`.
//   entries         Each makes a `Request`, and then a `Job`, for the variant that suits it.
#pragma once

#include <codegraph/codegen/emit.hpp>

#include "kernels.hpp"

namespace codegraph::detail {

/// An H100's. Tiles are sized to fill them, and a smaller GPU is then filled too.
inline constexpr int usual_multiprocessors = 132;

struct EntryParameter {
  std::string type;
  std::string name;

  /// A pointer to a function has its name inside its type, in place of `{}`.
  std::string text() const {
    return type.find("{}") == std::string::npos ? type + ' ' + name
                                                : fmt::format(fmt::runtime(type), name);
  }
};

/// What the entries take after `count`, as C has it.
struct Interface {
  explicit Interface(const Emission& emission);

  std::vector<EntryParameter> sizes;
  std::vector<EntryParameter> arguments;
  std::vector<EntryParameter> functions;  ///< Of the host, and then their context; or none.
  EntryParameter queue;

  std::string host_entry;
  std::string device_entry;  ///< Empty on a CPU.
};

std::string print_header(const Emission& emission, const Interface& interface);
std::string print_cpu_source(const Emission& emission, const Interface& interface);
std::string print_cuda_source(const Emission& emission, const Interface& interface);

/// The host's source, and the kernels'.
std::array<std::string, 2> print_opencl_sources(const Emission& emission,
                                                const Interface& interface);

/// The first line of every file.
std::string title_of(const Emission& emission);

/// `Amount::magnitude`, to be printed. It leaves out divisors, and so could pass 64 bits at the
/// program's typical sizes, which this forgets.
Amount magnitude_in(const ProgramData& program, const Amount& amount);

/// Includes, and then opens the file's namespace.
void print_opening(const Emission& emission, std::string_view own_includes, Writer& out);

/// Defines `Array`, `Request`, `make_request` and what reports a call's failure.
void print_call(const Emission& emission, const Interface& interface, Writer& out);

/// Closes the namespace. The entries need `call_on_host`, `call_on_device` and `Memory`.
void print_entries(const Emission& emission, const Interface& interface, Writer& out);

std::string_view c_type(Type type);

/// Defines a `std::array`.
void print_list(std::string_view type, std::string_view name, std::span<const std::string> rows,
                Writer& out);

/// A string literal in C with exactly these bytes.
std::string string_literal(std::string_view text);

/// The tables of all variants, each once.
class TableSet {
 public:
  /// Returns the name of its array.
  std::string add(const Buffer& table);
  void print(Writer& out) const;

 private:
  std::vector<Buffer> tables_;
};

/// Kernels for some calls, on some devices.
struct KernelSet {
  std::string name;
  std::string purpose;
  std::string condition;  ///< That a `job` must meet, if no earlier variant took it.
  CallShape shape;
  const ProgramData* program = nullptr;  ///< The emission's, or one of its codes.
  std::string text;
};

/// One for each shape of call that a JIT compiler would tell apart.
std::vector<KernelSet> list_variants(const Emission& emission);

/// Gives a variant the name of any later one that has the same text, and takes its text away.
void share_texts(std::vector<KernelSet>& variants);

/// Prints each in its namespace, and then the `run` that chooses among them.
void print_variants(const Emission& emission, std::span<const KernelSet> variants, Writer& out);

/// For a program that calls the host. Defines `Host`, and the entries' two calls in terms of a
/// `run(job, code)`.
void print_legs(const Emission& emission, const Interface& interface, Writer& out);

/// Starts a variant's `run`, with the count and the sizes in scope.
void open_run(const Emission& emission, Writer& out);

/// One text that the preprocessor turns into the first of these whose condition holds. The last
/// needs none, and each implies the next. They must have no conditionals of their own.
std::string merge_texts(std::span<const std::string> texts,
                        std::span<const std::string> conditions);

/// `print_opening` for a GPU's host, which needs one `header` of its own.
void print_gpu_opening(const Emission& emission, std::string_view header, Writer& out);

/// Defines `Block`, `Kept` and `find_workspace`, in terms of a `Device`.
extern const std::string_view kept_on_device;

/// What CUDA and OpenCL share: a `Job`, in terms of a `Workspace` that each defines.
void print_gpu_job(const Emission& emission, Writer& out);

/// The `run` of a variant. `first` is its first statement, if any.
std::string print_gpu_run(const Emission& emission, const Kernels& kernels, TableSet& tables,
                          std::string_view first = {});

/// `is_narrow(job)`, if the program is open.
void print_narrowness(const Emission& emission, std::span<const Amount> narrow_amounts,
                      Writer& out);

}  // namespace codegraph::detail
