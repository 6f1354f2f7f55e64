"""Programs and providers built against other headers than the library's: older, or newer."""

import re
import shutil

import numpy as np
import onnx
import pytest

from support.abi import HEADERS
from support.cli import BUILD_DIR, SOURCE_DIR, WeftError, run_model, weft
from support.graphs import parse, placed_nodes
from support.installing import execute, output_of

FROZEN = SOURCE_DIR / "tests/abi/frozen"
PLUGINS = BUILD_DIR / "tests/abi/.libs"

# -(2 * |x| - [3, 3, 7]) for x = [[1, 2, 3], [-4, -5, -6]], and "hello" in the CMU dictionary.
PRINTED = """\
ran Abs on cpu-blas
ran Affine on frozen
y float32: 1 -1 1 -5 -7 -5
n int64: 2
a comes from Abs
y comes from Affine
n comes from Affine
2 hypotheses, the best of 5 tokens: HH EH L OW
"""


def affine_model(attributes="scale = 2.0"):
    text = f"""(float[2, 3] x) => (float[2, 3] y, int64 n) {{
        a = Abs (x)
        y, n = frozen.Affine <{attributes}> (a, bias) }}"""
    model = parse(text, bias=np.float32([-3, -3, -7]))
    model.opset_import.add(domain="frozen", version=1)
    return model


def run_client(program, scratch):
    onnx.save(affine_model(), scratch / "affine.onnx")
    arguments = [scratch / "affine.onnx", SOURCE_DIR / "examples/g2p", "hello"]
    return execute(program, *arguments, WEFT_PROVIDER_PATH=PLUGINS)


def test_the_frozen_client_runs_with_the_frozen_plugin(tmp_path):
    result = run_client(BUILD_DIR / "tests/abi/client", tmp_path)
    assert (result.stdout, result.stderr, result.returncode) == (PRINTED, "", 0)


def test_the_frozen_plugin_keeps_to_the_rules_of_today(tmp_path):
    onnx.save(affine_model(), tmp_path / "affine.onnx")
    flags = ["--set", f"provider_path={PLUGINS}", "--only", "no built-in case"]
    result = weft("providers", "--check", "frozen", tmp_path / "affine.onnx", *flags)
    assert result.returncode == 0, result.stdout + result.stderr


def test_a_plugin_can_list_a_node_s_attributes():
    model = affine_model('shift = 1, scale = 2.0, axes = [0, 1], mode = "odd"')
    flags = ["--set", f"provider_path={PLUGINS}", "--providers", "frozen,cpu-blas"]
    declined = placed_nodes(model, *flags)[-1]["declined"]
    assert "frozen: it does not know shift axes mode\n" in f"{declined}\n"


def macros(folder):
    includes = [
        flag for path in sorted(FROZEN.glob("weft/*.h")) for flag in ["-include", path.name]
    ]
    text = output_of(
        "cc", f"-I{folder}", f"-I{folder.parent}", *includes, "-dM", "-E", "-xc", "/dev/null"
    )
    return dict(re.findall(r"^#define (WEFT_\w+)(.*)", text, re.M))


def test_macros_keep_their_values():
    released, current = macros(FROZEN / "weft"), macros(HEADERS)
    del released["WEFT_EXTENSION_DEVICE"]
    assert int(current["WEFT_ABI_LEVEL"]) >= int(released.pop("WEFT_ABI_LEVEL"))
    assert released["WEFT_MAX_RANK"] == " 12"
    assert {name: current.get(name) for name in released} == released


# ---- Structs of other sizes ----


def changed_headers(scratch, ends):
    """Each struct in `ends` loses the field named there and those after it, or else gains one."""
    folder = shutil.copytree(HEADERS, scratch / "include/weft")
    for struct, first_lost in ends.items():
        (path,) = [path for path in folder.iterdir() if f"}} {struct};" in path.read_text()]
        text = path.read_text()
        start, end = text.index(f"typedef struct {struct} {{"), text.index(f"}} {struct};")
        if first_lost is None:
            path.write_text(f"{text[:end]}const void *later;\n{text[end:]}")
        else:
            cut = text.rindex("\n", start, text.index(first_lost, start))
            path.write_text(text[:cut] + text[end:])
    return folder.parent


# What follows each struct is not zero, so a host that read too far would call it.
SIZED_PLUGIN = r"""
#include <weft/provider.h>

#define GARBAGE {0x5A5A5A5A5A5A5A5A, 0x5A5A5A5A5A5A5A5A, 0x5A5A5A5A5A5A5A5A, 0x5A5A5A5A5A5A5A5A}
#define FOLLOWED(type, name, ...) \
    static struct { type it; uint64_t after[4]; } name = {{sizeof(type), __VA_ARGS__}, GARBAGE}

static const weft_host *host;

static weft_status prepare(weft_setup *setup)
{
    setup->state = host->node_memory(setup->node, 1, 1);
    return setup->state != NULL ? WEFT_OK : WEFT_ERROR_MEMORY;
}

static weft_status run(weft_call *call)
{
    for (size_t i = 0; i < call->outputs[0]->count; i++) {
        ((float *)call->outputs[0]->data)[i] = -((const float *)call->inputs[0]->data)[i];
    }
    return WEFT_OK;
}

FOLLOWED(weft_kernel, kernel, .op = "Neg", .prepare = prepare, .run = run);
FOLLOWED(weft_option, option, .key = "mood", .fallback = "calm");
static const weft_option *const options[] = {&option.it, NULL};

static weft_status load(const weft_host *table, weft_registry *registry)
{
    host = table;
    return host->add_kernel(registry, &kernel.it);
}

FOLLOWED(weft_provider, provider, WEFT_ABI_LEVEL, .options = options, .load = load);

const weft_provider *weft_provider_entry(void)
{
#ifdef SETS_LATER_FIELD
    SETS_LATER_FIELD.it.later = &host;
#endif
    return &provider.it;
}
"""
LARGER = dict.fromkeys(["weft_provider", "weft_kernel", "weft_option", "weft_call", "weft_host"])
SMALLER = {
    "weft_provider": "(*probe)",
    "weft_kernel": "(*destroy)",
    "weft_option": "*choices",
    "weft_call": "size_t threads",
    "weft_tensor": "int64_t strides",
    "weft_host": "(*drop_constant)",
}


def run_sized_plugin(scratch, ends, *flags):
    (scratch / "sized.c").write_text(SIZED_PLUGIN)
    flags = [f"-I{changed_headers(scratch, ends)}", "-shared", "-fPIC", *flags]
    output_of("cc", *flags, scratch / "sized.c", "-o", scratch / "sized.so")
    model = parse("(float[2] x) => (float[2] y) { y = Neg (x) }")
    settings = ["--providers=sized", f"--set=provider_path={scratch}", "--set=sized.mood=keen"]
    return run_model(model, {"x": np.float32([1, -2])}, *settings)[0].tolist()


@pytest.mark.parametrize("ends", [LARGER, SMALLER], ids=["larger", "smaller"])
def test_a_plugin_with_structs_of_other_sizes_runs(ends, tmp_path):
    assert run_sized_plugin(tmp_path, ends) == [-1, 2]


@pytest.mark.parametrize("struct", ["provider", "kernel", "option"])
def test_a_plugin_that_sets_a_later_field_is_refused(struct, tmp_path):
    with pytest.raises(WeftError, match=f"a weft_{struct} sets a field .* only a newer Weft"):
        run_sized_plugin(tmp_path, LARGER, f"-DSETS_LATER_FIELD={struct}")


def run_sized_client(scratch, first_lost, *flags):
    libraries = BUILD_DIR / ".libs"
    flags = [f"-I{changed_headers(scratch, {'weft_request': first_lost})}", *flags]
    flags += [f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lweft-decoder", "-lweft"]
    output_of("cc", FROZEN / "client.c", *flags, "-o", scratch / "client")
    return run_client(scratch / "client", scratch)


@pytest.mark.parametrize("first_lost", [None, "size_t max_new_tokens"], ids=["larger", "smaller"])
def test_a_client_with_a_request_of_another_size_runs(first_lost, tmp_path):
    result = run_sized_client(tmp_path, first_lost)
    assert (result.stdout, result.returncode) == (PRINTED, 0)


def test_a_request_that_sets_a_later_field_is_refused(tmp_path):
    result = run_sized_client(tmp_path, None, "-DSETS_LATER_FIELD")
    assert re.search(r"error 3: the request sets a field that Weft \S+ does not", result.stdout)
