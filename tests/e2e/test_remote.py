"""--remote, through an sshd of the test's own on loopback, to the fake agent."""

import json
import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
import unittest
from pathlib import Path

from support import KprofTest, require

os.environ["PATH"] += ":/usr/sbin"
require(programs=["ssh", "sshd", "ssh-keygen"])

REMOTE = ("--remote", "gpu-box")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def listens(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


class Remote(KprofTest):
    def script(self, name, text):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"#!/bin/sh\n{text}\n")
        path.chmod(0o755)
        return path

    def setUp(self):
        super().setUp()
        here = self.program, dict(self.environment)
        variables = self.fake_gpu() | {"XDG_CACHE_HOME": str(self.folder / "there")}
        exports = " ".join(f"{name}={shlex.quote(value)}" for name, value in variables.items())
        self.there = self.script(
            "odd dir/kprof", f'cd {self.folder}; echo a login banner; {exports} exec {self.program} "$@"'
        )
        self.program, self.environment = here
        port = free_port()
        self.serve(port)
        (self.folder / "ssh_config").write_text(
            f"Host gpu-box\n Port {port}\nHost closed\n Port {free_port()}\n"
            f"Host *\n HostName 127.0.0.1\n IdentityFile {self.folder}/user\n"
            " IdentitiesOnly yes\n BatchMode yes\n"
            f" UserKnownHostsFile {self.folder}/known\n StrictHostKeyChecking accept-new\n LogLevel error\n"
        )
        ssh = self.script(
            "bin/ssh", f'echo $$ > ssh.pid; exec {shutil.which("ssh")} -F {self.folder}/ssh_config "$@"'
        )
        self.environment["PATH"] = f"{ssh.parent}:{os.environ['PATH']}"

    def serve(self, port):
        for key in ("host", "user"):
            self.execute("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)
        if os.geteuid() == 0:
            Path("/run/sshd").mkdir(exist_ok=True)
        (self.folder / "sshd_config").write_text(
            f"ListenAddress 127.0.0.1:{port}\nHostKey {self.folder}/host\n"
            f"AuthorizedKeysFile {self.folder}/user.pub\n"
            "PidFile none\nStrictModes no\nUsePAM no\n"
            "PasswordAuthentication no\nKbdInteractiveAuthentication no\n"
        )
        self.start(
            shutil.which("sshd"), "-D", "-e", "-f", self.folder / "sshd_config", stderr=subprocess.DEVNULL
        )
        self.wait_until(lambda: listens(port))

    def remote(self, *words, command=(), **details):
        return self.start(self.program, *command, *REMOTE, "--remote-kprof", self.there, *words, **details)

    def left_there(self):
        return list(self.folder.glob("there/kprof/*.kprof"))

    def test_the_report_comes_back_and_no_copy_stays(self):
        done = self.finish(
            self.remote("-k", "wanted", "-o", "run", "--json", "app", "launch:wanted:7", "launch:other")
        )
        for report in (json.loads(done.stdout), self.json("report", "run.kprof")):
            self.assertEqual([launch["metrics"]["duration"]["value"] for launch in report["launches"]], [7])
        self.wait_until(lambda: not self.left_there())

    def test_an_error_is_said_once(self):
        for options in ([], ["--no-output"]):
            done = self.finish(self.remote(*options, "app", "access:1", "launch:a"), status=1)
            self.assertEqual(done.stderr.count("the driver denies"), 1, done.stderr)

    def test_a_trace_comes_back(self):
        done = self.finish(self.remote("--json", "app", "events:50", command=["trace"]))
        self.assertEqual(json.loads(done.stdout)["tables"]["cuda_gpu_kern_sum"]["rows"][0]["Instances"], 50)

    def test_a_profile_goes_on_beside_a_traces_outputs(self):
        done = self.finish(self.remote("--stats=true", "--perfetto=t.json", "--json", "app", "launch:a"))
        self.assertEqual(json.loads(done.stdout)["totals"]["measured"], 1)
        self.assertIn("--perfetto has no effect", done.stdout + done.stderr)
        self.assertFalse((self.folder / "t.json").exists())

    def test_arguments_arrive_as_typed(self):
        words = [
            "",
            "a b",
            "$(touch ran)",
            "`touch ran`",
            "'\"\\",
            "*",
            "~",
            "one\ntwo",
            "; touch ran",
            "--csv",
            "%h",
            "é\udcff",
        ]
        done = self.finish(self.remote("--no-output", "printf", "[%s]", *words))
        self.assertEqual(done.stdout, "".join(f"[{word}]" for word in words))
        self.assertFalse((self.folder / "ran").exists())

    def test_input_output_and_status_are_the_applications(self):
        text = "a line\n" * 100_000
        process = self.remote(
            "--no-output", "sh", "-c", "cat; echo complaint >&2; exit 7", stdin=subprocess.PIPE
        )
        done = self.finish(process, 7, text)
        self.assertTrue(done.stdout == text)
        self.assertIn("complaint", done.stderr)

    def copies_there(self):
        return [path for path in self.folder.glob("there/kprof/*") if path.is_dir()]

    def test_copied_files_arrive_whole_and_go_again(self):
        self.script(
            "work/run it", 'pwd; cat -- "-a $(b)" data/deep/big link | cksum; python3 -c "import data.m"'
        )
        (self.folder / "data/deep").mkdir(parents=True)
        (self.folder / "data/deep/big").write_bytes(os.urandom(3 << 20))
        (self.folder / "data/m.py").write_text("")
        (self.folder / "-a $(b)").write_text("odd")
        (self.folder / "link").symlink_to(self.folder / "ssh_config")
        here = self.execute("work/run it").stdout.splitlines()
        copies = [f"--remote-copy={path}" for path in ("data/", "-a $(b)", "link")]
        for command in ([], ["trace"], ["top"]):
            done = self.finish(self.remote(*copies, "--no-output", "work/run it", command=command))
            place, digest = done.stdout.splitlines()
            self.assertEqual((Path(place).parent, digest), (self.folder / "there/kprof", here[1]))
            self.assertEqual(self.copies_there(), [])

    def test_a_program_within_a_copied_folder_runs(self):
        self.script("work/app", "echo ran")
        done = self.finish(self.remote("--remote-copy=work", "--no-output", "./work/app"))
        self.assertEqual(done.stdout, "ran\n")

    def test_what_the_program_writes_into_the_copy_stays(self):
        (self.folder / "input").write_text("old")
        for name in ("input", "result"):
            done = self.finish(self.remote("--remote-copy=input", "sh", "-c", f"echo new > {name}"))
            kept = Path(re.search(r"stays on that host in (\S+)", done.stderr)[1])
            self.assertEqual((kept / name).read_text(), "new\n")
        self.assertEqual((self.folder / "input").read_text(), "old")

    def test_nothing_runs_if_the_copy_fails(self):
        (self.folder / "data").mkdir()
        (self.folder / "data/dangling").symlink_to("nowhere")
        marker = self.folder / "ran"
        for path, cause in (
            ("missing", "cannot find missing"),
            (self.folder / "data", "below the current folder"),
            ("data/../data", "below the current folder"),
            ("data", "tar could not pack"),
        ):
            done = self.finish(self.remote("--remote-copy", path, "touch", marker), status=2)
            self.assertIn(cause, done.stderr)
        self.wait_until(lambda: not self.copies_there())
        shutil.rmtree(self.folder / "there", ignore_errors=True)
        (self.folder / "there").write_text("not a folder")
        done = self.finish(self.remote("--remote-copy", "ssh_config", "touch", marker), status=2)
        self.assertIn("could not be unpacked", done.stderr)
        self.assertIn("Add --remote", self.kprof("--remote-copy", "data", "touch", marker, status=2).stderr)
        self.assertFalse(marker.exists())

    def test_ctrl_c_during_the_copy_leaves_nothing(self):
        with (self.folder / "huge").open("wb") as huge:
            huge.truncate(8 << 30)
        process = self.remote("--remote-copy=huge", "true", start_new_session=True)
        self.wait_until(self.copies_there)
        os.killpg(process.pid, signal.SIGINT)
        self.finish(process, -signal.SIGINT)
        self.wait_until(lambda: not self.copies_there())

    def waiting(self, *options):
        process = self.remote(
            *options, "app", "launch:k", "flush", "print:ready", "await:never", start_new_session=True
        )
        self.addCleanup((self.folder / "never").touch)
        self.assertEqual(process.stdout.readline(), "ready\n")
        return process

    def test_ctrl_c_ends_the_remote_run_and_brings_what_it_had(self):
        process = self.waiting("-o", "run")
        os.killpg(process.pid, signal.SIGINT)
        self.finish(process, -signal.SIGINT)
        report = self.json("report", "run.kprof")
        self.assertEqual((report["run"]["signal"], report["totals"]["measured"]), (signal.SIGINT, 1))

    def test_a_dropped_connection_says_where_the_partial_report_is(self):
        process = self.waiting()
        os.kill(int((self.folder / "ssh.pid").read_text()), signal.SIGKILL)
        said = self.finish(process, 2).stderr
        self.assertIn("the connection to gpu-box was lost", said)
        path = re.search(r"there in (\S+)", said)[1]
        self.wait_until(lambda: Path(path).exists() and self.json("report", path)["run"]["finished"])
        self.assertEqual(self.json("report", path)["totals"]["measured"], 1)

    def test_a_missing_or_other_kprof_and_a_closed_port_are_named(self):
        newer = self.script("newer", r"printf '\001kprof serves, version 99.0\n'; cat")
        for host, program, cause in (
            ("gpu-box", "/no/kprof", "/no/kprof was not found on gpu-box"),
            ("gpu-box", newer, "gpu-box has kprof 99.0"),
            ("gpu-box", "/bin/false", "did not answer as kprof"),
            ("closed", self.there, "ssh could not reach closed"),
        ):
            self.assertIn(
                cause, self.kprof("--remote", host, "--remote-kprof", program, "app", status=2).stderr
            )


unittest.main()
