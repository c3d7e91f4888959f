#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <set>
#include <thread>

#include "standin/programs/buffer.h"

// A step's words: "mix:a@end:b" is {"mix", "a@end", "b"}.
using Step = std::vector<std::string>;

// From the cubin of that name beside the program.
CUmodule load_module(const std::string& name);

// One thread of a script, with buffers and streams of its own. Events order all uses of a buffer, so that
// the results do not depend on timing. tests/standin/README.md lists the steps.
class Lane {
 public:
  Lane(unsigned number, CUmodule module);

  void take(const Step& step);
  // Ends its helper threads, and returns a checksum of all that the host has read, every buffer at last.
  std::uint32_t finish();

 private:
  bool manage(const Step& step);
  bool launch(const Step& step);
  void enqueue_kernel(const std::string& name, Job job);
  void use_new_module(const std::string& word);
  void use_scratch(Buffer& target);
  bool transfer(const Step& step);
  bool use_graph(const Step& step);
  bool use_host(const Step& step);
  void start_helper(const Step& step);

  // Takes a name that may have a route after an @.
  Buffer& buffer(const std::string& word);
  Route route(const std::string& word);
  void in_order(const std::set<Buffer*>& buffers, const std::function<void()>& enqueue);
  void wait_for(const Buffer& buffer) const;
  void fold(std::uint32_t word) { sum_ = (sum_ * 16777619) ^ word; }
  void download(Buffer& buffer);
  unsigned next_grid();
  void end_capture(const std::string& verb);

  unsigned number_;
  CUmodule module_;
  std::map<std::string, Buffer> buffers_;
  std::vector<CUstream> streams_;
  CUstream stream_ = nullptr;
  std::uint32_t sum_ = 1;
  unsigned grids_ = 0;
  unsigned shared_bytes_ = 0;

  bool capturing_ = false;
  CUevent branch_ = nullptr;
  CUgraph graph_ = nullptr;
  CUgraphNode second_child_ = nullptr;
  CUgraphExec executable_ = nullptr;
  std::set<Buffer*> in_graph_;

  std::atomic<bool> done_ = false;
  std::vector<std::thread> helpers_;
};
