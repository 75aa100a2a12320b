"""`init` fetches the model from a server on loopback."""

import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from harness import TOOLS


class Hub(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self.server.paths.append(self.path)
        if self.server.refusals:
            self.send_response(self.server.refusals.pop(0))
            self.send_header("retry-after", "0")
            return self.end_headers()
        name = self.path.rsplit("/", 1)[1]
        content = (TOOLS / "model" / name).read_bytes()
        fault = self.server.fault if name == "model.safetensors" else None
        if fault == "missing":
            return self.send_error(404)
        if fault == "altered":
            content = content[:1000]
        self.send_response(200)
        self.send_header("content-length", str(len(content)))
        self.end_headers()
        if fault in ("cut", "stalled"):
            self.wfile.write(content[:1_000_000])
            self.server.is_midway.set()
            if fault == "stalled":
                self.rfile.read()
        else:
            self.wfile.write(content)


@pytest.fixture
def hub(project):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.paths, server.fault, server.is_midway = [], None, threading.Event()
        server.refusals = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        project.env["HF_ENDPOINT"] = f"http://127.0.0.1:{server.server_port}"
        yield server
        server.shutdown()


def large_files(project):
    return [file for file in project.home.rglob("*") if file.stat().st_size > 100_000]


def test_the_model_is_fetched_once_at_a_pinned_revision(project, hub, packed_model):
    project.env["TERM"] = "xterm"
    assert "Downloading" in project.person("init").stdout
    project.ok("init")
    assert len(hub.paths) == 2
    assert all(re.match("/sentence-transformers/all-MiniLM-L6-v2/resolve/[0-9a-f]{40}/", path) for path in hub.paths)
    assert [file.read_bytes() == packed_model.read_bytes() for file in large_files(project)] == [True]
    assert "lexical" not in project.ok("status")


@pytest.mark.parametrize(("fault", "cause"), [("missing", "404"), ("altered", "SHA-256"), ("cut", "safetensors")])
def test_a_failed_download_is_named_and_leaves_the_project_guarded(project, hub, fault, cause):
    hub.fault = fault
    done = project.run("init")
    assert done.returncode == 0 and cause in done.stderr and "--model FOLDER" in done.stderr
    assert large_files(project) == []
    assert "lexical" in project.ok("status") and project.denial("src/cart.py")


def test_a_busy_server_is_asked_again(project, hub):
    hub.refusals = [429, 503, 500]
    project.ok("init")
    assert len(hub.paths) == 5 and "lexical" not in project.ok("status")


def test_a_server_that_stays_busy_is_given_up(project, hub):
    hub.refusals = [429] * 9
    assert "429" in project.run("init").stderr and len(hub.paths) == 5


def test_offline_init_names_what_it_lacks_and_rules_are_found_by_words(project, hub):
    hub.shutdown()
    hub.server_close()
    project.put(".phaselock/rules/ours.md", "---\nid: OURS-1\n---\n# Round a discount once\nRound it last.\n")
    done = project.run("init")
    assert done.returncode == 0 and all(part in done.stderr for part in ("no answer", "model.safetensors", "words"))
    assert "OURS-1" in project.ok("rules", "search", "round a discount")


def test_a_killed_download_leaves_nothing_and_the_next_succeeds(project, hub):
    hub.fault = "stalled"
    terminal = project.terminal("init")
    assert hub.is_midway.wait(60)
    terminal.process.kill()
    terminal.finish()
    assert large_files(project) == [] and project.denial("src/cart.py")
    hub.fault = None
    project.ok("init")
    assert "lexical" not in project.ok("status")


def test_a_wrong_folder_keeps_the_installed_model(with_model, project, tmp_path):
    (tmp_path / "vocab.txt").write_text("other\n")
    done = project.run("init", "--model", tmp_path)
    assert done.returncode == 2 and "vocab.txt" in done.stderr
    assert "lexical" not in project.ok("status")


def test_nothing_else_uses_the_network(project, hub):
    project.ok("init", "--no-model")
    project.ok("init", "--dry-run")
    project.hook("SessionStart", source="startup")
    project.prompt("Add a discount")
    project.ok("rules", "index")
    project.ok("doctor")
    assert hub.paths == []
