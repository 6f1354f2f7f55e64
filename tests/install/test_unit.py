"""The systemd unit that `make install` writes."""

import re
import shlex
import shutil
import subprocess

import pytest

from support.cli import BUILD_DIR

needs_systemd = pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")


def analyze(*arguments):
    return subprocess.run(["systemd-analyze", *arguments], capture_output=True, text=True)


@pytest.fixture(scope="module")
def unit(stage):
    (path,) = stage.rglob("lib/systemd/system/weftd.service")
    return path


def test_its_commands_name_the_installed_files(stage, unit):
    commands = re.findall(r"^Exec\w+=(.*--config.*)", unit.read_text(), re.M)
    assert len(commands) == 2
    for program, _, config, *_ in map(shlex.split, commands):
        assert stage / program.lstrip("/") == next(stage.rglob("bin/weftd"))
        assert stage / config.lstrip("/") == next(stage.rglob("weftd.ini"))


def test_the_shipped_file_is_refused_in_a_way_that_is_not_tried_again(stage, unit):
    command = [BUILD_DIR / "weftd", "--config", next(stage.rglob("weftd.ini"))]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert result.returncode == 1
    assert "there is no [session NAME] or [decoder NAME] to serve" in result.stderr
    # By systemd.service(5), these are the values that restart after an exit status of 1.
    assert not re.search(r"^Restart=(always|on-failure)", unit.read_text(), re.M)


@needs_systemd
def test_systemd_finds_no_fault_in_it(stage, unit, tmp_path):
    staged = tmp_path / unit.name
    staged.write_text(unit.read_text().replace('="/', f'="{stage}/'))
    result = analyze("verify", "--man=no", staged)
    assert result.returncode == 0, result.stderr
    assert unit.name not in result.stderr  # an unknown key is only a warning


@needs_systemd
def test_systemd_rates_its_exposure_below_two_of_ten(unit):
    result = analyze("security", "--offline=true", "--threshold=20", unit)
    assert result.returncode == 0, result.stdout + result.stderr
