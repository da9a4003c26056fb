// The command line: its options, its help and its exit status.
#include <fmt/format.h>

#include <csignal>
#include <iostream>

#include "commands.hpp"
#include "parser/manual.hpp"
#include "parser/subcommand.hpp"
#include "ranks.hpp"
#include "terminal.hpp"

namespace codegraph::cli {
namespace {

enum Status : std::uint8_t { success, failure, wrong_call };

class Parser {
 public:
  Parser() {
    app_.set_version_flag("--version", "codegraph " CODEGRAPH_VERSION,
                          "Print the version and exit");
    app_.add_flag("--man", wants_manual_, "Print the man page and exit");
    app_.require_subcommand(0, 1);
    app_.footer(
        "Examples:\n  codegraph inspect g.cgraph\n  codegraph run g.dot --in x=x.npy --out "
        "y=y.csv\n"
        "  codegraph emit --help\n\nExit status: 0 is success, 1 a failure, 2 a wrong call.");
    add_viewing();
    add_running();
    add_planning();
    add_others();
  }

  Status run(int count, char** words) {
    try {
      app_.parse(count, words);
      if (wants_manual_) {
        std::cout << manual_page(app_);
      } else if (chosen_ != nullptr) {
        chosen_(request_);
      } else {
        std::cerr << app_.help();
        return wrong_call;
      }
    } catch (const CLI::Success& request) {
      app_.exit(request);
    } catch (const CLI::ParseError& error) {
      return refuse(error.what() + list_missing_subcommands());
    } catch (const WrongCall& error) {
      return refuse(error.what());
    }
    if (!std::cout.flush()) throw Error("cannot write to the standard output");
    return success;
  }

 private:
  using Command = void (*)(const Request&);

  Status refuse(std::string_view fault) const {
    const std::vector<CLI::App*> given = app_.get_subcommands();
    tell(fmt::format("{}\nTry 'codegraph {}--help'.", fault,
                     given.empty() ? "" : given.front()->get_name() + ' '));
    return wrong_call;
  }

  /// Empty if the call has all that it needs.
  std::string list_missing_subcommands() const {
    const CLI::App* reached = &app_;
    while (!reached->get_subcommands().empty()) reached = reached->get_subcommands().front();
    std::vector<std::string> names;
    for (const CLI::App* one : reached->get_subcommands({})) names.push_back(one->get_name());
    return names.empty() ? "" : fmt::format("\nThe subcommands are: {}", fmt::join(names, ", "));
  }

  Subcommand add(CLI::App& parent, const std::string& name, Command command,
                 const std::string& help, std::initializer_list<std::string_view> examples) {
    CLI::App& app = *parent.add_subcommand(name, help);
    app.footer(fmt::format("Examples:\n  codegraph {}", fmt::join(examples, "\n  codegraph ")));
    app.callback([this, command] { chosen_ = command; });
    return {app, request_};
  }

  void add_viewing() {
    add(app_, "inspect", inspect_command,
        "Show the arguments, threads, groups, stages, guards and layouts",
        {"inspect g.cgraph", "inspect family.cgraph --size n=4096 --json"})
        .file()
        .flag("--json", request_.as_json, "Print JSON");
    add(app_, "draw", draw_command,
        "Draw the threads, coloured by kernel, or a large graph's stages and groups",
        {"draw g.cgraph -o g.svg"})
        .file()
        .option("-o,--output", "FILE.svg", request_.output, "The picture to write")
        ->required();
    add(app_, "convert", convert_command,
        "Convert between .cgraph, DOT (.dot, .gv) and GraphML (.graphml, .xml)",
        {"convert g.dot g.cgraph", "convert family.cgraph program.cgraph --size n=4096"})
        .file("IN")
        .option("OUT", " ", request_.output, "The file to write, whose name says the format")
        ->required();
  }

  void add_running() {
    Subcommand run =
        add(app_, "run", run_command, "Run on data from files, with one instance for each row",
            {"run g.cgraph --in x=x.npy --out c=c.csv --param k=2",
             "run g.dot --param a=1 --param b=2.5",
             "run family.cgraph --size n=4096 --in a=a.npy --out b=b.npy --backend cuda"});
    run.file().data().flag("--report", request_.reports,
                           "Say where and how it ran, on the standard error stream");
    run.option("--out", "NAME=FILE", request_.outputs,
               "An output, to .npy, .csv, .tsv or .txt; - is the standard output. With none, all "
               "are printed as CSV under a header");
    run.option("--backend", "NAME", request_.backends,
               "auto (the default), interpreter, serial, openmp, cuda or opencl; cuda:1 names a "
               "device, and cuda:0,1, opencl:all or cuda+openmp several")
        ->check(check_backend)
        ->expected(1)
        ->multi_option_policy(CLI::MultiOptionPolicy::Throw);
    run.option("--plan", "FILE.json", request_.plan, "A plan that says where each count runs")
        ->excludes("--backend");
    run.option(
           "--buffer", "SIZE", request_.buffer_bytes,
           "The rows to run at a time, by their bytes: by default 128M. Memory holds three such")
        ->transform(CLI::AsSizeValue(false));
    run.option("--device-memory", "SIZE", request_.device_bytes,
               "The most to use of each device's memory, such as 2G or 1500M")
        ->transform(CLI::AsSizeValue(false));
    run.flag("--alone", request_.is_alone,
             "Under mpirun, have each process do all the work that it is given, not a share");

    add(app_, "verify", verify_command,
        "Compare every back end with the evaluator, on random or given data",
        {"verify g.cgraph", "verify g.cgraph --in x=x.csv --backend cuda --math fast"})
        .file()
        .random_data_on_all_backends()
        .tolerance();
    add(app_, "bench", bench_command, "Time the back ends side by side",
        {"bench g.cgraph --count 1000000",
         "bench family.cgraph --size n=2048 --backend openmp --backend cuda"})
        .file()
        .random_data_on_all_backends();
  }

  void add_planning() {
    Subcommand tune =
        add(app_, "tune", tune_command,
            "Find the quickest back end and launch for each count, and keep that plan",
            {"tune g.cgraph", "tune g.cgraph --in x=x.npy --seconds 10 -o plan.json --svg plan.svg",
             "tune family.cgraph --size n=4096 --largest 1"});
    tune.file().random_data_on_all_backends().tolerance();
    tune.option("--smallest", "N", request_.smallest, "The least count to try: by default 1")
        ->check(check_positive);
    tune.option("--largest", "N", request_.largest,
                "The greatest: by default, 256 MiB of arrays or a call of 0.1 s")
        ->check(check_positive);
    tune.option("--seconds,--budget", "X", request_.seconds,
                "The time that it may take: by default 45")
        ->check(CLI::Range(1e-3, 1e6));
    tune.option("--threshold", "X", request_.threshold,
                "Entries merge if that slows no count by more than this share: by default 0.02")
        ->check(CLI::Range(0.0, 100.0));
    tune.option("-o,--output", "FILE.json", request_.output, "Also write the plan there");
    tune.option("--svg", "FILE.svg", request_.picture,
                "Plot time against count, with the plan on top");
    tune.flag("--json", request_.as_json, "Print the plan as JSON")
        .flag("--no-keep", request_.keeps_nothing, "Leave later runs as they were");

    add(app_, "calibrate", calibrate_command,
        "Measure this machine's devices, for auto and for advise",
        {"calibrate", "calibrate --backend cuda -o machine.json"})
        .backends()
        .flag("--no-keep", request_.keeps_nothing, "Leave later runs as they were")
        .option("-o,--output", "FILE.json", request_.output, "Also write the profile there");

    Subcommand advise =
        add(app_, "advise", advise_command,
            "Predict time and energy on each device, and say what is worth offloading",
            {"advise g.cgraph --count 1000000",
             "advise family.cgraph --size n=4096 --profile h100 --html advice.html"});
    advise.file().math().flag("--json", request_.as_json, "Print JSON");
    advise.option("--count", "N", request_.count, "The instances in a call: by default 1")
        ->check(check_positive);
    advise.option("--profile", "FILE.json|h100", request_.profile,
                  "Another machine's, in place of this one's");
    advise.option("--html", "OUT", request_.picture, "Also write a page, with a roofline plot");
  }

  void add_others() {
    Subcommand emit =
        add(app_, "emit", emit_command, "Write a C header and sources that build without codegraph",
            {"emit g.cgraph --target cuda --name step -o kernels",
             "emit g.cgraph --target cuda --name step -o kernels --check"});
    emit.file().math().flag("--check", request_.only_checks,
                            "Write nothing, and fail if the directory is not up to date");
    emit.option("--target", "cuda|opencl|openmp", request_.target, "What the sources are for")
        ->required();
    emit.option("--name", "NAME", request_.name, "Of the function and of its files")->required();
    emit.option("-o,--output", "DIR", request_.output, "The directory to write to")->required();

    add(app_, "devices", devices_command,
        "List the back ends that are here, and why the others are not",
        {"devices", "devices --json"})
        .flag("--json", request_.as_json, "Print JSON");

    CLI::App& cache = *app_.add_subcommand("cache", "Show or clear the cache of compiled kernels");
    cache.require_subcommand(1)->footer(
        "Examples:\n  codegraph cache info\n  codegraph cache clear");
    add(cache, "info", cache_info_command, "Show its directory and size", {"cache info"});
    add(cache, "clear", cache_clear_command, "Remove every compiled kernel",
        {"cache clear", "cache clear --all"})
        .flag("--all", request_.clears_all,
              "Also remove the tuned plans, and this machine's profile");
  }

  CLI::App app_{
      "Inspects, runs and compiles the graphs of numeric code that a trace, or another tool, has "
      "saved.",
      "codegraph"};
  Request request_;
  Command chosen_ = nullptr;
  bool wants_manual_ = false;
};

}  // namespace
}  // namespace codegraph::cli

int main(int count, char** words) {
  // A limit on the size of files is then an error, which leaves no part of one behind.
  std::signal(SIGXFSZ, SIG_IGN);
  namespace cli = codegraph::cli;
  cli::Status status = cli::failure;
  try {
    status = cli::Parser().run(count, words);
  } catch (const std::bad_alloc&) {
    cli::tell("there is too little memory");
  } catch (const codegraph::PeerError& error) {
    if (cli::Ranks::is_first())
      cli::tell(fmt::format("stopped, since rank {} failed", error.rank()));
  } catch (const std::exception& error) {
    cli::tell(error.what());
  }
  cli::Ranks::leave();
  return status;
}
