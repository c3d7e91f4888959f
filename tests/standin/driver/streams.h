#pragma once

#include <future>
#include <vector>

#include "standin/driver/api.h"

namespace standin {

// The ends of some pieces of work.
using Marks = std::vector<std::shared_future<void>>;

// Has the stream's thread run `body`, in order. It fills in what it did, and may throw Failure.
Marks enqueue(CUstream stream, std::function<void(Finished&)> body, Marks after = {});
Marks all_work();
// Throws Failure if the context has faulted.
void wait_for(const Marks& marks);
std::uint32_t number_of(CUstream stream);
CUaccessPolicyWindow& window_of(CUstream stream);
CUgreenCtx& green_context_of(CUstream stream);

}  // namespace standin
