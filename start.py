"""Set up attrstudio in .venv, where that is still to do, and run it. Needs only Python 3.11 or later.

python3 start.py demo     the demo; any other arguments go to attrstudio, too
python3 start.py test     the tests; further arguments go to pytest
"""

import ctypes
import hashlib
import importlib.util
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
STAMP = VENV / "attrstudio-installed"
# The optional parts, and what each is for.
EXTRAS = {
    "deep": "the pretrained networks (--deep, words and search)",
    "heic": "HEIC photos",
    "cluster": "--scheduler",
    "test": "the tests",
}

# What Qt loads from the system on Linux, and the Debian or Ubuntu package that holds it.
QT_LIBRARIES = {
    "libGL.so.1": "libgl1",
    "libEGL.so.1": "libegl1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libxkbcommon.so.0": "libxkbcommon0",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libwayland-cursor.so.0": "libwayland-cursor0",
}


def say(message):
    print(f"start.py: {message}", file=sys.stderr, flush=True)


def succeeds(*command, **options):
    """Run a step of the set-up. Standard output stays free for attrstudio's results."""
    return subprocess.run(command, stdout=sys.stderr, check=False, **options).returncode == 0


def loads(library):
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def has_environment():
    return PYTHON.exists() and PYTHON.with_name("pip" + PYTHON.suffix).exists()


def missing_packages():
    packages = [package for library, package in QT_LIBRARIES.items() if not loads(library)]
    if not any(Path("/usr/share/fonts").rglob("*.[ot]tf")):
        packages.append("fonts-dejavu-core")
    # Debian leaves this part of Python out.
    if not has_environment() and importlib.util.find_spec("ensurepip") is None:
        packages.append(f"python3.{sys.version_info.minor}-venv")
    return packages


def install_system_packages(packages):
    """A failure is reported but is not fatal, since the command line works without Qt."""
    names = " ".join(packages)
    if not shutil.which("apt-get"):
        say(f"The window may need your system's counterparts of these Debian packages: {names}")
        return
    install = ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "install", "-y", "--no-install-recommends"]
    script = f"apt-get update; {shlex.join(install + packages)}"
    if os.geteuid() == 0:
        say(f"Installing these system packages with apt-get: {names}")
        installed = succeeds("sh", "-c", script)
    elif shutil.which("sudo"):
        say(f"These system packages are missing: {names}")
        say("They will now be installed with apt-get, for which sudo may ask for your password.")
        installed = succeeds("sudo", "sh", "-c", script)
    else:
        installed = False
    if not installed:
        say(f"System packages are still missing. As root, run: apt-get install {names}")


def pip_installs(extras):
    """Wheels only: pip then takes an older OpenCV or numba where it would compile the newest for an hour."""
    project = f".[{','.join(extras)}]" if extras else "."
    return succeeds(PYTHON, "-m", "pip", "install", "--only-binary=:all:", "--editable", project, cwd=ROOT)


def install_packages():
    """Returns the extras that could not be installed."""
    if pip_installs(EXTRAS):
        return []
    say("Not everything could be installed. Trying the optional parts one by one.")
    if not pip_installs([]):
        sys.exit(
            "start.py: pip failed; the reason is above. If it was the network, run this command again. If a "
            f"package has no version for this system, delete {VENV} and try an older Python, from 3.11 on."
        )
    installed = []
    for extra in EXTRAS:
        if pip_installs([*installed, extra]):
            installed.append(extra)
    return [extra for extra in EXTRAS if extra not in installed]


def install_attrstudio():
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + os.fsencode(ROOT)).hexdigest()
    if has_environment() and STAMP.exists() and STAMP.read_text() == wanted:
        return
    say(f"Installing attrstudio and the packages it needs in {VENV}. This takes a few minutes, once.")
    if not has_environment() and not succeeds(sys.executable, "-m", "venv", "--clear", VENV):
        sys.exit(f"start.py: Cannot make a Python environment in {VENV}; the reason is above.")
    for extra in install_packages():
        say(f"Going on without {EXTRAS[extra]}, for which pip failed above. To try again, delete {STAMP}.")
    say("Compiling the hot loops, so that the first run is as quick as the rest.")
    succeeds(PYTHON, "-m", "attrstudio.demo.warm_up", cwd=ROOT)  # if it fails, they compile on first use
    STAMP.write_text(wanted)


def main(arguments):
    if sys.version_info < (3, 11):  # noqa: UP036 (this script is what an older Python meets first)
        sys.exit(f"start.py: attrstudio needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
    packages = missing_packages() if sys.platform == "linux" else []
    if packages:
        install_system_packages(packages)
    install_attrstudio()
    if arguments[:1] == ["test"]:
        os.chdir(ROOT)
        command = [str(PYTHON), "-m", "pytest", "-n", "2", *arguments[1:]]
    else:
        command = [str(PYTHON), "-m", "attrstudio", *arguments]
    if os.name == "nt":  # where `exec` would hand the console back at once
        sys.exit(subprocess.call(command))
    os.execv(PYTHON, command)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
