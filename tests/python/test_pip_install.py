"""pip installs the package against an installed library, and it then needs no search path."""

import shutil
import sys
from pathlib import Path

import pytest

from support.cli import SOURCE_DIR
from support.installing import execute, make, output_of

USER_PROGRAM = """
import sys
import weft

print(weft.__file__)
print(weft.Decoder(sys.argv[1]).decode("world")[0].text)
print(*{line.split()[-1] for line in open("/proc/self/maps") if "libweft" in line})
"""


def pip_install(what: object, target: Path) -> list[object]:
    offline = ["--no-build-isolation", "--no-deps", "--no-index", "--no-cache-dir"]
    return [sys.executable, "-m", "pip", "install", *offline, "--target", target, what]


@pytest.fixture(scope="module")
def libdir(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """Of the library under a prefix of its own."""
    stage = tmp_path_factory.mktemp("prefix")
    make("install", f"DESTDIR={stage}")
    for description in stage.rglob("*.pc"):
        description.write_text(description.read_text().replace("=/", f"={stage}/"))
    return next(stage.rglob("libweft.so.0")).parent


@pytest.fixture
def checkout(tmp_path: Path) -> Path:
    """Holds python/ and nothing else."""
    leftovers = shutil.ignore_patterns("build", "*.egg-info", "__pycache__")
    shutil.copytree(SOURCE_DIR / "python", tmp_path / "checkout/python", ignore=leftovers)
    return tmp_path / "checkout"


def as_repository(checkout: Path) -> str:
    git = ["git", "-C", checkout, "-c", "user.name=Test", "-c", "user.email=test@example.org"]
    for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "All"]):
        output_of(*git, *command)
    return f"git+{checkout.as_uri()}#subdirectory=python"


@pytest.mark.parametrize("source", ["folder", "git"])
def test_the_package_installs_and_finds_its_library(
    source: str, checkout: Path, libdir: Path, tmp_path: Path
) -> None:
    site = tmp_path / "site"
    what = checkout / "python" if source == "folder" else as_repository(checkout)
    output_of(*pip_install(what, site), PKG_CONFIG_PATH=libdir / "pkgconfig", CFLAGS="-O0")
    shutil.rmtree(checkout)

    module, phonemes, libraries = output_of(
        *(sys.executable, "-c", USER_PROGRAM, SOURCE_DIR / "examples/g2p"),
        PYTHONPATH=site,
        WEFT_PROVIDER_PATH=libdir / "weft/providers",
    ).splitlines()
    assert (Path(module), phonemes) == (site / "weft/__init__.py", "W ER L D")
    assert {Path(library).parent for library in libraries.split()} == {libdir}
    installed = {path.name for path in (site / "weft").iterdir()}
    assert {"py.typed", "_native.pyi", "_native.abi3.so"} <= installed
    version = output_of("pkg-config", "--modversion", libdir / "pkgconfig/weft.pc").strip()
    assert (site / f"weft-{version}.dist-info").is_dir()


def test_a_missing_library_is_explained(checkout: Path, tmp_path: Path) -> None:
    result = execute(
        *pip_install(checkout / "python", tmp_path / "site"), PKG_CONFIG_LIBDIR=tmp_path
    )
    assert result.returncode != 0
    assert "pkg-config cannot find the Weft library" in result.stdout + result.stderr
    assert "Traceback" not in result.stdout + result.stderr
