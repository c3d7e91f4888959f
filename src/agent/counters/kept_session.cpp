#include "agent/counters/kept_session.h"

namespace kprof::agent {
namespace {

using namespace std::chrono_literals;

constexpr auto kLongestUnused = 2s;
// While another kprof process waits.
constexpr auto kLongestUnusedIfWanted = 20ms;
constexpr auto kLongestTurn = 1s;

}  // namespace

// Gives the session back only if all of its passes have run.
class KeptSession::Loan : public Collection {
 public:
  Loan(KeptSession& owner, std::unique_ptr<CounterSession> session)
      : owner_(owner), session_(std::move(session)) {}

  void begin_pass() override { session_->begin_pass(); }
  void expect_flush() override { session_->expect_flush(); }
  void resume() override { session_->resume(); }
  void pause() override { session_->pause(); }
  bool end_pass() override { return session_->end_pass(); }

  wire::Bytes take_image() override {
    if (owner_.keeping_() == Keeping::not_at_all || owner_.has_had_its_turn(*session_))
      return session_->take_image();
    wire::Bytes image = session_->copy_image();
    owner_.session_ = std::move(session_);
    owner_.last_used_ = Clock::now();
    return image;
  }

 private:
  KeptSession& owner_;
  std::unique_ptr<CounterSession> session_;
};

std::unique_ptr<Collection> KeptSession::collect(const CounterApi& api, CounterRequest request,
                                                 const wire::CounterConfig* next) {
  std::unique_ptr<CounterSession> session = std::move(session_);
  const auto open_for = [&](CounterRequest first) {
    session.reset();
    session = open(api, std::move(first));
  };
  bool is_ready = session != nullptr && session->serve_next(request);
  if (!is_ready && next != nullptr && keeping_() != Keeping::not_at_all) {
    open_for({*next, request.ranges});
    is_ready = session->serve_next(request);
  }
  if (!is_ready) open_for(std::move(request));
  return std::make_unique<Loan>(*this, std::move(session));
}

void KeptSession::open_early(const CounterApi& api, CounterRequest request) {
  session_ = open(api, std::move(request));
  last_used_ = opened_;
}

std::unique_ptr<CounterSession> KeptSession::open(const CounterApi& api, CounterRequest request) {
  std::unique_ptr<CounterSession> session = api.new_session();
  session->open(std::move(request), keeping_() == Keeping::between_windows);
  opened_ = Clock::now();
  return session;
}

bool KeptSession::has_had_its_turn(const CounterSession& session) const {
  return Clock::now() - opened_ > kLongestTurn && session.is_wanted_elsewhere();
}

bool KeptSession::is_overdue(bool is_awaited) const {
  if (!is_kept()) return false;
  const Clock::duration unused = Clock::now() - last_used_;
  return keeping_() != Keeping::between_windows || (unused > kLongestUnused && !is_awaited) ||
         (unused > kLongestUnusedIfWanted && session_->is_wanted_elsewhere());
}

}  // namespace kprof::agent
