"""start.py's choices, with the commands that it would run recorded instead."""

import pytest

import start


@pytest.fixture
def commands(monkeypatch, tmp_path, capsys):
    """Each command, with what had been said before it."""
    ran = []

    def succeeds(*command, **_):
        ran.append((" ".join(map(str, command)), capsys.readouterr().err))
        for name in ("python", "pip"):
            (tmp_path / name).touch()
        return True

    (tmp_path / "pyproject.toml").write_text("one")
    places = {"ROOT": tmp_path, "VENV": tmp_path, "PYTHON": tmp_path / "python", "STAMP": tmp_path / "stamp"}
    for name, value in (places | {"succeeds": succeeds}).items():
        monkeypatch.setattr(start, name, value)
    return ran


def be(monkeypatch, user, *programs):
    monkeypatch.setattr(start.os, "geteuid", lambda: user, raising=False)
    monkeypatch.setattr(start.shutil, "which", lambda name: name in programs)


def test_it_installs_again_only_when_the_requirements_change(commands, tmp_path):
    steps = ["pip", "attrstudio.demo.warm_up"]
    start.install_attrstudio()
    start.install_attrstudio()
    assert [command.split()[2] for command, _ in commands] == ["venv", *steps]
    (tmp_path / "pyproject.toml").write_text("two")
    start.install_attrstudio()
    assert [command.split()[2] for command, _ in commands] == ["venv", *steps, *steps]


def fail_for(monkeypatch, word):
    works = start.succeeds
    monkeypatch.setattr(
        start, "succeeds", lambda *given, **_: works(*given) and not ("pip" in given and word in given[-1])
    )


@pytest.mark.parametrize("extra", ["deep", "heic"])
def test_it_compiles_no_package_and_goes_on_without_an_optional_part(commands, monkeypatch, extra):
    fail_for(monkeypatch, extra)
    start.install_attrstudio()
    installs = [command for command, _ in commands if " pip " in command]
    assert all("--only-binary=:all:" in command for command in installs)
    assert installs[-1].endswith(f".[{','.join(each for each in start.EXTRAS if each != extra)}]")
    said = commands[-1][1]
    assert said.count("Going on without") == 1 and start.EXTRAS[extra] in said
    assert start.STAMP.exists()


def test_without_a_required_package_it_stops_and_tries_again_next_time(commands, monkeypatch):
    fail_for(monkeypatch, ".")
    with pytest.raises(SystemExit, match="pip failed"):
        start.install_attrstudio()
    assert not start.STAMP.exists()


def test_it_names_the_packages_before_it_asks_for_sudo(commands, monkeypatch):
    be(monkeypatch, 1000, "apt-get", "sudo")
    start.install_system_packages(["libgl1"])
    [(command, said)] = commands
    assert command.startswith("sudo ") and command.endswith(" libgl1")
    assert "libgl1" in said and "sudo" in said


@pytest.mark.parametrize("programs", [("apt-get",), ("sudo",)])
def test_without_sudo_or_apt_it_only_lists_the_packages(commands, monkeypatch, capsys, programs):
    be(monkeypatch, 1000, *programs)
    start.install_system_packages(["libgl1"])
    assert commands == [] and "libgl1" in capsys.readouterr().err
