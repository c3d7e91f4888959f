"""Help, the man page and completion offer the same options, and kprof takes every one."""

import re
import shutil
import unittest

from support import RECORDINGS, KprofTest

# For each command, what can follow an option. One of them must suit it.
OPERANDS = {
    "": ["-c 1 app launch:k", "-i profile.kprof", "-i trace.kprof", ""],
    "report": ["profile.kprof", "trace.kprof", ""],
    "top": ["app events:2"],
    "trace": ["app events:2"],
    "diff": ["profile.kprof profile.kprof"],
    "gate": ["--fail-if duration>0 profile.kprof"],
    "merge": ["-f -o merged profile.kprof"],
    "capture": ["-f -k k -o saved app launch:k"],
    "inspect": ["list.kcap", "--arg 0 list.kcap"],
    "replay": ["list.kcap"],
    "check": ["--chip H100"],
    "calibrate": [""],
    "profile": ["-f true -p range app events:2"],
    "stats": ["--force-overwrite true trace.kprof"],
    "export": ["-f true trace.kprof"],
}
SAMPLES = {
    "--as": "u32",
    "--baseline": "profile.kprof",
    "--capture-range-end": "stop",
    "--chip": "H100",
    "--chips": "H100",
    "--cubin": "edited.cu",
    "--env-var": "A=B",
    "--fail-if": "gpu__time_duration.sum > +5%",
    "--from-stream": str(RECORDINGS / "demo.kstream"),
    "--import": "profile.kprof",
    "--kernel-id": "::k:1",
    "--metrics": "gpu__time_duration.sum",
    "--nvtx-exclude": "a/",
    "--nvtx-include": "a/",
    "--pair": "plain=plain",
    "--ranks": "0",
    "--report": "nvtx_sum",
    "--section": "launch",
    "--section-folder": "tables",
    "--set": "basic",
    "--slice": "0:1",
    "--sort": "launches",
    "--source": "edited.cu",
    "--source-folders": ".",
    "--stats": "true",
    "--time": "0:1",
    "--trace": "cuda",
    "--type": "sqlite",
}
REFUSAL = "no option|ambiguous|does not support|exclude|cannot be '|(no|needs a) value| is for a"


class Manual(KprofTest):
    def setUp(self):
        super().setUp()
        self.fake_gpu()
        for name in ("profile-v1.kprof", "trace-v1.kprof", "list-v1.kcap"):
            shutil.copy(RECORDINGS / name, self.folder / name.replace("-v1", ""))
        (self.folder / "tables").mkdir()
        (self.folder / "edited.cu").touch()
        # So that --remote reaches no host.
        (self.program.parent / "ssh").symlink_to(shutil.which("false"))

    def offered(self, command):
        """Each option in the help, with its placeholder or choices."""
        text = self.kprof(*command.split(), "--help").stdout
        return dict(re.findall(r"(?m)^  (?:-\w,)?(--[\w-]+) (\S*)", text))

    def refusal(self, command, words):
        """Empty if the words are taken, though the fake GPU or a sample may then fail the command."""
        for operands in OPERANDS[command]:
            process = self.start(self.program, *command.split(), *words, *operands.split())
            _, errors = process.communicate(timeout=60)
            if operands == "" and re.search("no program|needs a file", errors):
                break
            if not re.search(REFUSAL, last := errors):
                return ""
        return last

    def test_every_offered_option_and_choice_is_taken(self):
        for command in OPERANDS:
            for name, value in self.offered(command).items():
                sample = SAMPLES.get(name, f"{command}{name}".strip("-") if value == "FILE" else "1")
                for choice in value.split("|") if "|" in value else [sample]:
                    with self.subTest(f"{command} {name} {choice}"):
                        self.assertEqual(self.refusal(command, [name, choice] if value else [name]), "")

    def test_what_is_refused_is_not_offered(self):
        for command, words in [
            ("", ["--open-in-ui"]),
            ("", ["--filter-mode", "per-gpu"]),
            ("report", ["--export", "copy"]),
            ("trace", ["--section", "launch"]),
        ]:
            with self.subTest(words):
                self.assertNotEqual(self.refusal(command, words), "")
                choices = self.offered(command).get(words[0])
                self.assertTrue(choices is None or "|" in choices and words[1] not in choices.split("|"))

    def test_the_man_page_and_completion_have_the_options_of_the_help(self):
        completion = self.kprof("--generate", "bash-completion").stdout
        completed = dict(re.findall(r"'(\w*)'\) options='(.*)'", completion))
        self.assertEqual(set(completed), set(OPERANDS))
        page = self.kprof("--generate", "man").stdout.replace("\\-", "-")
        parts = dict(re.findall(r"(?s)\.SH (?:DESCRIPTION|KPROF (\w+))\n(.*?)(?=\.SH )", page))
        for command in OPERANDS:
            with self.subTest(command):
                offered = set(self.offered(command))
                self.assertEqual(set(completed[command].split()), offered)
                if command != "report":
                    described = re.findall(r"\\fB(--[\w-]+)", parts[command.upper()])
                    self.assertEqual({*described, "--help"}, offered)


unittest.main()
