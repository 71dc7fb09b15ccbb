# The stand-alone application: pyinstaller packaging/attrstudio.spec (see docs/install.md).
# It has been built and run on Linux. The Windows and macOS branches are untested.
import re
import sys
import sysconfig
from importlib.metadata import distribution, packages_distributions
from importlib.util import find_spec
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata
from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

from attrstudio import __version__

ROOT = Path(SPECPATH).parent


def icon():
    """A PNG, which PyInstaller turns into the system's own icon format."""
    path = Path(workpath) / "icon.png"
    reader = QImageReader(str(ROOT / "resources/icon.svg"))
    reader.setScaledSize(QSize(1024, 1024))
    if not reader.read().save(str(path)):
        raise SystemExit(f"Cannot draw the icon: {reader.errorString()}")
    return str(path)


def licences(analysis):
    """The licence texts of every package that went in, optional or not, as entries for `licences/`."""
    entries = *analysis.pure, *analysis.binaries, *analysis.datas
    modules = {re.split(r"[./\\]", name)[0] for name, *_ in entries}
    owners = packages_distributions()
    for package in sorted({package for module in modules for package in owners.get(module, ())}):
        for file in distribution(package).files or ():
            is_text = re.search(r"licen[cs]e|copying|notice|/METADATA$", str(file), re.IGNORECASE)
            if is_text and file.suffix not in (".py", ".pyc") and ".." not in file.parts:
                yield f"licences/{package}/{Path(*file.parts[1:])}", str(file.locate()), "DATA"
    yield "licences/README.txt", str(ROOT / "packaging/licences.txt"), "DATA"
    for folder in (sysconfig.get_path("stdlib"), sys.base_prefix):
        for path in Path(folder).glob("LICENSE.txt"):
            yield "licences/Python/LICENSE.txt", str(path), "DATA"


analysis = Analysis(
    [str(ROOT / "packaging/entry.py")],
    hiddenimports=[
        # Commands, workspaces and the public classes are imported by name, when they are first used.
        *collect_submodules("attrstudio", lambda name: not name.endswith("__main__")),
        *collect_submodules("huggingface_hub.utils"),  # so are the parts of the download client
        *filter(find_spec, ["pillow_heif", "pi_heif"]),  # and the HEIC plugin, where it is installed
    ],
    datas=[
        (str(ROOT / "resources"), "attrstudio/resources"),
        *collect_data_files("skimage", subdir="data"),  # the demo's backgrounds
        *copy_metadata("attrstudio", recursive=True),  # some libraries look up their own version
    ],
    # numba caches a function's compiled code only if its source file exists.
    module_collection_mode={"attrstudio": "pyz+py"},
    # A cluster's workers need an ordinary installation, so that extra stays out.
    excludes=["dask", "distributed", "tkinter", "pytest", "hypothesis", "mypy", "matplotlib", "torch"],
)
archive = PYZ(analysis.pure)
ICON = icon()


def program(name, console):
    shown = None if sys.platform == "linux" else ICON  # Linux takes it from the desktop entry
    return EXE(archive, analysis.scripts, exclude_binaries=True, name=name, console=console, icon=shown, upx=False)


# On Windows and macOS a program is either for the console or for the desktop, so there is one of each.
programs = [program("attrstudio", True)]
if sys.platform != "linux":
    programs.insert(0, program("attrstudio-window", False))
folder = COLLECT(*programs, analysis.binaries, analysis.datas, list(licences(analysis)), name="attrstudio", upx=False)

if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="attrstudio.app",
        icon=ICON,
        version=__version__,
        info_plist={
            "CFBundleExecutable": "attrstudio-window",
            "LSBackgroundOnly": False,  # which the console program would otherwise switch on
            "NSHighResolutionCapable": True,
        },
    )
