"""A `slice done` that is killed takes its processes with it."""

import os
import select
import signal
import subprocess

import pytest
from harness import BINARY


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda stop: stop.name)
def test_the_verify_command_and_its_children_end_too(project, tmp_path, stop):
    # The pipe ends when the last process that holds it has gone.
    pipe = tmp_path / "alive"
    os.mkfifo(pipe)
    command = f"trap '' INT TERM; exec >{pipe}; sleep 60 & echo started; wait"
    project.open({"cart": {"files": ["src/cart.py"], "verify": command}})
    project.write("src/cart.py")
    # A test runner in the background would hand down an ignored SIGINT.
    words = ["env", "--default-signal=INT", BINARY, "slice", "done"]
    with subprocess.Popen(words, cwd=project.root, env=project.env) as job, pipe.open("rb", buffering=0) as alive:
        assert alive.readline() == b"started\n"
        job.send_signal(stop)
        assert job.wait() == -stop
        assert select.select([alive], [], [], 20)[0]
        assert alive.read() == b""
