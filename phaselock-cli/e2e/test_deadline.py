"""A hook that is stuck answers by itself, before its host gives up on it and lets the tool run."""

import fcntl
import json
import signal
import subprocess
import time
from pathlib import Path

import pytest
from harness import BINARY, Reply


def stuck_hook(project, then):
    """The reply of a hook that waits for the state's lock. Its parent has blocked the alarm, as a host might."""
    project.shell("python3 -c pass")
    call = project.payload("PreToolUse", tool_name="Bash", tool_input={"command": "python3 build.py"})
    with open(project.root / ".phaselock/local/lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        hook = subprocess.Popen(
            [BINARY, "hook", "claude"],
            cwd=project.root,
            env=project.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            preexec_fn=lambda: signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGALRM]),
        )
        with hook:
            hook.stdin.write(json.dumps(call).encode())
            hook.stdin.close()
            then(hook)
            assert hook.wait(timeout=59) == 0
            return Reply(json.load(hook.stdout))


def test_its_alarm_makes_it_deny_the_call(project):
    def ring_early(hook):
        while not any(file.resolve().name == "lock" for file in Path(f"/proc/{hook.pid}/fd").iterdir()):
            time.sleep(0.05)
        hook.send_signal(signal.SIGALRM)

    assert "time limit" in stuck_hook(project, ring_early).denial


@pytest.mark.slow
def test_the_alarm_rings_before_the_hosts_time_out(project):
    assert "time limit" in stuck_hook(project, lambda hook: None).denial
