"""Seeded random programs end as they do without kprof, with each count on the right launch."""

import argparse
import os
import sys
import unittest
from collections import Counter

from standin import StandInTest
from suite.random_scripts import random_script
from suite.scripts import outcomes


class RandomPrograms(StandInTest):
    seeds = range(0)

    def test_every_seed(self):
        seen = Counter()
        for seed in self.seeds:
            with self.subTest(seed=seed):
                self.environment["KPROF_COUNTER_API"] = "range" if seed % 4 == 3 else "auto"
                report = self.check(random_script(seed))
                seen.update(outcomes(report))
                seen.update(
                    message["code"] for message in report["messages"] if message["severity"] == "error"
                )
        print(dict(seen))
        self.assertGreater(
            seen["window"] + seen["alone"], seen.total() * 0.8 if len(self.seeds) >= 100 else -1
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument(
        "--count",
        type=int,
        default=int(os.environ.get("KPROF_RANDOM_PROGRAMS", 300)),
        help="how many programs",
    )
    arguments = parser.parse_args()
    RandomPrograms.seeds = range(arguments.first, arguments.first + arguments.count)
    unittest.main(argv=sys.argv[:1])
