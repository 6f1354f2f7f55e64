"""The binary interface as libabigail describes it, and its comparison with tests/abi/baseline."""

import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree

from support.cli import BUILD_DIR, SOURCE_DIR
from support.installing import output_of

HEADERS = SOURCE_DIR / "include/weft"
BASELINE = SOURCE_DIR / "tests/abi/baseline"
PARTS = ["libweft", "libweft-decoder", "provider"]
EXPERIMENTAL_TYPES = {"weft_device", "weft_direction"}
PRIVATE_VERSION = "WEFT_PRIVATE"

# By path, since the decoder has a header of its own that is called decoder.h too.
PRIVATE_TYPES = """
[suppress_type]
type_kind = struct
source_location_not_regexp = include/weft/
drop = yes
"""


def provider_types(scratch: Path, headers: Path = HEADERS) -> Path:
    """A library with a function for each type of provider.h, as no real one exports them."""
    text = (headers / "provider.h").read_text()
    types = set(re.findall(r"^typedef (?:struct|enum) (\w+) \{", text, re.M)) - EXPERIMENTAL_TYPES
    lines = [f"void has_{name}({name} *it) {{}}" for name in sorted(types)]
    lines.append("const weft_provider *weft_provider_entry(void) { return 0; }")
    (scratch / "provider.c").write_text("\n".join(["#include <weft/provider.h>", *lines, ""]))
    flags = ["-g", "-shared", "-fPIC", f"-I{headers.parent}"]
    output_of("cc", *flags, scratch / "provider.c", "-o", scratch / "provider.so")
    return scratch / "provider.so"


def library_of(part: str, scratch: Path) -> Path:
    return provider_types(scratch) if part == "provider" else BUILD_DIR / f".libs/{part}.so"


def remove(tree: ElementTree.Element, unwanted) -> None:
    for parent in tree.iter():
        parent[:] = [child for child in parent if not unwanted(child)]


def describe(library: Path, scratch: Path) -> ElementTree.Element:
    """With no paths or lines, and nothing that is private."""
    (scratch / "private.ini").write_text(PRIVATE_TYPES)
    flags = """--no-corpus-path --no-comp-dir-path --no-show-locs --short-locs --no-architecture
        --no-elf-needed --no-parameter-names --type-id-style hash --exported-interfaces-only
        --drop-undefined-syms"""
    text = output_of("abidw", *flags.split(), "--suppressions", scratch / "private.ini", library)
    tree = ElementTree.fromstring(text)
    remove(tree, lambda item: PRIVATE_VERSION in item.get("version", item.get("elf-symbol-id", "")))
    described = {function.get("name") for function in tree.iter("function-decl")}
    missing = {symbol.get("name") for symbol in tree.iter("elf-symbol")} - described
    assert not missing, f"{library} has no debug information on {missing}; build it with -g"
    return tree


def write(tree: ElementTree.Element, path: Path) -> None:
    ElementTree.indent(tree)
    path.write_text(ElementTree.tostring(tree, encoding="unicode").replace('"', "'") + "\n")


def drop_additions(tree: ElementTree.Element, released: ElementTree.Element) -> None:
    """Removes new enumerators, and the fields that lie past the released end of a sized struct.

    libabigail's own rule for such fields would also excuse other changes to the same struct.
    """
    enumerators = {item.get("name") for item in released.iter("enumerator")}
    remove(tree, lambda item: item.tag == "enumerator" and item.get("name") not in enumerators)
    sizes = {
        struct.get("name"): struct.attrib["size-in-bits"]
        for struct in released.iter("class-decl")
        if struct.find("data-member/var-decl[@name='size']") is not None
    }
    for struct in tree.iter("class-decl"):
        size = sizes.get(struct.get("name"))
        if size is not None and int(struct.get("size-in-bits", 0)) > int(size):
            struct.set("size-in-bits", size)
            struct[:] = [f for f in struct if int(f.attrib["layout-offset-in-bits"]) < int(size)]


def breaks(part: str, library: Path, scratch: Path) -> str:
    """abidiff's report of what a program built against the baseline would miss, or nothing."""
    released = BASELINE / f"{part}.xml"
    tree = describe(library, scratch)
    drop_additions(tree, ElementTree.parse(released).getroot())
    write(tree, scratch / "current.xml")
    flags = ["--no-default-suppression", "--no-added-syms", "--harmless"]
    result = subprocess.run(
        ["abidiff", *flags, released, scratch / "current.xml"], capture_output=True, text=True
    )
    return f"{result.stdout}{result.stderr}status {result.returncode}" if result.returncode else ""
