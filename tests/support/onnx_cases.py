"""The test cases that ship in the onnx package, and others in their layout."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import onnx
from onnx import numpy_helper

FOLDER = Path(onnx.__file__).parent / "backend/test/data"
NODE_CASES = sorted(FOLDER.glob("node/test_*"))
CASES = NODE_CASES + [
    case
    for suite in ("simple", "pytorch-converted", "pytorch-operator")
    for case in sorted(FOLDER.glob(f"{suite}/test_*"))
]


def stored_value(path: Path, port: onnx.ValueInfoProto) -> Any:
    if port.type.HasField("sequence_type"):
        return numpy_helper.to_list(onnx.SequenceProto.FromString(path.read_bytes()))
    if port.type.HasField("optional_type"):
        return numpy_helper.to_optional(onnx.OptionalProto.FromString(path.read_bytes()))
    return numpy_helper.to_array(onnx.load_tensor(path))


def data_sets(case: Path) -> Iterator[tuple[dict[str, Any], list[Any]]]:
    """The feeds and the expected outputs of each."""
    graph = onnx.load(case / "model.onnx").graph
    weights = {tensor.name for tensor in graph.initializer}
    inputs = [port for port in graph.input if port.name not in weights]
    for folder in sorted(case.glob("test_data_set_*")):
        yield (
            {p.name: stored_value(folder / f"input_{i}.pb", p) for i, p in enumerate(inputs)},
            [stored_value(folder / f"output_{i}.pb", p) for i, p in enumerate(graph.output)],
        )


def write_case(
    folder: Path, model: onnx.ModelProto, feeds: Mapping[str, Any], outputs: Sequence[Any]
) -> Path:
    """In the layout of `weft verify`, which takes many cases in one process."""
    data = folder / "test_data_set_0"
    data.mkdir(parents=True)
    (folder / "model.onnx").write_bytes(model.SerializeToString())
    for role, arrays in (("input", feeds.values()), ("output", outputs)):
        for position, array in enumerate(arrays):
            onnx.save_tensor(numpy_helper.from_array(array), data / f"{role}_{position}.pb")
    return folder
