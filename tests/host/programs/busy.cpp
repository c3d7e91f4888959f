// Spends known times in known functions, and prints what it measured itself, as JSON.

#include <alloca.h>
#include <dlfcn.h>
#include <pthread.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdio>
#include <ctime>
#include <mutex>
#include <thread>

#define KEPT __attribute__((noinline))

namespace planted {

using namespace std::chrono_literals;

long long read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * 1'000'000'000LL + time.tv_nsec;
}

KEPT void spin(long long nanoseconds) {
  volatile unsigned sum = 0;
  for (const long long end = read_clock(CLOCK_THREAD_CPUTIME_ID) + nanoseconds;
       read_clock(CLOCK_THREAD_CPUTIME_ID) < end;) {
    for (unsigned count = 0; count < 200'000; ++count) sum = sum + count;
  }
}

// Alignment and a varying size make GCC realign the stack, as it does in PyTorch's vector code.
KEPT void heavy() {
  alignas(64) volatile char aligned = 1;
  *static_cast<volatile char*>(alloca(aligned)) = 0;
  spin(600'000'000);
}

KEPT void light() { spin(200'000'000); }

template <class Wait>
void timed(const char* name, Wait wait) {
  const long long start = read_clock(CLOCK_MONOTONIC);
  wait();
  std::printf("\"%s\": %lld, ", name, read_clock(CLOCK_MONOTONIC) - start);
}

KEPT void nap() {
  timed("Sleep", [] { usleep(200'000); });
}

KEPT void contend() {
  std::mutex mutex;
  std::unique_lock held(mutex);
  std::thread waiter([&] {
    pthread_setname_np(pthread_self(), "waiter");
    timed("Lock", [&] { const std::lock_guard lock(mutex); });
  });
  light();
  held.unlock();
  waiter.join();
}

KEPT void receive() {
  std::array<int, 2> ends{};
  socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data());
  std::thread reader([&] {
    pthread_setname_np(pthread_self(), "reader");
    timed("I/O", [&, byte = '\0']() mutable { return read(ends[0], &byte, 1); });
  });
  std::this_thread::sleep_for(150ms);
  close(ends[1]);
  reader.join();
}

KEPT void wait_for_child() {
  const pid_t child = fork();
  if (child == 0) {
    pthread_setname_np(pthread_self(), "child");
    dlopen("libz.so.1", RTLD_NOW);
    light();
    _exit(0);
  }
  timed("Process", [&] { waitpid(child, nullptr, 0); });
  std::printf("\"child\": %d, ", child);
}

}  // namespace planted

int main(int count, char** /*words*/) {
  std::printf("{");
  if (count > 1) {
    planted::nap();
    planted::contend();
    planted::receive();
    planted::wait_for_child();
  } else {
    planted::heavy();
    planted::light();
  }
  std::printf("\"pid\": %d, \"Running\": %lld}\n", getpid(), planted::read_clock(CLOCK_THREAD_CPUTIME_ID));
}
