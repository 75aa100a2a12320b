"""The desk is a way to approve, so only the page that the person opened may use it."""

import functools
import json
import socket
import sys
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from desk_support import CART, PLAN, Desk, add_work_tree, button, propose_plan
from harness import BINARY, Terminal, plan_text
from ledger_support import files_below
from opaque import program
from playwright.sync_api import expect

CALLS = ("inbox", "show", "digest", "file", "draft", "propose", "decide", "leave")
# Gives the command a controlling terminal, which is where ssh-keygen asks for a passphrase.
TAKE_TERMINAL = "import fcntl, os, sys, termios; fcntl.ioctl(0, termios.TIOCSCTTY); os.execv(sys.argv[1], sys.argv[1:])"


@pytest.fixture
def desk(project, start_desk):
    """With a plan that waits."""
    propose_plan(project)
    return start_desk(project)


def test_it_needs_a_terminal(project):
    done = project.run("desk", "--no-open")
    assert (done.returncode, done.stdout) == (1, "") and "terminal" in done.stderr


def test_it_does_not_start_while_an_agents_command_runs_in_any_work_tree(project):
    second = add_work_tree(project, "second")
    call = second.payload("PreToolUse", tool_name="Bash", tool_input={"command": "make test"}, tool_use_id="call")
    # Python stands in for the host: it calls the hook, and then runs a command that lasts.
    host = (
        "import subprocess, sys; subprocess.run([sys.argv[1], 'hook', 'claude'], input=sys.argv[2], text=True);"
        "subprocess.run(['sh', '-c', 'echo running; read line'])"
    )
    agent = Terminal([sys.executable, "-c", host, BINARY, json.dumps(call)], second.root, second.env)
    agent.expect("running")
    done = project.terminal("desk", "--no-open").finish()
    agent.type("\n")
    agent.finish()
    assert done.returncode == 1 and "could have started this desk" in done.stdout and "http" not in done.stdout


def test_it_listens_on_loopback_only_and_says_so_first(project, desk):
    assert desk.address in desk.terminal.text.splitlines()[0]
    listening = project.execute("ss", "-Hltn", f"sport = :{desk.port}").stdout
    assert [line.split()[3] for line in listening.splitlines()] == [f"127.0.0.1:{desk.port}"]
    taken = project.terminal("desk", "--no-open", "--port", desk.port).finish()
    assert taken.returncode == 2 and f"cannot listen on port {desk.port}" in taken.stdout


def test_the_browser_is_given_a_token_that_ends_soon(project, start_desk):
    program(project, 'echo "opened $1" > /proc/$PPID/fd/1', "xdg-open")
    desk = start_desk(project, "desk")
    desk.terminal.expect(f"opened {desk.address}")
    assert "within 1m." in desk.terminal.text


def test_every_call_needs_the_credential_the_host_and_the_origin(project, desk):
    assert desk.post("enter", {"pass": "0" * 64}).status == 401
    assert desk.post("enter", {"pass": desk.token}, Origin="http://127.0.0.1:1").status == 403
    approval = desk.enter().approval()
    for name in CALLS:
        for wrong in (None, "Bearer ", f"Bearer {desk.token}", f"Bearer {desk.credential[:-1]}"):
            assert desk.post(name, approval, Authorization=wrong, Cookie=f"token={desk.credential}").status == 401
    for origin in (None, "null", "http://shop.example", "http://127.0.0.1:1", f"{desk.origin}.example"):
        assert desk.post("decide", approval, Origin=origin).status == 403
    for host in (f"shop.example:{desk.port}", "127.0.0.1"):
        assert desk.post("decide", approval, Host=host, Origin=f"http://{host}").status == 403
        assert desk.request("GET", "/", Host=host).status == 403
    for method, path in (("GET", "/api/inbox"), ("OPTIONS", "/api/decide"), ("GET", "/script/../../README.md")):
        assert desk.request(method, path).status == 404
    assert project.state == "waiting"
    desk.call("decide", **approval)
    assert project.state == "open"
    desk.terminal.expect("Approved the plan `cart`")


def test_a_decision_must_name_what_was_shown_and_what_is_there(project, desk):
    approval = desk.enter().approval()
    assert desk.post("decide", {**approval, "seen": {**approval["seen"], "digest": "0" * 64}}).status == 409
    project.put(PLAN, plan_text({"cart": ["src/**"]}))
    assert desk.post("decide", approval).status == 409
    assert project.denial(CART)


def test_requests_are_bounded_in_size_and_time(desk):
    def connect(sent):
        connection = socket.create_connection(("127.0.0.1", desk.port), timeout=60)
        connection.sendall(sent.encode())
        return connection

    head = f"POST /api/enter HTTP/1.1\r\nHost: 127.0.0.1:{desk.port}\r\nOrigin: {desk.origin}\r\n"
    assert desk.request("POST", "/api/enter", " " * (2**20 + 1)).status == 413
    assert desk.request("POST", "/api/enter", "[" * 10_000).status == 400
    with connect(head + "X: " + "x" * (2**16 - len(head) - 3)) as large:
        assert b" 431 " in large.recv(100)
    # These take every connection that the desk allows, until it drops them for stalling.
    stalled = [connect(head + "Content-Length: 9\r\n\r\n"), *(connect(head) for _ in range(63))]
    assert desk.enter().credential
    assert b" 408 " in stalled[0].recv(100) and stalled[1].recv(100) == b""
    for connection in stalled:
        connection.close()


def test_a_passphrase_is_asked_for_at_the_terminal(project):
    key = project.home / "key"
    assert project.execute("ssh-keygen", "-q", "-t", "ed25519", "-a", "1", "-N", "sesame", "-f", key).returncode == 0
    project.ok("signers", "add", f"{key}.pub")
    project.commit()
    propose_plan(project)
    desk = Desk(Terminal([sys.executable, "-c", TAKE_TERMINAL, BINARY, "desk", "--no-open"], project.root, project.env))
    try:
        deciding = threading.Thread(target=desk.post, args=("decide", desk.enter().approval()))
        deciding.start()
        desk.terminal.expect("passphrase")
        desk.terminal.type("sesame\n")
        deciding.join()
        assert project.state == "open"
        desk.terminal.type("\x03")
        done = desk.terminal.finish()
        assert done.returncode == 0 and done.stdout.count("The desk is at") == 1
    finally:
        desk.close()


def test_a_second_use_of_the_address_signs_everyone_out_until_enter_is_pressed(project, desk, page):
    page.goto(desk.address)
    expect(button(page, "Approve plan")).to_be_visible()
    assert desk.post("enter", {"pass": desk.token}).status == 401
    expect(page.locator("h1:visible")).to_have_text("This page is signed out")
    desk.terminal.expect("used a second time")
    page.reload()
    expect(page.locator("h1:visible")).to_have_text("This page is signed out")

    desk.renew()
    approval = desk.enter().approval()
    page.goto(desk.address)
    expect(page.locator("h1:visible")).to_contain_text("This address was used before")
    assert desk.post("decide", approval).status == 401
    desk.renew()
    page.goto(desk.address)
    button(page, "Approve plan").click()
    expect(page.locator("#empty")).to_be_visible()
    assert project.state == "open"


def test_the_credential_is_kept_nowhere_and_nothing_else_is_fetched(project, desk, page):
    requests = []
    page.on("request", lambda request: requests.append(request))
    page.goto(desk.address)
    expect(button(page, "Approve plan")).to_be_visible()
    credential = requests[-1].headers["authorization"].removeprefix("Bearer ")
    assert len(credential) == 64 and all(request.url.startswith(f"{desk.origin}/") for request in requests)
    assert page.url == f"{desk.origin}/" and not page.context.cookies()
    assert page.evaluate("Object.keys({...sessionStorage, ...localStorage})") == ["opened"]
    for content in files_below(project.root, project.home).values():
        assert credential.encode() not in content and desk.token.encode() not in content
    page.reload()
    expect(button(page, "Approve plan")).to_be_visible()
    assert desk.post("inbox", {"version": 0}, Authorization=f"Bearer {credential}").status == 401
    assert page.evaluate("Object.keys(sessionStorage)") == ["opened"]


def test_another_page_cannot_frame_it_and_injected_code_does_not_run(desk, browser, tmp_path):
    headers = desk.request("GET", "/").headers
    assert (headers["Cache-Control"], headers["X-Content-Type-Options"]) == ("no-store", "nosniff")
    (tmp_path / "index.html").write_text(f'<iframe src="{desk.address}"></iframe>')
    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as neighbour, browser.new_context() as context:
        threading.Thread(target=neighbour.serve_forever, daemon=True).start()
        page = context.new_page()
        with page.expect_console_message(lambda said: "frame-ancestors" in said.text):
            page.goto(f"http://127.0.0.1:{neighbour.server_port}/")
        page.goto(desk.address)
        expect(button(page, "Approve plan")).to_be_visible()
        with page.expect_console_message(lambda said: "script-src" in said.text):
            page.evaluate("item.innerHTML = '<img src=/missing onerror=\"window.ran = true\">'")
        assert page.evaluate("window.ran") is None
        neighbour.shutdown()
