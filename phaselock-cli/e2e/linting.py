"""What the tests of linters and checks share."""

import json
import shutil
import sys


def lint(project, *words):
    """The report of `phaselock lint`, with its exit status under `status`."""
    done = project.run("lint", "--format", "json", *words)
    assert done.stdout, done.stderr
    return {**json.loads(done.stdout), "status": done.returncode}


def outcome(report, tool):
    (run,) = (run for run in report["runs"] if run["tool"] == tool)
    return run["outcome"]


def places(findings):
    return [(finding["rule"], finding["path"], finding["line"]) for finding in findings]


def rules(findings):
    return [finding["rule"] for finding in findings]


def slice_done(project):
    return project.json("slice", "done")


def program(project, path, code):
    """An executable in the project. `code` is Python, and finds its arguments in `args`."""
    project.put(path, f"#!{sys.executable} -S\nimport json, os, sys\nargs = sys.argv[1:]\n{code}\n")
    (project.root / path).chmod(0o755)


def stand_in(project, path, stdout="", stderr="", status=0):
    """An executable that prints a fixed report, in which ROOT stands for the project's folder."""
    stdout = stdout if isinstance(stdout, str) else json.dumps(stdout)
    stdout = stdout.replace("ROOT", str(project.root))
    program(project, path, f"sys.stdout.write({stdout!r}); sys.stderr.write({stderr!r}); sys.exit({status})")


def hide_linters(project):
    """Leaves nothing on PATH but git and a shell."""
    folder = project.home / "bin"
    folder.mkdir()
    for name in ("git", "sh"):
        (folder / name).symlink_to(shutil.which(name))
    project.env["PATH"] = str(folder)


def rule_text(name, check=None, body="", **keys):
    keys = {"id": name, **keys, **({"check": check} if check else {})}
    front = "".join(f"{key}: {json.dumps(value)}\n" for key, value in keys.items())
    return f"---\n{front}---\n# Leave no debug output\nTrace through the injected logger.\n{body}"


def phpstan_report(files, errors=()):
    """`files` maps a path to its (identifier, line, message) triples."""
    listed = {
        path: {
            "errors": len(found),
            "messages": [
                {"message": message, "line": line, "ignorable": True, **({"identifier": code} if code else {})}
                for code, line, message in found
            ],
        }
        for path, found in files.items()
    }
    totals = {"errors": len(errors), "file_errors": sum(map(len, files.values()))}
    return {"totals": totals, "files": listed or [], "errors": list(errors)}
