"""Commands whose writes cannot be read from their text."""

import shlex


def python(code):
    """It names its files, so the agent may restore them."""
    return f"python3 -S -c {shlex.quote('import os; ' + code)}"


def writing(*paths, text="stray = 1\n"):
    return python("; ".join(f"open({str(path)!r}, 'w').write({text!r})" for path in paths))


def program(project, body, name="tool"):
    """Puts a program on the path. A command that runs it names none of its files."""
    file = project.home / "bin" / name
    file.parent.mkdir(exist_ok=True)
    file.write_text(f"#!/bin/sh\nset -e\n{body}\n")
    file.chmod(0o755)
    project.env["PATH"] = f"{file.parent}:{project.env['PATH']}"
    return name


def held(project):
    return project.json("status")["hold"]


def ran(project, command):
    """The reply to a command that must pass the gate and succeed."""
    reply = project.shell(command)
    assert not reply.denial
    assert project.last.returncode == 0, project.last.stdout + project.last.stderr
    return reply
