#pragma once

// The stand-in runs a kernel by calling its *twin*: a host function, exported as KERNEL_twin.

#include <cstdint>
#include <cstring>
#include <tuple>
#include <vector>

namespace standin {

using Address = std::uint64_t;

// What a twin sees of the GPU. It does the work of the whole grid.
class Core {
 public:
  // Both count the access, and fault the context outside its memory.
  virtual const void* readable(Address address, std::size_t size) = 0;
  virtual void* writable(Address address, std::size_t size) = 0;
  // Of the kernel's module.
  virtual Address variable(const char* name) = 0;
  virtual void count_instructions(std::uint64_t count) = 0;
  virtual void print(const char* text) = 0;
  virtual unsigned blocks() const = 0;

  template <class Value>
  Value load(Address address) {
    Value value;
    std::memcpy(&value, readable(address, sizeof value), sizeof value);
    return value;
  }
  template <class Value>
  void store(Address address, Value value) {
    std::memcpy(writable(address, sizeof value), &value, sizeof value);
  }

 protected:
  ~Core() = default;
};

struct Twin {
  // Each parameter starts at the next multiple of 8.
  static std::size_t room_for(std::size_t size) { return (size + 7) / 8 * 8; }

  template <class... Parameters>
  explicit Twin(void (*body)(Core&, Parameters...))
      : sizes{sizeof(Parameters)...},
        function(reinterpret_cast<void (*)()>(body)),
        call([](void (*erased)(), Core& core, const std::uint8_t* arguments) {
          std::tuple<Parameters...> values;
          const auto read = [&](auto& value) {
            std::memcpy(&value, arguments, sizeof value);
            arguments += room_for(sizeof value);
          };
          std::apply([&](auto&... value) { (read(value), ...); }, values);
          std::apply([&](auto... value) { reinterpret_cast<decltype(body)>(erased)(core, value...); },
                     values);
        }) {}

  void run(Core& core, const std::uint8_t* arguments) const { call(function, core, arguments); }

  std::vector<std::size_t> sizes;
  void (*function)();
  void (*call)(void (*)(), Core&, const std::uint8_t*);
};

}  // namespace standin

#define STANDIN_TWIN(kernel, ...) \
  extern "C" __attribute__((visibility("default"))) const standin::Twin kernel##_twin(__VA_ARGS__)
