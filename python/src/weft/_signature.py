"""What a model says of itself, in ONNX Runtime's words."""

from dataclasses import dataclass
from typing import NamedTuple

# By the type's number in ONNX.
_TYPE_NAMES = """
    undefined float uint8 int8 uint16 int16 int32 int64 string bool float16 double uint32 uint64
    complex64 complex128 bfloat16 float8e4m3fn float8e4m3fnuz float8e5m2 float8e5m2fnuz uint4 int4
    float4e2m1 float8e8m0 uint2 int2
""".split()  # noqa: SIM905


def type_text(element_type: int, is_sequence: bool) -> str:
    tensor = f"tensor({_TYPE_NAMES[element_type]})"
    return f"seq({tensor})" if is_sequence else tensor


@dataclass(frozen=True)
class NodeArg:
    """An input or output. A free dimension is its name, or None if it has none."""

    name: str
    type: str
    shape: list[int | str | None]


@dataclass(frozen=True)
class ModelMetadata:
    producer_name: str
    graph_name: str
    domain: str
    description: str
    graph_description: str
    version: int
    custom_metadata_map: dict[str, str]


class Port(NamedTuple):
    """An input or output as the extension describes it."""

    name: str
    element_type: int
    shape: list[int | str | None]
    has_default: bool
    is_sequence: bool
    is_optional: bool

    def node_arg(self) -> NodeArg:
        text = type_text(self.element_type, self.is_sequence)
        return NodeArg(
            self.name,
            f"optional({text})" if self.is_optional else text,
            [] if self.is_sequence else list(self.shape),
        )
