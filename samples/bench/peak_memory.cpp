#include "peak_memory.hpp"

#include <fstream>
#include <stdexcept>

namespace bench {
namespace {

double status_bytes(const std::string& label) {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != label) {
  }
  double kilobytes = 0;
  if (!(status >> kilobytes)) throw std::runtime_error("/proc/self/status has no " + label);
  return 1024 * kilobytes;
}

}  // namespace

PeakMemory::PeakMemory()
    : is_reset_(!(std::ofstream("/proc/self/clear_refs") << "5" << std::flush).fail()),
      before_(status_bytes("VmRSS:")) {}

double PeakMemory::bytes() const { return status_bytes("VmHWM:") - before_; }

}  // namespace bench
