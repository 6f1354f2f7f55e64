"""The libraries and the provider ABI against libabigail's baseline, and what that lets through."""

import re
import shutil
import sys
from xml.etree import ElementTree

import pytest

from support import abi
from support.cli import BUILD_DIR, SOURCE_DIR
from support.installing import output_of

pytestmark = pytest.mark.skipif(sys.maxsize < 2**32, reason="the baseline has 64-bit pointers")

DESTROY = "    void (*destroy)(void *state);\n"
OPSETS = "    int32_t first_opset; /* of the model's import for the domain; 0 for no limit */\n"
LAST_OPSET = "    int32_t last_opset;\n"
GROWN_KERNEL = ("} weft_kernel;", "    void *later;\n} weft_kernel;")
GROWN_HOST = ("} weft_host;", "    void (*later)(void);\n} weft_host;")
MOVED_FIELD = (OPSETS + LAST_OPSET, LAST_OPSET + OPSETS)


@pytest.mark.parametrize("part", abi.PARTS)
def test_the_build_keeps_all_that_was_released(part, tmp_path):
    report = abi.breaks(part, abi.library_of(part, tmp_path), tmp_path)
    assert not report, report


@pytest.mark.parametrize("part", abi.PARTS)
def test_the_baseline_has_no_folder_and_no_private_type(part):
    tree = ElementTree.parse(abi.BASELINE / f"{part}.xml").getroot()
    public = "".join(path.read_text() for path in abi.HEADERS.glob("*.h"))
    defined = [struct.get("name") for struct in tree.iter("class-decl") if len(struct) > 0]
    assert defined
    assert [name for name in defined if f"}} {name};" not in public] == []
    assert [text for item in tree.iter() for text in item.attrib.values() if "/" in text] == []


def provider_breaks(scratch, *changes):
    headers = shutil.copytree(abi.HEADERS, scratch / "include/weft")
    text = (headers / "provider.h").read_text()
    for old, new in changes:
        assert text.count(old) == 1
        text = text.replace(old, new)
    (headers / "provider.h").write_text(text)
    return abi.breaks("provider", abi.provider_types(scratch, headers), scratch)


def test_fields_at_the_end_enumerators_and_the_device_extension_may_change(tmp_path):
    enumerator = ("WEFT_INT2 = 26", "WEFT_INT2 = 26, WEFT_LATER = 99")
    device = ("    weft_status (*allocate)(void *instance,", "    int (*allocate)(int first,")
    assert provider_breaks(tmp_path, GROWN_KERNEL, GROWN_HOST, enumerator, device) == ""


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ([MOVED_FIELD], "first_opset"),
        ([MOVED_FIELD, GROWN_KERNEL, GROWN_HOST], "first_opset"),
        ([(DESTROY, "    void *later;\n" + DESTROY)], "destroy"),
        ([(DESTROY, "")], "destroy"),
        ([(DESTROY, "    void (*release)(void *state);\n")], "destroy"),
        ([(DESTROY, "    void (*destroy)(void *state, int how);\n"), GROWN_KERNEL], "destroy"),
        ([("WEFT_MAX_RANK 12", "WEFT_MAX_RANK 16")], "dims"),
        ([("WEFT_ERROR_IO = 6", "WEFT_ERROR_IO = 60")], "WEFT_ERROR_IO"),
        ([("    WEFT_FROM_CONSTANT = 1,\n", "")], "WEFT_FROM_CONSTANT"),
        ([("} weft_string;", "    int later;\n} weft_string;")], "weft_string"),
    ],
)
def test_any_other_change_to_a_type_is_a_break(changes, named, tmp_path):
    assert named in provider_breaks(tmp_path, *changes)


def relinked_breaks(scratch, old, new):
    """Of libweft with a change to its list of symbols. weft_later() is there to be exported."""
    script = (SOURCE_DIR / "core/libweft.map").read_text()
    assert script.count(old) == 1
    (scratch / "libweft.map").write_text(script.replace(old, new))
    (scratch / "later.c").write_text("void weft_later(void) {}\n")
    flags = f"-Wl,-soname,libweft.so.0,--version-script={scratch}/libweft.map,--whole-archive"
    objects = [scratch / "later.c", BUILD_DIR / ".libs/libcore.a", "-Wl,--no-whole-archive"]
    output_of("cc", "-g", "-shared", "-fPIC", flags, *objects, "-o", scratch / "libweft.so")
    return abi.breaks("libweft", scratch / "libweft.so", scratch)


def test_a_removed_function_is_a_break(tmp_path):
    report = relinked_breaks(tmp_path, "weft_stream_copy;", "")
    assert re.search(r"1 Removed function.*weft_stream_copy", report, re.S)


def test_a_function_may_be_added_and_a_private_one_removed(tmp_path):
    added = "weft_version_of_nothing; };\nWEFT_LATER { global: weft_later;"
    assert relinked_breaks(tmp_path, "weft_bundle_save;", added) == ""
