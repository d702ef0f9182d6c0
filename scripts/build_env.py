"""Build environment.yml into a prefix. dev.py runs this with py-rattler and PyYAML on the path."""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path

import yaml  # type: ignore[import-untyped]
from rattler import VirtualPackage, install, solve
from rattler.shell import ActivationVariables, Shell, activate

WINDOWS = os.name == "nt"


def activated_variables(prefix: Path) -> dict[str, str]:
    """Run the packages' activation scripts once, and return the variables that they set."""
    script = prefix / ("activate.bat" if WINDOWS else "activate.sh")
    python = prefix / ("python.exe" if WINDOWS else "bin/python")
    dump = f'"{python}" -c "import json, os; print(json.dumps(dict(os.environ)))"'
    activation = activate(prefix, ActivationVariables(), Shell.cmd_exe if WINDOWS else Shell.bash)
    script.write_text(f"{activation.script}\n{dump}\n", encoding="utf-8")
    bare = {name: os.environ[name] for name in ("SYSTEMROOT", "COMSPEC") if name in os.environ} | {"PATH": os.defpath}
    command = ["cmd", "/c", str(script)] if WINDOWS else ["bash", str(script)]
    printed = subprocess.run(command, env=bare, check=True, capture_output=True, text=True).stdout
    variables = json.loads(printed.splitlines()[-1])
    variables["PATH"] = os.pathsep.join(part for part in variables["PATH"].split(os.pathsep) if str(prefix) in part)
    return {name: value for name, value in variables.items() if str(prefix) in value and name not in ("_", "PWD")}


async def build(description: Path, prefix: Path) -> None:
    """Install the conda and pip packages, then write `activated.json`, which marks the prefix as whole."""
    wanted = yaml.safe_load(description.read_text(encoding="utf-8"))
    conda = [entry for entry in wanted["dependencies"] if isinstance(entry, str)]
    pip = [name for entry in wanted["dependencies"] if isinstance(entry, dict) for name in entry["pip"]]
    records = await solve(wanted["channels"], conda, virtual_packages=VirtualPackage.detect())
    await install(records, prefix, show_progress=False, execute_link_scripts=False)
    python = prefix / ("python.exe" if WINDOWS else "bin/python")
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    subprocess.run([python, "-s", "-m", "pip", "install", "--quiet", *pip], check=True, env=environment)
    (prefix / "activated.json").write_text(json.dumps(activated_variables(prefix)), encoding="utf-8")


if __name__ == "__main__":
    asyncio.run(build(Path(sys.argv[1]), Path(sys.argv[2])))
    # py-rattler's worker threads can crash the interpreter while it shuts down.
    os._exit(0)
