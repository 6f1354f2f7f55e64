"""What `make install` gives, and what works without it."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from support.cli import BUILD_DIR, PROGRAM, SOURCE_DIR
from support.graphs import parse
from support.installing import make, output_of

LISTER = r"""
#include <stdio.h>
#include <weft/decoder.h>
#include <weft/provider.h>
#include <weft/weft.h>

static void print(void *user, const weft_provider_info *info)
{
    fprintf((FILE *)user, "%s %s\n", info->path, info->problem ? info->problem : "usable");
}

int main(void)
{
    return weft_list_providers(NULL, print, stdout);
}
"""

# Leaves a worker thread behind, closes the library, and does both again.
UNLOADER = r"""
#include <dlfcn.h>
#include <weft/weft.h>

#define CALL(name) ((__typeof__(&name))dlsym(library, #name))

int main(int argc, char **argv)
{
    for (int round = 0; argc == 3 && round < 2; round++) {
        void *library = dlopen(argv[1], RTLD_NOW);
        weft_session *session;
        weft_value *x, *y;
        const int64_t dims[] = {512, 512};
        if (!library || CALL(weft_session_open)(argv[2], NULL, &session) ||
            CALL(weft_value_create)(WEFT_FLOAT32, 2, dims, NULL, &x) ||
            CALL(weft_session_run)(session, &x, 1, &y, 1)) {
            return 1;
        }
        CALL(weft_value_release)(x);
        CALL(weft_value_release)(y);
        CALL(weft_session_free)(session);
        dlclose(library);
    }
    return 0;
}
"""


def pkg_config(stage: Path, libdir: Path, *arguments: str) -> list[str]:
    return shlex.split(
        output_of(
            "pkg-config",
            *arguments,
            PKG_CONFIG_PATH=libdir / "pkgconfig",
            PKG_CONFIG_SYSROOT_DIR=stage,
        )
    )


def compile_program(source: str, folder: Path, *flags: str) -> Path:
    (folder / "main.c").write_text(source)
    output_of(
        "cc", "-std=c99", "-Wall", "-Werror", folder / "main.c", "-o", folder / "main", *flags
    )
    return folder / "main"


def test_a_program_builds_with_pkg_config(stage: Path, libdir: Path, tmp_path: Path) -> None:
    flags = pkg_config(stage, libdir, "--cflags", "--libs", "weft", "weft-decoder")
    program = compile_program(LISTER, tmp_path, "-pedantic", *flags)
    providers = libdir / "weft/providers"
    listed = output_of(program, LD_LIBRARY_PATH=libdir, WEFT_PROVIDER_PATH=providers)
    assert f"{providers}/cpu-blas.so usable" in listed


def test_the_library_may_be_closed(stage: Path, libdir: Path, tmp_path: Path) -> None:
    model = parse("(float[n, n] x) => (float[n, n] y) { y = MatMul (x, x) }")
    (tmp_path / "model.onnx").write_bytes(model.SerializeToString())
    (tmp_path / "weft.ini").write_text("[runtime]\nthreads = 2\n")
    output_of(
        compile_program(UNLOADER, tmp_path, *pkg_config(stage, libdir, "--cflags", "weft"), "-ldl"),
        libdir / "libweft.so.0",
        tmp_path / "model.onnx",
        WEFT_CONFIG=tmp_path / "weft.ini",
        WEFT_PROVIDER_PATH=libdir / "weft/providers",
    )


def test_providers_are_plain_shared_objects(libdir: Path) -> None:
    assert {path.suffix for path in (libdir / "weft/providers").iterdir()} == {".so"}


def exported(library: Path) -> set[str]:
    lines = output_of("nm", "--dynamic", "--defined-only", library).splitlines()
    return {name for _, kind, name in map(str.split, lines) if kind != "A"}


@pytest.mark.parametrize(
    ("library", "headers"),
    [("libweft.so.0", ["weft.h", "edit.h"]), ("libweft-decoder.so.0", ["decoder.h"])],
)
def test_just_what_the_headers_declare_is_exported_with_a_version(library, headers, stage, libdir):
    text = "".join(next(stage.rglob(f"weft/{header}")).read_text() for header in headers)
    declared = re.findall(r"^WEFT_EXPORT [^;(]*?(weft_\w+)\(", text, re.MULTILINE)
    public = [name for name in exported(libdir / library) if not name.endswith("@@WEFT_PRIVATE")]
    assert sorted(name.partition("@@WEFT")[0] for name in public) == sorted(declared)
    assert all("@@WEFT" in name for name in public)


def test_the_libraries_bring_no_cxx_runtime(libdir: Path) -> None:
    """libarchive would, with libxml2 and ICU, so it is loaded only for a bundle."""
    for library in [
        "libweft.so.0",
        "libweft-decoder.so.0",
        "weft/providers/cpu-blas.so",
        "weft/providers/bf16-emulation.so",
    ]:
        needed = output_of("ldd", libdir / library)
        assert "libc.so" in needed
        assert "libstdc++" not in needed


@pytest.mark.parametrize("name", ["cpu-blas", "bf16-emulation"])
def test_a_provider_exports_its_entry_and_does_not_link_the_core(libdir: Path, name: str) -> None:
    provider = libdir / f"weft/providers/{name}.so"
    assert exported(provider) == {"weft_provider_entry"}
    assert "libweft" not in output_of("readelf", "--dynamic", provider)


def test_only_the_uninstalled_program_looks_in_the_build_tree(stage: Path, libdir: Path) -> None:
    assert str(BUILD_DIR) in output_of(PROGRAM, "providers")
    installed = next(stage.rglob("bin/weft"))
    result = subprocess.run(
        [installed, "providers"],
        env={"LD_LIBRARY_PATH": str(libdir)},
        capture_output=True,
        text=True,
    )
    assert result.returncode in (0, 1), result.stderr
    assert str(BUILD_DIR) not in result.stdout + result.stderr
    assert str(BUILD_DIR) not in output_of("readelf", "--dynamic", installed)


def test_the_main_jobs_run_from_the_installed_files(stage: Path, libdir: Path) -> None:
    output_of(
        SOURCE_DIR / "tests/install/first-run",
        next(stage.rglob("share/weft/g2p")),
        PATH=f"{next(stage.rglob('bin/weft')).parent}:{os.environ['PATH']}",
        LD_LIBRARY_PATH=libdir,
        PKG_CONFIG_PATH=libdir / "pkgconfig",
        PKG_CONFIG_SYSROOT_DIR=stage,
        WEFT_PROVIDER_PATH=libdir / "weft/providers",
    )


def test_the_stripped_core_and_cpu_blas_stay_under_4_mb(libdir: Path, tmp_path: Path) -> None:
    size = 0
    for name in ["libweft.so.0", "weft/providers/cpu-blas.so"]:
        output_of("strip", "--strip-unneeded", "-o", tmp_path / "stripped", libdir / name)
        size += (tmp_path / "stripped").stat().st_size
    assert size < 4_000_000


def test_uninstalling_leaves_just_what_is_the_administrators(tmp_path: Path) -> None:
    make("install", f"DESTDIR={tmp_path}")
    theirs = {next(tmp_path.rglob("weftd.ini")), next(tmp_path.rglob("providers")) / "acme.so"}
    for path in theirs:
        path.write_text("not Weft's")
    make("uninstall", f"DESTDIR={tmp_path}")
    assert {path for path in tmp_path.rglob("*") if not path.is_dir()} == theirs
