#pragma once

// A saved stream is one zstd frame. It holds kStreamMagic and then entries: a kind (1 byte), a connection
// (4 bytes) and either a wire frame or a list of texts. The first entry is the job, the last how it ended.
// Saved streams outlive the code: add kinds and texts only at the end of their lists.

#include <functional>
#include <mutex>
#include <optional>
#include <utility>

#include "collect/ingest/event.h"
#include "collect/ingest/job.h"
#include "collect/recording/compressed_file.h"

namespace kprof::collect {

// Safe to use from several threads. If a write fails it gives up, and leaves the room to the report.
class StreamWriter {
 public:
  // The job's request should name its sections, so that it means the same when the defaults change.
  StreamWriter(const std::string& path, const Job& job);

  void write(ConnectionId connection, const Event& event);
  // Throws CannotWrite if any write has failed.
  void finish(const store::Ending& ending);

 private:
  void attempt(const std::function<void()>& write);

  std::string path_;
  std::mutex mutex_;
  std::optional<CompressedWriter> file_;
  std::string why_unsaved_;
};

// Throws UserError for a file that is no stream, or is damaged or cut short.
class StreamReader {
 public:
  explicit StreamReader(const std::string& path);

  const Job& job() const { return job_; }
  // Nothing after the last event; ending() is known from then on.
  std::optional<std::pair<ConnectionId, Event>> next();
  const store::Ending& ending() const { return ending_; }

 private:
  std::optional<std::pair<ConnectionId, Event>> read_entry();

  std::string path_;
  CompressedReader file_;
  Job job_;
  store::Ending ending_;
};

}  // namespace kprof::collect
