"""Steps of Python and native code that need no GPU, for so many seconds. Prints the median step's time."""

import json
import statistics
import sys
import time

RECORDS = [{"id": number, "name": f"layer{number}", "shape": [number, 64, 64]} for number in range(2000)]


def descend(depth: int) -> int:
    """Each level goes through C, as a model's modules do, so both stacks are deep."""
    if depth > 0:
        return sum(map(descend, [depth - 1]))
    return sum(record["shape"][0] for record in json.loads(json.dumps(RECORDS)))


seconds = []
end = time.perf_counter() + float(sys.argv[1])
while (start := time.perf_counter()) < end:
    descend(20)
    seconds.append(time.perf_counter() - start)
print(f"step_seconds {statistics.median(seconds):.6f}")
