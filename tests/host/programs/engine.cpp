// A native thread that works for itself, and now and then calls back, as PyTorch's autograd engine does.

#include <ctime>
#include <thread>

#define EXPORTED extern "C" __attribute__((visibility("default"), noinline))

EXPORTED void native_work() {
  volatile unsigned sum = 0;
  for (const std::clock_t end = std::clock() + CLOCKS_PER_SEC * 3 / 100; std::clock() < end;) {
    for (unsigned count = 0; count < 200'000; ++count) sum = sum + count;
  }
}

EXPORTED void run_engine(int steps, void (*hook)()) {
  std::thread([=] {
    for (int step = 0; step < steps; ++step) {
      native_work();
      hook();
    }
  }).join();
}
