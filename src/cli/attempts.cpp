#include "cli/attempts.h"

#include "common/base/command.h"
#include "report/store/pending_file.h"

namespace kprof::cli {

Attempts::Attempts() {
  const sigset_t broken_pipe = signal_set({SIGPIPE});
  pthread_sigmask(SIG_BLOCK, &broken_pipe, &earlier_mask_);
}

void Attempts::make(const std::function<void()>& write) {
  try {
    write();
  } catch (const store::CannotWrite& failure) {
    causes_ += (causes_.empty() ? "" : "; ") + std::string(failure.what());
    if (ways_out_.find(failure.way_out()) == std::string::npos)
      ways_out_ += failure.way_out() + std::string("\n");
    ++failures_;
  }
}

void Attempts::conclude() const {
  sigset_t pending;
  sigpending(&pending);
  const bool only_the_pipe_broke = failures_ == 1 && sigismember(&pending, SIGPIPE) == 1;
  if (failures_ == 0 || only_the_pipe_broke) pthread_sigmask(SIG_SETMASK, &earlier_mask_, nullptr);
  if (failures_ > 0) throw UserError(causes_, ways_out_);
}

}  // namespace kprof::cli
