"""Scripts in which one opening of the counters serves several windows, or comes while the program pauses."""

from suite.scripts import BALLAST, Script

START = "new:d:device"
MANY = "mix:d " * 40

# It prints nothing, since it ends before its results are read.
EXIT_AFTER_A_PAUSE = f"{START} {MANY} sleep:1000 exit:0"

OPENINGS = {
    "smaller_windows_follow_a_large_one": Script(
        f"{START} {MANY} close mix:d close {'stir:d ' * 30} close mix:d mix:d",
        outcomes="window " * 40 + "alone " + "window " * 32,
    ),
    "the_last_window_is_audited": Script(f"{START} {BALLAST} {MANY} stop", outcomes="window " * 40),
    "a_pause_in_the_first_window": Script(f"{START} {MANY} sleep:1000 {MANY}", outcomes="window " * 80),
    "a_pause_in_a_librarys_constructor": Script(f"{START} {MANY} plugin {MANY}", outcomes="window " * 80),
    "the_first_replay_is_during_a_librarys_constructor": Script(f"{START} mix:d mix:d plugin mix:d mix:d"),
}
