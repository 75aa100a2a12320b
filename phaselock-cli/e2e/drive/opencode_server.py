"""Talks to `opencode serve` as OpenCode's own interface does.

`opencode run` exits as soon as the agent stops, so it never takes a plugin's follow-up message.
"""

import json
import socket
import time
import urllib.request

PORT = 4096


def call(path, body=None):
    data = None if body is None else json.dumps(body).encode()
    request = urllib.request.Request(f"http://127.0.0.1:{PORT}{path}", data, {"content-type": "application/json"})
    with urllib.request.urlopen(request, timeout=5 if path == "/global/health" else 120) as answer:
        return json.load(answer)


def is_up():
    try:
        socket.create_connection(("127.0.0.1", PORT)).close()
        return call("/global/health")["healthy"]
    except OSError:
        return False


def converse(prompt, has_steps_left, seconds):
    """Sends the prompt, and waits until the script is used up and the agent rests. Gives an exit status."""
    deadline = time.monotonic() + seconds

    def until(condition):
        while not condition():
            if time.monotonic() > deadline:
                return False
            time.sleep(0.2)
        return True

    if not until(is_up):
        return 124
    session = call("/session", {"title": "Scripted"})["id"]
    call(f"/session/{session}/message", {"parts": [{"type": "text", "text": prompt}]})
    rests = until(lambda: not has_steps_left() and not call("/session/status"))
    # This leaves time for a follow-up that the script does not expect.
    time.sleep(1)
    return 0 if rests else 124
