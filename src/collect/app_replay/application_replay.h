#pragma once

#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <set>

#include "collect/app_replay/image_spool.h"
#include "collect/app_replay/process_order.h"
#include "collect/ingest/event.h"
#include "common/base/private_folder.h"

namespace kprof::collect {

// Makes the runs of application replay look like one. The first run's events go on as they are, without
// their counters. Each launch's image is handed to its partner in the next run, and goes on as the first
// run's once it is complete and every run has been found to match.
class ApplicationReplay {
 public:
  using Sink = std::function<void(ConnectionId, Event)>;

  ApplicationReplay(const PrivateFolder& folder, Sink sink);
  ~ApplicationReplay();

  // For a new connection, from any thread. Valid until finish_run.
  Route& route(ConnectionId connection);
  // Once every connection of the run has closed. Returns whether passes remain.
  bool finish_run();
  // Closes the first run's connections.
  void finish();

 private:
  class Visit;
  struct Original;
  using Command = std::vector<std::string>;
  // A process is known by its command, and by how many with that command started before it.
  using Identity = std::pair<Command, std::size_t>;

  std::shared_ptr<Original> identify(const wire::Hello& hello, ConnectionId connection);
  void settle(Original& original, const Visit* visit);
  void note_difference(const std::string& text);

  const PrivateFolder& folder_;
  Sink sink_;
  int run_ = 0;
  std::unique_ptr<ImageSpool> last_run_;
  std::unique_ptr<ImageSpool> this_run_;
  std::mutex mutex_;
  std::list<Visit> visits_;
  std::vector<std::shared_ptr<Original>> originals_;
  std::map<Command, std::set<Birth>> connected_;         // in this run
  std::map<Command, std::multiset<std::size_t>> ranks_;  // in this run
  std::map<Command, std::multiset<std::size_t>> first_ranks_;
  bool difference_noted_ = false;
};

}  // namespace kprof::collect
