#include "ranks.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <numeric>

namespace codegraph::cli {
namespace {

class Alone : public Ranks {
 public:
  int rank() const override { return 0; }
  int size() const override { return 1; }
  std::vector<std::string> exchange(const std::string& message) const override { return {message}; }

  void gather(std::span<const std::byte> own, std::span<const int> /*lengths*/,
              std::span<std::byte> all) const override {
    std::ranges::copy(own, all.begin());
  }
};

long number_in(const char* variable) {
  const char* text = std::getenv(variable);
  return text != nullptr ? std::strtol(text, nullptr, 10) : 0;
}

/// `mpirun` may leave several ranks the same cores.
void share_cores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) != 0) return;
  const long share =
      sysconf(_SC_NPROCESSORS_ONLN) / std::max(number_in("OMPI_COMM_WORLD_LOCAL_SIZE"), 1L);
  setenv("OMP_NUM_THREADS", fmt::to_string(std::clamp<long>(share, 1, CPU_COUNT(&cores))).c_str(),
         0);
}

/// In Open MPI a handle is the address of an object. An error in a call ends all the ranks.
class OpenMpi : public Ranks {
 public:
  OpenMpi() : library_(dlopen("libmpi.so.40", RTLD_NOW | RTLD_GLOBAL)) {
    if (library_ == nullptr) {
      throw Error(
          fmt::format("mpirun started several processes, but Open MPI cannot be opened ({}): "
                      "add --alone if each is to work by itself",
                      dlerror()));
    }
    share_cores();
    constexpr int only_this_thread_calls = 1;
    int provided = 0;
    finalize_ = reinterpret_cast<int (*)()>(find("MPI_Finalize"));
    world_ = find("ompi_mpi_comm_world");
    byte_ = find("ompi_mpi_byte");
    call("MPI_Init_thread", nullptr, nullptr, only_this_thread_calls, &provided);
    call("MPI_Comm_rank", world_, &rank_);
    call("MPI_Comm_size", world_, &size_);
  }

  ~OpenMpi() override { finalize_(); }
  OpenMpi(const OpenMpi&) = delete;
  OpenMpi& operator=(const OpenMpi&) = delete;

  int rank() const override { return rank_; }
  int size() const override { return size_; }

  std::vector<std::string> exchange(const std::string& message) const override {
    return exchange_by(
        message, [&](const void* own, int bytes, void* all, const int* lengths, const int* starts) {
          call("MPI_Allgatherv", own, bytes, byte_, all, lengths, starts, byte_, world_);
        });
  }

  void gather(std::span<const std::byte> own, std::span<const int> lengths,
              std::span<std::byte> all) const override {
    std::vector<int> starts(lengths.size());
    std::exclusive_scan(lengths.begin(), lengths.end(), starts.begin(), 0);
    call("MPI_Gatherv", own.data(), static_cast<int>(own.size()), byte_, all.data(), lengths.data(),
         starts.data(), byte_, 0, world_);
  }

 private:
  void* find(const char* name) const {
    void* symbol = dlsym(library_, name);
    if (symbol == nullptr) throw Error(fmt::format("libmpi.so.40 has no {}", name));
    return symbol;
  }

  /// The arguments must have the types that the function takes.
  template <class... Arguments>
  void call(const char* name, Arguments... arguments) const {
    if (reinterpret_cast<int (*)(Arguments...)>(find(name))(arguments...) != 0)
      throw Error(fmt::format("{} failed", name));
  }

  void* library_;
  int (*finalize_)() = nullptr;
  void* world_ = nullptr;
  void* byte_ = nullptr;
  int rank_ = 0;
  int size_ = 1;
};

std::unique_ptr<Ranks>& joined() {
  static std::unique_ptr<Ranks> ranks;
  return ranks;
}

}  // namespace

Ranks& Ranks::join(bool is_alone) {
  if (is_alone || number_in("OMPI_COMM_WORLD_SIZE") < 2) {
    joined() = std::make_unique<Alone>();
  } else {
    joined() = std::make_unique<OpenMpi>();
  }
  return *joined();
}

void Ranks::leave() { joined().reset(); }
bool Ranks::is_first() { return !joined() || joined()->rank() == 0; }

}  // namespace codegraph::cli
