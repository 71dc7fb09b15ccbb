import re
from pathlib import Path

from tests.kernels.lookup import KERNELS, SOURCE


def test_every_kernel_has_a_reference_test_in_this_folder():
    tests = "".join(path.read_text("utf-8") for path in Path(__file__).parent.glob("test_*.py"))
    assert set(re.findall(r'compiled\("(\w+)"\)', tests)) == {name for name, _ in KERNELS}


def test_nothing_is_compiled_but_through_the_decorator():
    users = [path.name for path in SOURCE.rglob("*.py") if re.search(r"\bn?jit\b", path.read_text("utf-8"))]
    assert users == ["compiled.py"]
