#pragma once

namespace kprof::remote {

// All that ssh's shell is given after kprof's name. The user's words travel as frames, so no shell sees them.
inline constexpr const char* kServeWord = "--serve-remote";

// Runs one job for the kprof at the other end of standard input and output. Returns the exit status.
int serve();

}  // namespace kprof::remote
