"""What `make dist` packs. scripts/test-packages builds from it."""

import os

import pytest

from support.cli import SOURCE_DIR, weft
from support.installing import make, output_of


@pytest.mark.skipif(not (SOURCE_DIR / ".git").exists(), reason="needs a git checkout")
def test_it_has_each_tracked_file_and_besides_only_what_autotools_write(tmp_path):
    top = tmp_path / "weft"
    make("distdir", f"distdir={top}")
    packed = {str(path.relative_to(top)) for path in top.rglob("*") if path.is_file()}
    tracked = set(output_of("git", "-C", SOURCE_DIR, "ls-files").splitlines())
    assert tracked - packed == set()
    others = {name.split("/")[0] for name in packed - tracked}
    assert others == {"MANIFEST", "Makefile.in", "aclocal.m4", "build-aux", "configure", "m4"}
    assert os.access(top / "scripts/quickstart", os.X_OK)


def test_the_packages_have_the_version_of_the_library():
    version = weft("--version").stdout.split()[1]
    assert (SOURCE_DIR / "debian/changelog").read_text().startswith(f"weft ({version}) ")
