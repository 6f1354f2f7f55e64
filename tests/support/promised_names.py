"""The names that users write, besides those of C, as the lines of tests/abi/promised.txt."""

import ctypes
import inspect
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from support.cli import BUILD_DIR, SOURCE_DIR, weft
from support.daemon import weftd

LIST = SOURCE_DIR / "tests/abi/promised.txt"
SECTIONS = ["runtime", "session a", "decoder a", "server"]
PROVIDERS = ["cpu-blas", "bf16-emulation", "cuda"]


def promised() -> list[str]:
    return [line for line in LIST.read_text().splitlines() if not line.startswith("#")]


def missing(promises: Iterable[str], names: Iterable[str]) -> list[str]:
    """A line may grow at its end, as a Python function's does with more parameters."""
    starts = {tuple(words[:n]) for words in map(str.split, names) for n in range(len(words) + 1)}
    return [line for line in promises if tuple(line.split()) not in starts]


def flags() -> Iterator[str]:
    helps = {"weftd": weftd("--help").stdout}
    for command in re.findall(r"^  (\w+) ", weft("--help").stdout, re.M):
        helps[f"weft {command}"] = weft(command, "--help").stdout
    for command, text in helps.items():
        yield from (f"flag {command} {flag}" for flag in re.findall(r"^  (--[\w-]+)", text, re.M))
    for verb in re.findall(r"^  ([\w-]+) [A-Z]", helps["weft edit"].split("Options:")[0], re.M):
        yield f"verb weft edit {verb}"


def is_key(section: str, key: str, scratch: Path) -> bool:
    """Whether a file may have it there. The library need not like the value."""
    library = ctypes.CDLL(str(BUILD_DIR / ".libs/libweft.so"))
    library.weft_last_error.restype = ctypes.c_char_p
    (scratch / "key.ini").write_text(f"[{section}]\n{key} = 1\n")
    options = ctypes.c_void_p()
    status = library.weft_options_open(bytes(scratch / "key.ini"), ctypes.byref(options))
    library.weft_options_free(options)
    return status == 0 or not re.search(rb"unknown key|belongs in", library.weft_last_error())


def is_provider_key(provider: str, key: str) -> bool:
    model = SOURCE_DIR / "examples/g2p/encoder1.onnx"
    flags = [f"--providers={provider},cpu-blas", f"--set={provider}.{key}=1"]
    return "unknown key" not in weft("inspect", model, "--placement", *flags).stderr


def keys(scratch: Path) -> Iterator[str]:
    """The commented files give the names to try. tests/core/config holds them to the table."""
    text = "".join((SOURCE_DIR / "etc" / name).read_text() for name in ["weft.ini", "weftd.ini"])
    for key in set(re.findall(r"^;?(\w+) =", text, re.M)):
        yield from (f"key [{s.split()[0]}] {key}" for s in SECTIONS if is_key(s, key, scratch))
    for provider in PROVIDERS:
        (section,) = re.findall(rf"^;?\[provider {provider}\]$(.*?)^;?\[", text, re.M | re.S)
        for key in re.findall(r"^;(\w+) =", section, re.M):
            if is_provider_key(provider, key):
                yield f"key [provider {provider}] {key}"


def python_line(name: str, item: object) -> str:
    is_ours = inspect.isfunction(item) or inspect.ismethod(item)
    parameters = inspect.signature(item).parameters.values() if is_ours else []
    named = [one.name for one in parameters if one.kind is not one.VAR_KEYWORD]
    return " ".join(["python", name, *(word for word in named if word != "self")])


def python_names() -> Iterator[str]:
    import weft as package

    for module in (package, package.edit):
        for name in module.__all__:
            item = getattr(module, name)
            yield python_line(f"{module.__name__}.{name}", item)
            if inspect.isclass(item):
                for member in {*vars(item), *getattr(item, "__annotations__", ())}:
                    if not member.startswith("_") or member == "__init__":
                        found = getattr(item, member, None)
                        yield python_line(f"{module.__name__}.{name}.{member}", found)


def routes() -> Iterator[str]:
    """As the daemon's source has them. The test asks the daemon itself."""
    rows = re.findall(
        r'\{"(GET|POST)", "(.*?)", (?:NULL|"(.*?)"),',
        (SOURCE_DIR / "tools/daemon/routes.c").read_text(),
    )
    for method, path, after_name in rows:
        yield f"route {method} {path}{'NAME' if path.endswith('/') else ''}{after_name}"
