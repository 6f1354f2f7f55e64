"""seeds.py FOLDER TARGET...: gives each target a folder with seeds, a dictionary and its files."""

import base64
import gzip
import io
import json
import lzma
import random
import re
import shutil
import struct
import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

from support import served_decoders, tiny_models
from support.cli import SOURCE_DIR
from support.graphs import parse
from support.onnx_cases import NODE_CASES, data_sets
from support.random_graphs import random_model
from support.streaming import saved_state
from support.tokenizing import character_map, varied_lines
from support.toy_decoder import Toy, save_ensemble

FIXTURES = SOURCE_DIR / "tests/fixtures"
DIVIDER = b"\n====\n"
MOST_MODEL_BYTES = 6000


def as_json(value):
    return json.dumps(value, ensure_ascii=False).encode()


# ---- Models ----


def with_constant_inputs(model, feeds):
    """So that folding runs its kernels."""
    for port in list(model.graph.input):
        if port.type.HasField("tensor_type") and port.name in feeds:
            model.graph.initializer.append(numpy_helper.from_array(feeds[port.name], port.name))
            model.graph.input.remove(port)
    return model


def without_notes(model):
    """Most of an export's bytes are notes and long names."""
    names = {"": ""}
    del model.graph.value_info[:]
    for item in [*model.graph.input, *model.graph.output, *model.graph.initializer]:
        item.name = names.setdefault(item.name, str(len(names)))
    for node in model.graph.node:
        for field in ("name", "doc_string", "metadata_props"):
            node.ClearField(field)
        for ports in (node.input, node.output):
            ports[:] = [names.setdefault(name, str(len(names))) for name in ports]
    return model


def model_seeds(_):
    by_operators = {}
    for case in NODE_CASES:
        stored = (case / "model.onnx").read_bytes()
        operators = frozenset(node.op_type for node in onnx.load_from_string(stored).graph.node)
        if sum(path.stat().st_size for path in case.rglob("input_*.pb")) < MOST_MODEL_BYTES:
            by_operators.setdefault(operators, []).append((case, stored))
    for cases in by_operators.values():
        yield cases[0][1]
        for case, stored in cases[:: len(cases) // 3 + 1]:
            feeds = next(data_sets(case))[0]
            yield with_constant_inputs(onnx.load_from_string(stored), feeds).SerializeToString()
    for seed in range(30):
        model, feeds = random_model(random.Random(seed))
        yield (with_constant_inputs(model, feeds) if seed % 2 else model).SerializeToString()
    for path in sorted(FIXTURES.glob("*/*.onnx")):
        if path.stat().st_size < MOST_MODEL_BYTES:
            yield path.read_bytes()
    for path in sorted(FIXTURES.glob("speechbrain/*.xz")):
        yield lzma.decompress(path.read_bytes())
    for family, name in (("llama", "model.onnx"), ("bart", "encoder_model.onnx")):
        model = onnx.load(tiny_models.folder(family, "dynamo") / name)
        yield without_notes(model).SerializeToString()


# ---- .npy and INI ----


def npy_seeds(_):
    numbers = np.arange(6).reshape(2, 3)
    for dtype in ["?", "i1", "<u2", ">i4", "<i8", "<f2", "<f4", ">f8", "<c8", "S3", "<U2", ">U2"]:
        arrays = [numbers, np.asfortranarray(numbers), numbers[:0], numbers[1, 1, ...]]
        for index, array in enumerate(arrays):
            stream = io.BytesIO()
            np.lib.format.write_array(stream, array.astype(dtype), (1 + index % 3, 0))
            yield stream.getvalue()


def ini_seeds(folder):
    shutil.copy(FIXTURES / "runtime/caching.onnx", folder)
    for pattern in ("etc/*.ini", "examples/*/*.ini", "tests/fixtures/**/*.ini"):
        for path in sorted(SOURCE_DIR.glob(pattern)):
            yield re.sub(rb"(?m)^;( .*\n)?", b"", path.read_bytes())
    for path in sorted(SOURCE_DIR.glob("docs/*.md")):
        yield from re.findall(rb"(?s)```ini\n(.*?)```", path.read_bytes())
    for keys in (
        "state = present -> past append=2, memory fixed\nrow_axes = x=0",
        "state = seen -> memory shape=1x2 value=-inf ; a comment\ninner_values = last",
        'last_position = corner\n  columns = "seen"\nWeights = int8\ncpu-blas.isa = portable',
    ):
        yield f"\ufeff[provider cpu-blas]\r\nisa = auto\r\n[session a]\n{keys}\n".encode()


# ---- Tokenizers ----


def typed(kind, **fields):
    return {"type": kind, **fields}


def tokenizer_seeds(_):
    tokens = ["<unk>", "<s>", "</s>", "▁", "Ġ", "a", "e", "t", "h", "th", "the", "##e", "e</w>"]
    tokens += ["<0xC3>", "<0xA9>", ".", "é"]
    vocab = {token: index for index, token in enumerate(tokens)}
    models = [
        typed("BPE", vocab=vocab, merges=[["t", "h"], ["th", "e"]], ignore_merges=True),
        typed("BPE", vocab=vocab, merges=["t h"], unk_token="<unk>", byte_fallback=True),
        typed("BPE", vocab=vocab, merges=[], end_of_word_suffix="</w>", fuse_unk=True),
        typed("Unigram", vocab=[[each, -1.5] for each in tokens], unk_id=0, byte_fallback=True),
        typed("WordPiece", vocab=vocab, unk_token="<unk>", continuing_subword_prefix="##"),
        typed("WordLevel", vocab=vocab, unk_token="<unk>"),
    ]
    charsmap = base64.b64encode(character_map({"é": "e"})).decode()
    metaspace = typed("Metaspace", replacement="▁", prepend_scheme="first", split=True)
    frame = {"sep": ["</s>", 2], "cls": ["<s>", 1]}
    plain = "NFC NFD NFKC NFKD Nmt Lowercase StripAccents ByteLevel BertNormalizer"
    parts = {
        ("normalizer", "normalizers"): [
            *map(typed, plain.split()),
            typed("Precompiled", precompiled_charsmap=charsmap),
            typed("Prepend", prepend="▁"),
            typed("Strip", strip_left=True, strip_right=True),
            typed("Replace", pattern={"Regex": " {2,}"}, content="▁"),
        ],
        ("pre_tokenizer", "pretokenizers"): [
            *map(typed, ["BertPreTokenizer", "Digits", "Whitespace", "WhitespaceSplit"]),
            metaspace,
            typed("ByteLevel", add_prefix_space=True, use_regex=True),
            typed("CharDelimiterSplit", delimiter="e"),
            typed("Punctuation", behavior="Contiguous"),
            typed("Split", pattern={"Regex": r"(?i:'s)| ?\p{L}+|\s+(?!\S)"}, behavior="Isolated"),
            typed("Split", pattern={"String": "t"}, behavior="MergedWithNext", invert=True),
        ],
        ("post_processor", "processors"): [
            typed("ByteLevel"),
            typed("BertProcessing", **frame),
            typed("RobertaProcessing", **frame),
            typed(
                "TemplateProcessing",
                single=[{"SpecialToken": {"id": "<s>"}}, {"Sequence": {"id": "A"}}],
                special_tokens={"<s>": {"id": "<s>", "ids": [1]}},
            ),
        ],
        ("decoder", "decoders"): [
            *map(typed, ["ByteFallback", "ByteLevel", "Fuse"]),
            metaspace,
            typed("BPEDecoder", suffix="</w>"),
            typed("WordPiece", prefix="##", cleanup=True),
            typed("Replace", pattern={"String": "▁"}, content=" "),
            typed("Strip", content=" ", start=1, stop=0),
        ],
    }
    configs = [
        {},
        {"tokenizer_class": "LlamaTokenizerFast", "add_eos_token": True, "eos_token": "</s>"},
        {"clean_up_tokenization_spaces": True, "added_tokens_decoder": {"20": {"content": "ab"}}},
        {"do_lower_case": True, "split_special_tokens": True, "pad_token": {"content": "<pad>"}},
    ]
    rng = random.Random(0)
    for line in varied_lines(60, tokens):
        flags = rng.sample(["special", "normalized", "single_word", "lstrip", "rstrip"], 2)
        added = {"id": 1, "content": "<s>"} | dict.fromkeys(flags, True)
        stored = {"added_tokens": [added], "model": rng.choice(models)}
        for (name, key), choices in parts.items():
            steps = rng.sample(choices, rng.randint(1, 3))
            stored[name] = steps[0] if len(steps) == 1 else typed("Sequence", **{key: steps})
        yield DIVIDER.join([line.encode(), as_json(rng.choice(configs)), as_json(stored)])
    yield DIVIDER.join([b"the hat", b'{"word_delimiter_token": "."}', as_json(vocab)])


# ---- Bundles and saved states ----


def files_in(folder, *names):
    return {path.name: path.read_bytes() for name in names for path in sorted(folder.glob(name))}


def bundle_seeds(_):
    first = FIXTURES / "bundle/version1.weft"
    yield first.read_bytes()
    with zipfile.ZipFile(first) as archive:
        counting = {name: archive.read(name) for name in archive.namelist()[1:]}
    speech = files_in(FIXTURES / "speech", "frames.onnx", "letters.txt", "waveform.json")
    speech["weft.ini"] = (FIXTURES / "speech/frames.ini").read_bytes()
    with tempfile.TemporaryDirectory() as scratch:
        toy = files_in(save_ensemble(Path(scratch), Toy(seed=3)), "*")
    export = {
        "weft.ini": b"[decoder export]\nmodel = 1\n",
        "1/model.onnx": parse(
            """(int64[N, T] input_ids, int64[N, T] attention_mask) => (float[N, T, 5] logits) {
                logits = Gather(following, input_ids)
            }""",
            following=np.eye(5, dtype=np.float32),
        ).SerializeToString(),
        "1/config.json": as_json({"model_type": "gpt2", "n_positions": 9, "eos_token_id": 0}),
        "1/generation_config.json": as_json({"bad_words_ids": [[1, 3]], "suppress_tokens": [4]}),
    }
    counting["weft.ini"] += b"source_unknown_id = 1\nbad_word_ids = 1 3\nstop = four\n"
    for files in (counting, speech, toy, export):
        members = {"weft-bundle": "\n".join(["1", *files]).encode(), **files}
        yield DIVIDER.join(name.encode() + b"\n" + content for name, content in members.items())
        stream = io.BytesIO()
        with zipfile.ZipFile(stream, "w") as archive:
            for name, content in members.items():
                archive.writestr(zipfile.ZipInfo(name), content)
        yield stream.getvalue()


def state_seeds(folder):
    (folder / "state.ini").write_text(
        f"[session replaced]\nmodel = {FIXTURES}/runtime/turning.onnx\nstate = next -> h\n"
        f"[session appended]\nmodel = {FIXTURES}/runtime/caching.onnx\n"
        "state = present -> past append=2, memory fixed\n"
        f"[session unchecked]\nmodel = {FIXTURES}/runtime/caching.onnx\ncheck_shapes = false\n"
        "state = present -> past append=2, memory fixed\n"
    )

    def ones(*shape, dtype=np.float32):
        return numpy_helper.from_array(np.ones(shape, dtype)).SerializeToString()

    for rows in (0, 1, 2):
        yield saved_state(h=ones(rows, 2))
        yield saved_state(past=ones(rows, 2, 2 - rows, 2), memory=ones(rows, 2))
    yield saved_state(memory=b"", past=ones(1, 2, 3, 2))
    for dtype in (np.float32, np.float16, np.int64, np.uint64, np.float64, np.bool_):
        kind = onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        yield saved_state(h=onnx.helper.make_tensor("", kind, [1, 2], [1, 0]).SerializeToString())


# ---- HTTP ----


def post(path, body, headers=None):
    lines = [path, *(f"{name}: {value}" for name, value in (headers or {}).items())]
    return "\r\n".join([*lines, "", ""]).encode() + body


def inference_seeds(model, name, datatype, shape, data, binary, **more):
    tensor = {"name": name, "datatype": datatype, "shape": shape}
    path = f"/v2/models/{model}/infer"
    yield post(path, as_json({"inputs": [tensor | {"data": data}], **more}))
    head = as_json({"inputs": [tensor | {"parameters": {"binary_data_size": len(binary)}}], **more})
    yield post(path, head + binary, {"Inference-Header-Content-Length": len(head)})


def http_seeds(folder):
    kinds = {"FP32": "float", "FP16": "float16", "INT8": "int8", "UINT64": "uint64", "BOOL": "bool"}
    config = "[server]\nmax_tokens = 4\nmax_hypotheses = 4\nmax_body_bytes = 20000\n"
    config += "max_streams = 4\nstream_idle_seconds = 0\nlog_requests = false\n"
    config += "[runtime]\nprovider_path = providers\nthreads = 1\nmax_run_bytes = 67108864\n"
    for kind in [*kinds.values(), "string"]:
        model = parse(f"({kind}[] x) => ({kind}[] y) {{ y = Identity(x) }}")
        onnx.save(model, folder / f"{kind}.onnx")
        config += f"[session {kind}]\nmodel = {kind}.onnx\n"
    config += f"[session turning]\nmodel = {FIXTURES}/runtime/turning.onnx\nstate = next -> h\n"
    config += f"[decoder count]\nmodel = {FIXTURES}/bundle/version1.weft\n"
    config += (FIXTURES / "speech/frames.ini").read_text() + "max_audio_seconds = 1\n"
    (folder / "weftd.ini").write_text(config)
    for name in ("frames.onnx", "letters.txt", "waveform.json"):
        shutil.copy(FIXTURES / "speech" / name, folder)

    outputs = [{"name": "y", "parameters": {"binary_data": True}}]
    for datatype, data, size in (
        ("FP32", [[-1.5e3], [float("nan")]], 4),
        ("FP16", [0.25, -float("inf")], 2),
        ("INT8", [-128, 7], 1),
        ("UINT64", [2**64 - 1, 0], 8),
        ("BOOL", [True, False], 1),
    ):
        yield from inference_seeds(kinds[datatype], "x", datatype, [2, 1], data, bytes(2 * size))
    text = ("BYTES", [1], ["one two"], b"\7\0\0\0one two")
    yield from inference_seeds("string", "x", *text, id='é"\n', outputs=outputs)
    search = {"beams": 2, "n_best": 2, "max_new_tokens": 3, "stop": ["four"], "length_penalty": 0.5}
    yield from inference_seeds("count", "text_input", *text, parameters=search)
    sequence = {"sequence_id": 1, "sequence_start": True, "sequence_end": True}
    yield from inference_seeds(
        "turning", "x", "FP32", [1, 2], [1, 2], bytes(8), parameters=sequence
    )

    sampling = {"temperature": 0.7, "top_p": 0.9, "seed": 1, "max_tokens": 3}
    for route, parameters in (("generate", search), ("generate_stream", sampling)):
        body = as_json({"text_input": "one", "parameters": parameters})
        yield post(f"/v2/models/count/{route}", body)
        yield post(
            f"/v2/models/count/{route}", gzip.compress(body, mtime=0), {"Content-Encoding": "gzip"}
        )
    for prompt in ("one", ["one", "two"], [1, 2], [[1], [2]]):
        body = {"model": "count", "prompt": prompt, "n": 1, "stream": prompt == "one", **sampling}
        yield post("/v1/completions", as_json(body))

    header = struct.pack("<4sI8sIHHIIHH", b"RIFF", 676, b"WAVEfmt ", 16, 1, 1, 16000, 32000, 2, 16)
    sound = header + struct.pack("<4sI", b"data", 640) + bytes(range(160)) * 4
    for style in (b"json", b"verbose_json", b"srt"):
        fields = [("model", b"frames"), ("response_format", style), ("beams", b"2")]
        body = served_decoders.form(*fields, ("file", sound))
        yield post("/v1/audio/transcriptions", body, served_decoders.MULTIPART)


# For each target: its seeds, and the sources whose short strings make its dictionary.
TARGETS = {
    "model": (model_seeds, "core/graph/**/*.c providers/common/**/*.c providers/cpu-blas/*/*.c"),
    "npy": (npy_seeds, "tools/cli/npy*.c"),
    "ini": (ini_seeds, "core/config/*.c core/state/layout.c"),
    "tokenizer": (tokenizer_seeds, "decoder/text/*.c"),
    "bundle": (bundle_seeds, "core/config/keys.c decoder/contract/*.c decoder/audio/*.c"),
    "state": (state_seeds, "core/state/saved.c"),
    "http": (http_seeds, "tools/daemon/*/*.c decoder/search/settings.c"),
}
NUMBERS = ["-1", "65536", "2147483647", "4294967296", "9223372036854775807", "1e999", "\\\\u0000"]


def dictionary(patterns):
    paths = [path for pattern in patterns.split() for path in SOURCE_DIR.glob(pattern)]
    texts = [
        text for path in paths for text in re.findall(r'"((?:[^"\\]|\\.)*)"', path.read_text())
    ]
    words = {text for text in texts if re.fullmatch(r"(?a)[\w.:=<>|@*-]{1,40}", text)}
    return "".join(f'"{word}"\n' for word in [*sorted(words), *NUMBERS])


def main():
    for target in sys.argv[2:]:
        folder = Path(sys.argv[1]) / target
        (folder / "seeds").mkdir(parents=True, exist_ok=True)
        make_seeds, patterns = TARGETS[target]
        for index, seed in enumerate(make_seeds(folder)):
            (folder / "seeds" / f"{index:04}").write_bytes(seed)
        (folder / "dictionary").write_text(dictionary(patterns))


if __name__ == "__main__":
    main()
