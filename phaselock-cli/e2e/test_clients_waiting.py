"""Real clients go on by themselves while a person watches."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import plan_text
from test_clients import PLAN, guard, news, requests, shell, write

HALT = {"say": "Please review."}


def handed_in(path, content):
    return [shell(f"echo '{content}' > {path}"), shell("phaselock slice done"), HALT]


def await_waiting_hook(project, earlier):
    """Returns once a stop hook other than `earlier` waits, and gives that one's token."""
    record, deadline = project.root / ".phaselock/local/waiter", time.monotonic() + 90
    while not record.exists() or (token := json.loads(record.read_text())["token"]) == earlier:
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return token


@pytest.mark.parametrize(
    "client", ["claude", *(pytest.param(name, marks=pytest.mark.slow) for name in ("codex", "gemini", "copilot"))]
)
def test_three_slices_and_a_rejection_take_one_prompt_and_five_decisions(blank, client):
    project = guard(blank, client)
    # Copilot's tool for new files makes no folders.
    (project.root / PLAN).parent.mkdir()
    steps = [
        *(write(PLAN, plan_text({name: [f"src/{name}.py"] for name in ("rate", "tax", "sum")})), HALT),
        *handed_in("src/rate.py", "rate = 1"),
        *handed_in("src/tax.py", "tax = 7"),
        *handed_in("src/tax.py", "tax = 19"),
        *handed_in("src/sum.py", "total = 20"),
        {"say": "Finished."},
    ]
    decisions = [
        ("the plan `discount`", "y\n", "slice `rate` is open"),
        ("slice `rate`", "y\n", "slice `tax` is open"),
        ("slice `tax`", "n\nsrc/tax.py:1: use the full rate\n\n", "src/tax.py:1: use the full rate\n    | tax = 7"),
        ("slice `tax`", "y\n", "slice `sum` is open"),
        ("slice `sum`", "y\n", "finished"),
    ]
    watcher, waiter, times = project.terminal("approve", "--watch"), None, []
    watcher.expect("Watching")
    with ThreadPoolExecutor() as pool:
        agent = pool.submit(requests, project, client, steps)
        try:
            for subject, keys, _ in decisions:
                watcher.expect(f"Approve {subject}? [y/N]")
                waiter = await_waiting_hook(project, waiter)
                times.append(time.time())
                watcher.type(keys)
            made = agent.result()
        finally:
            watcher.process.kill()
            watcher.finish()
    woken = [made[number + 1] for number, step in enumerate(steps) if step is HALT]
    for request, (*_, expected) in zip(woken, decisions, strict=True):
        assert expected in news(request)
    assert project.json("verify", "--base", "HEAD")["covered"] == ["src/rate.py", "src/sum.py", "src/tax.py"]
    print(client, "went on after", [f"{request['time'] - at:.2f} s" for request, at in zip(woken, times, strict=True)])
