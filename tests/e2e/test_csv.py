"""The CSV that scripts read, against what the released kprof wrote for the same command lines."""

import unittest

from support import RECORDINGS, KprofTest

SAVED = ["-i", RECORDINGS / "profile-v1.kprof"]
DEMO = ["--from-stream", RECORDINGS / "demo.kstream"]
PRODUCTS = ["--from-stream", RECORDINGS / "products.kstream"]

COUNTS = "smsp__inst_executed.sum,gpu__time_duration.sum,launch__grid_size"
# With a duplicate, a name that no longer exists, one with no suffix, a pattern and attributes.
MESSY = (
    f"{COUNTS},sm__warps_active.avg.pct_of_peak_sustained_active,gpu__time_duration.sum,dram__gone.sum,"
    "dram__bytes_write,regex:^sm__cycles_active\\.(avg|max)$,dram__bytes_read.sum.per_second,"
    "launch__waves_per_multiprocessor,launch__registers_per_thread,device__attribute_multiprocessor_count"
)

# For each file in recordings/csv, its source and options.
CASES = {
    "details": (DEMO, f"--metrics {MESSY} -c 1 --page details"),
    "raw": (DEMO, f"--metrics={COUNTS} --page raw -k regex:^sax -s 1 -c 2 --devices 0"),
    "kernel_id": (DEMO, "--metrics launch__grid_size --kernel-id :7:saxpy:2 --print-kernel-base mangled"),
    "prefix": (DEMO, "--metrics launch__grid_size --launch-c 1 --print-kernel-base=function"),
    "section": (DEMO, "--section Occupancy -k regex:reverse --print-metric-name name"),
    "signatures": (PRODUCTS, "--metrics launch__grid_size -k Kernel2"),
    "launch_data": (
        PRODUCTS,
        "--page raw --metrics launch__grid_size -s 3 -c 2 --print-kernel-base function",
    ),
    "import": (SAVED, "--print-units base -c 1"),
    "import_raw": (SAVED, f"--page raw --print-units base --metrics {COUNTS} -k plain"),
    "import_scaled": (SAVED, f"--page raw --print-units auto --metrics {COUNTS}"),
    "import_details": (SAVED, "--print-units base -s 1 --print-details all"),
    "import_summary": (SAVED, f"--print-units base --print-summary per-kernel --metrics {COUNTS}"),
    "import_per_gpu": (SAVED, f"--print-units base --print-summary per-gpu --metrics {COUNTS} --page raw"),
}


def table(text):
    """Without the messages, whose wording may change."""
    return [line for line in text.splitlines() if not line.startswith("==")]


class Csv(KprofTest):
    def test_each_table_is_the_released_one(self):
        for case, (source, options) in CASES.items():
            with self.subTest(case):
                released = (RECORDINGS / f"csv/{case}.csv").read_text().splitlines()
                self.assertEqual(table(self.kprof("--csv", *source, *options.split()).stdout), released)


unittest.main()
