"""The real PowerShell: the one among the test tools, or else the system's."""

import shutil

from harness import TOOLS

OWN = TOOLS / "pwsh/powershell/pwsh"
PWSH = (str(OWN) if OWN.exists() else shutil.which("pwsh"), "-NoProfile", "-NonInteractive", "-Command")
PWSH_ENV = {
    "POWERSHELL_TELEMETRY_OPTOUT": "1",
    "POWERSHELL_UPDATECHECK": "Off",
    "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
    **({"DOTNET_ROOT": str(TOOLS / "pwsh/lib/dotnet")} if OWN.exists() else {}),
}
