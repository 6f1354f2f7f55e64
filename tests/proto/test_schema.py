"""proto/onnx.proto against the descriptors of the `onnx` package."""

import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import onnx
import pytest
from google.protobuf import descriptor_pb2

from support.cli import SOURCE_DIR

LEFT_OUT = {
    "ModelProto.training_info",
    "ModelProto.configuration",
    "NodeProto.device_configurations",
    "SequenceProto.sparse_tensor_values",
    "SequenceProto.sequence_values",
    "SequenceProto.map_values",
    "SequenceProto.optional_values",
    "OptionalProto.sparse_tensor_value",
    "OptionalProto.map_value",
    "OptionalProto.optional_value",
}


def messages(found: Iterable[Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for message in found:
        yield prefix + message.name, message
        yield from messages(message.nested_type, f"{prefix}{message.name}.")


@pytest.fixture(scope="module")
def ours(tmp_path_factory: pytest.TempPathFactory) -> dict[str, Any]:
    output: Path = tmp_path_factory.mktemp("schema") / "descriptors"
    subprocess.run(
        ["protoc-c", f"--descriptor_set_out={output}", "proto/onnx.proto"],
        cwd=SOURCE_DIR,
        check=True,
    )
    (file,) = descriptor_pb2.FileDescriptorSet.FromString(output.read_bytes()).file
    return dict(messages(file.message_type))


@pytest.fixture(scope="module")
def theirs() -> dict[str, Any]:
    file = descriptor_pb2.FileDescriptorProto()
    onnx.ModelProto.DESCRIPTOR.file.CopyToProto(file)
    data = descriptor_pb2.FileDescriptorProto()
    onnx.SequenceProto.DESCRIPTOR.file.CopyToProto(data)
    return dict(messages([*file.message_type, *data.message_type]))


def fields(name: str, message: Any) -> dict[str, tuple[object, ...]]:
    return {
        field.name: (
            field.number,
            field.label,
            field.type,
            field.type_name,
            field.options.packed,
            field.HasField("oneof_index"),
        )
        for field in message.field
        if f"{name}.{field.name}" not in LEFT_OUT
    }


def test_every_field_matches(ours: dict[str, Any], theirs: dict[str, Any]) -> None:
    assert "ModelProto" in ours
    for name, message in ours.items():
        assert fields(name, message) == fields(name, theirs[name]), name


def test_every_enum_matches(ours: dict[str, Any], theirs: dict[str, Any]) -> None:
    def enums(schema: dict[str, Any]) -> dict[tuple[str, str], dict[str, int]]:
        return {
            (name, enum.name): {value.name: value.number for value in enum.value}
            for name, message in schema.items()
            for enum in message.enum_type
        }

    expected = enums(theirs)
    del expected["TensorProto", "DataType"]  # weft_type has these numbers
    del expected["SequenceProto", "DataType"], expected["OptionalProto", "DataType"]
    assert enums(ours) == expected
