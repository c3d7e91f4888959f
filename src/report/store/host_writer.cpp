#include "report/store/host_writer.h"

namespace kprof::store {

HostWriter::HostWriter(Writer& writer, std::uint32_t cores, bool sees_kernel)
    : database_(writer.database()),
      run_(database_.integer(
          "INSERT INTO host_runs VALUES (NULL, (SELECT host FROM run), ?, ?, 0) RETURNING id", cores,
          sees_kernel)) {}

void HostWriter::add_losses(std::uint64_t records) {
  database_.run("UPDATE host_runs SET lost = lost + ? WHERE id = ?", records, run_);
}

Id HostWriter::put(Id id, const HostThread& thread) {
  return database_.integer(
      "INSERT OR REPLACE INTO host_threads VALUES (nullif(?, 0), ?, ?, ?, ?, ?, ?, ?) RETURNING id", id, run_,
      thread.pid, thread.tid, thread.parent_pid, thread.name, thread.start,
      thread.end ? Field(*thread.end) : Field(nullptr));
}

Id HostWriter::add(const HostStack& stack) {
  return database_.integer("INSERT INTO host_stacks VALUES (NULL, ?, ?, ?, ?, ?) RETURNING id", stack.caller,
                           stack.function, stack.module, stack.file, stack.line);
}

void HostWriter::add(const ThreadSpan& span) {
  database_.run("INSERT INTO host_spans VALUES (?, ?, ?, ?, ?, ?, ?, ?)", span.thread, span.start, span.end,
                static_cast<int>(span.state), span.core, span.stack, span.python_stack, span.waker);
}

void HostWriter::add(const CpuSample& sample) {
  database_.run("INSERT INTO host_samples VALUES (?, ?, ?, ?, ?)", sample.thread, sample.time, sample.cpu_ns,
                sample.stack, sample.is_python);
}

void HostWriter::add(const LoadedLibrary& library) {
  database_.run("INSERT INTO host_libraries VALUES (?, ?, ?, ?)", library.thread, library.start, library.end,
                library.path);
}

void HostWriter::add(const SystemUse& use) {
  database_.run("INSERT INTO host_use VALUES (?, ?, ?, ?)", run_, use.start, use.end, use.busy_ns);
}

}  // namespace kprof::store
