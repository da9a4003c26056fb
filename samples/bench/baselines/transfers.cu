#include "baselines/transfers.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <vector>

#include "asking_lorenz.hpp"
#include "baselines/cuda_support.cuh"

namespace bench {
namespace {

/// Each block's has a cache line to itself.
struct alignas(64) Flag {
  volatile unsigned round;
};

struct Mailboxes {
  double* requests;
  volatile double* answers;
  Flag* asked;
  Flag* answered;
};

__global__ void poll(double* states, int steps, Mailboxes mail, unsigned round) {
  const std::size_t at = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  double state[3] = {states[3 * at], states[3 * at + 1], states[3 * at + 2]};
  const auto half = [&] {
    for (int step = 0; step < steps; ++step) {
      double k[4][3];
      double u[3] = {state[0], state[1], state[2]};
      for (int stage = 0; stage < 4; ++stage) {
        k[stage][0] = 10 * (u[1] - u[0]);
        k[stage][1] = u[0] * (28 - u[2]) - u[1];
        k[stage][2] = u[0] * u[1] - 8.0 / 3 * u[2];
        for (int i = 0; i < 3; ++i)
          u[i] = state[i] + (stage < 2 ? asking_dt / 2 : asking_dt) * k[stage][i];
      }
      for (int i = 0; i < 3; ++i)
        state[i] += asking_dt / 6 * (k[0][i] + 2 * k[1][i] + 2 * k[2][i] + k[3][i]);
    }
  };
  half();
  mail.requests[at] = state[0];
  __threadfence_system();
  __syncthreads();
  if (threadIdx.x == 0) {
    mail.asked[blockIdx.x].round = round;
    while (mail.answered[blockIdx.x].round != round) __nanosleep(2000);
  }
  __syncthreads();
  state[1] = mail.answers[at];
  half();
  for (int i = 0; i < 3; ++i) states[3 * at + i] = state[i];
}

/// Blocks start in order, so only a window of them can be asking.
void serve_blocks(const Mailboxes& mail, std::size_t blocks, std::size_t block, std::size_t window,
                  unsigned round, const ServeRequests& serve) {
  const auto is_waiting = [&](std::size_t at) {
    return at < blocks && mail.asked[at].round == round && mail.answered[at].round != round;
  };
  constexpr std::size_t longest_run = 16;
  for (std::size_t oldest = 0; oldest < blocks;) {
    for (std::size_t first = oldest; first < std::min(blocks, oldest + window); ++first) {
      std::size_t end = first;
      while (end - first < longest_run && is_waiting(end)) ++end;
      if (end == first) continue;
      std::atomic_thread_fence(std::memory_order_acquire);
      serve(mail.requests + first * block, const_cast<double*>(mail.answers) + first * block,
            (end - first) * block);
      std::atomic_thread_fence(std::memory_order_release);
      for (std::size_t at = first; at < end; ++at) mail.answered[at].round = round;
      first = end - 1;
    }
    while (oldest < blocks && mail.answered[oldest].round == round) ++oldest;
  }
}

void serve_joined(const Mailboxes& mail, std::size_t blocks, std::size_t block, std::size_t window,
                  unsigned round, const ServeRequests& serve) {
  std::vector<std::size_t> waiting;
  std::vector<double> requests(window * block);
  std::vector<double> answers(window * block);
  for (std::size_t oldest = 0; oldest < blocks; waiting.clear()) {
    for (std::size_t at = oldest; at < std::min(blocks, oldest + window); ++at) {
      if (mail.asked[at].round != round || mail.answered[at].round == round) continue;
      std::atomic_thread_fence(std::memory_order_acquire);
      std::copy_n(mail.requests + at * block, block, &requests[waiting.size() * block]);
      waiting.push_back(at);
    }
    if (!waiting.empty()) serve(requests.data(), answers.data(), waiting.size() * block);
    for (std::size_t at = 0; at < waiting.size(); ++at) {
      std::copy_n(&answers[at * block], block,
                  const_cast<double*>(mail.answers) + waiting[at] * block);
      std::atomic_thread_fence(std::memory_order_release);
      mail.answered[waiting[at]].round = round;
    }
    while (oldest < blocks && mail.answered[oldest].round == round) ++oldest;
  }
}

}  // namespace

void cuda_copy(void* to, const void* from, std::size_t bytes) {
  check(cudaMemcpy(to, from, bytes, cudaMemcpyDefault));
}

std::shared_ptr<void> cuda_pinned(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaHostAlloc(&memory, bytes, cudaHostAllocMapped));
  std::memset(memory, 0, bytes);
  return {memory, cudaFreeHost};
}

void cuda_copy_both_ways(void* to_device, const void* from_host, std::size_t up, void* to_host,
                         const void* from_device, std::size_t down) {
  cudaStream_t streams[2];
  for (cudaStream_t& stream : streams)
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  check(cudaMemcpyAsync(to_device, from_host, up, cudaMemcpyHostToDevice, streams[0]));
  check(cudaMemcpyAsync(to_host, from_device, down, cudaMemcpyDeviceToHost, streams[1]));
  for (cudaStream_t stream : streams) {
    check(cudaStreamSynchronize(stream));
    check(cudaStreamDestroy(stream));
  }
}

std::function<void(const ServeRequests&)> cuda_polling_lorenz(double* states, std::size_t count,
                                                              int steps, int block, bool joins) {
  const std::size_t blocks = count / block;
  const std::shared_ptr<void> numbers = cuda_pinned(2 * count * sizeof(double));
  const std::shared_ptr<void> flags = cuda_pinned(2 * blocks * sizeof(Flag));
  int each = 0;
  int multiprocessors = 0;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, poll, block, 0));
  check(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
  const std::size_t window = 2 * each * multiprocessors;
  return [=, last = std::make_shared<unsigned>(0)](const ServeRequests& serve) {
    const unsigned round = ++*last;
    auto* first_number = static_cast<double*>(numbers.get());
    auto* first_flag = static_cast<Flag*>(flags.get());
    const Mailboxes mail{first_number, first_number + count, first_flag, first_flag + blocks};
    poll<<<blocks, block>>>(states, steps, mail, round);
    check(cudaGetLastError());
    (joins ? serve_joined : serve_blocks)(mail, blocks, block, window, round, serve);
    check(cudaStreamSynchronize(nullptr));
  };
}

}  // namespace bench
