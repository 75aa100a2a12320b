"""Projects whose `phaselock` is a cross build, run by qemu or Wine. `scripts/test-platforms` makes the builds."""

import tty

from harness import TOOLS, Project, Terminal

CROSS = TOOLS / "cross"
ARM_BINARY = CROSS / "target/aarch64-unknown-linux-gnu/debug/phaselock"
WINDOWS_BINARY = CROSS / "target/x86_64-pc-windows-gnu/debug/phaselock.exe"
WINE = {"WINEPREFIX": str(CROSS / "wine"), "WINEDEBUG": "-all"}
# Where this link leads is the drive `D:`.
DRIVE = CROSS / "wine/dosdevices/d:"


class Emulated(Project):
    def __init__(self, root, home, command):
        super().__init__(root, home)
        self.command = command

    def run(self, *words, stdin=""):
        return self.execute(*self.command, *words, stdin=stdin)

    def terminal(self, *words):
        return Terminal([*self.command, *map(str, words)], self.root, self.env)


class OnArm(Emulated):
    def __init__(self, root, home, processor):
        super().__init__(root, home, ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "-cpu", processor, ARM_BINARY])


def on_drive(path):
    """A path as Windows spells it."""
    return "D:\\" + "\\".join(path.relative_to(DRIVE.resolve()).parts)


class OnWindows(Emulated):
    def __init__(self, root, home):
        super().__init__(root, home, ["wine", WINDOWS_BINARY])
        self.env |= {**WINE, "PHASELOCK_HOME": on_drive(self.home / "phaselock")}

    def payload(self, event, **fields):
        return {**super().payload(event, **fields), "cwd": on_drive(self.root)}

    def write(self, path, content="x = 1\n"):
        arguments = {"file_path": on_drive(self.root / path), "content": content}
        return self.tool("Write", arguments, lambda: self.put(path, content))

    def denial(self, path):
        """Why a write would be denied, if it would. The path is sent as it is spelled."""
        return self.hook("PreToolUse", tool_name="Write", tool_input={"file_path": path, "content": ""}).denial

    def terminal(self, *words):
        terminal = super().terminal(*words)
        # Wine makes the terminal raw only once it reads, and until then the keys would be translated.
        tty.setraw(terminal.master)
        return terminal

    def person(self, *words, answer="y\r"):
        # The console of Windows takes only a carriage return for the Enter key.
        return super().person(*words, answer=answer)
