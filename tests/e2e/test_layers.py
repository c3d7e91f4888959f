"""The rules of docs/architecture.md about what may use what, read from the sources."""

import re
import unittest

from support import ROOT

# Each area may also use itself and common/.
MAY_USE = {
    "common": (),
    "agent": (),
    "model": ("report/store/",),
    "report": ("model/",),
    "collect": ("model/", "report/"),
    "api": ("collect/", "model/", "report/"),
    "cli": ("api/", "collect/", "model/", "report/"),
}
SQL = r'"\(?\s*(SELECT|INSERT|UPDATE|DELETE FROM|CREATE|DROP|ATTACH|PRAGMA)\b|sqlite3|\bStatement\b'
COMMAND_LINE = r"<CLI/|\bCLI::|\bgetopt|\barg[cv]\b|\bint main\("
RANKING = r"\b((stable_|partial_)?sort|nth_element|(min|max|minmax)_element|priority_queue)\b"
FOLDING = r"\b(accumulate|reduce|transform_reduce)\("
# A verdict needs a metric's value, which only its name finds.
JUDGING = r'"(?!device__)[a-z0-9]+__[a-z]|"(duration|compute_throughput|memory_throughput|dram_throughput)"'


def faults(path, text):
    """`path` is below src/."""
    code = re.sub(r"(?m)(^|\s)//.*", "", text)
    area = path.split("/")[0]
    allowed = (f"{area}/", "common/", *MAY_USE[area])
    found = [
        f"uses {name}" for name in re.findall(r'#include "(.+/.+)"', code) if not name.startswith(allowed)
    ]
    rules = []
    if not path.startswith(("report/store/", "report/query/")):
        rules.append(("SQL", SQL))
    if area != "cli":
        rules.append(("a command line", COMMAND_LINE))
    if path.startswith(("report/render/", "report/page/")):
        rules += [("ranking", RANKING), ("folding", FOLDING), ("judging", JUDGING)]
    return found + [name for name, pattern in rules if re.search(pattern, code)]


class Layers(unittest.TestCase):
    def test_no_source_breaks_a_rule(self):
        sources = [path for path in (ROOT / "src").rglob("*") if path.suffix in (".h", ".cpp", ".cu", ".cuh")]
        self.assertGreater(len(sources), 300)
        found = {str(path.relative_to(ROOT / "src")): path.read_text() for path in sources}
        found = {path: faults(path, text) for path, text in found.items()}
        self.assertEqual({path: names for path, names in found.items() if names}, {})

    def test_each_rule_notices_its_breach_and_only_there(self):
        for text, fault, wrong_place, right_place in [
            ('#include "model/catalog/catalog.h"', "uses model/catalog/catalog.h", "agent", "collect"),
            ('#include "report/store/model.h"', "uses report/store/model.h", "agent", "model"),
            ('#include "collect/run/profile.h"', "uses collect/run/profile.h", "agent", "api"),
            ('#include "agent/agent.h"', "uses agent/agent.h", "common", "agent"),
            ('#include "cli/command.h"', "uses cli/command.h", "api", "cli"),
            ('run("SELECT id FROM launches");', "SQL", "collect/ingest", "report/store"),
            ('run(R"(\n  INSERT INTO kernels)");', "SQL", "report/render", "report/query"),
            ("int run(int argc, char** argv);", "a command line", "api", "cli"),
            ("#include <CLI/App.hpp>", "a command line", "collect/run", "cli"),
            ("std::ranges::stable_sort(kernels);", "ranking", "report/render", "report/query"),
            ("std::accumulate(first, last, 0.0);", "folding", "report/page", "report/query"),
            ('if (value("dram_throughput") > 60) {}', "judging", "report/page", "report/query"),
        ]:
            with self.subTest(text):
                self.assertEqual(faults(f"{wrong_place}/a.cpp", text), [fault])
                self.assertEqual(faults(f"{right_place}/a.cpp", text), [])
                self.assertEqual(faults(f"{wrong_place}/a.cpp", "// " + text.replace("\n", "")), [])


unittest.main()
