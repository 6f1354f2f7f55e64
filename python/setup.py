"""Builds weft._native against the Weft that pkg-config finds."""

import os
import shlex
import subprocess
from pathlib import Path

import numpy as np
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import PlatformError

LIBRARIES = ("weft", "weft-decoder")


def pkg_config(*arguments: str) -> str:
    program = os.environ.get("PKG_CONFIG", "pkg-config")
    try:
        result = subprocess.run([program, *arguments], capture_output=True, text=True)
    except OSError as error:
        raise PlatformError(f"{program} is needed to find the Weft library: {error}") from None
    if result.returncode != 0:
        raise PlatformError(
            "pkg-config cannot find the Weft library. Install it with `make install`, and set "
            f"PKG_CONFIG_PATH to PREFIX/lib/pkgconfig. pkg-config says:\n{result.stderr}"
        )
    return result.stdout.strip()


class BuildAgainstWeft(build_ext):
    """Asks pkg-config only when it compiles, so that the metadata needs no library."""

    def build_extension(self, extension: Extension) -> None:
        linking = shlex.split(pkg_config("--libs", *LIBRARIES))
        extension.extra_compile_args += shlex.split(pkg_config("--cflags", *LIBRARIES))
        extension.extra_compile_args += ["-isystem", np.get_include()]
        extension.extra_link_args += [*linking, "-lm"]
        # pkg-config leaves -L out for the system's folders, which need no run path either.
        extension.runtime_library_dirs += [flag[2:] for flag in linking if flag.startswith("-L")]
        # An extension that is left from an earlier build may be for another prefix.
        self.force = True
        super().build_extension(extension)


setup(
    ext_modules=[
        Extension(
            "weft._native",
            sources=sorted(map(str, Path("native").glob("*.c"))),
            depends=sorted(map(str, Path("native").glob("*.h"))),
            extra_compile_args=["-std=c11", "-fvisibility=hidden"],
            py_limited_api=True,
        )
    ],
    cmdclass={"build_ext": BuildAgainstWeft},
    options={"bdist_wheel": {"py_limited_api": "cp310"}},
)
