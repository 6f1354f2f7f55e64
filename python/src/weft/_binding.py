"""IOBinding: inputs and outputs that are bound once, for many runs."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from weft import _native
from weft._options import RunOptions
from weft._value import ElementType, OrtValue, dimensions, type_number
from weft.errors import InvalidArgument

if TYPE_CHECKING:
    from weft._session import InferenceSession


def _over_address(
    memory: _native.Memory | None, element_type: ElementType, shape: Sequence[int], address: int
) -> _native.Value:
    dims = dimensions(shape)
    return _native.from_address(memory, type_number(element_type), dims, operator.index(address))


class IOBinding:
    """Each run reads the bound inputs as they are then. One thread uses a binding at a time."""

    def __init__(self, session: InferenceSession) -> None:
        self._session = session
        # All by the position of the input or output, and in the order of binding.
        self._inputs: dict[int, _native.Value | None] = {}
        self._targets: dict[int, _native.Value | _native.Memory | None] = {}
        self._results: dict[int, _native.Value | None] = {}

    def bind_cpu_input(self, name: str, arr_on_cpu: Any) -> None:
        """Binds anything that `run` takes. A contiguous array is kept and not copied."""
        index = self._session._native.find_input(name)
        self._inputs[index] = self._session._convert(index, arr_on_cpu)

    def bind_ortvalue_input(self, name: str, ortvalue: OrtValue) -> None:
        self.bind_cpu_input(name, ortvalue)

    def bind_input(
        self,
        name: str,
        device_type: str,
        device_id: int,
        element_type: ElementType,
        shape: Sequence[int],
        buffer_ptr: int,
    ) -> None:
        """Binds the dense elements at an address, which the caller keeps alive."""
        memory = self._session._memory(device_type, device_id)
        self.bind_cpu_input(name, OrtValue(_over_address(memory, element_type, shape, buffer_ptr)))

    def bind_ortvalue_output(self, name: str, ortvalue: OrtValue) -> None:
        """Has runs fill a tensor, which must have the output's type and shape."""
        if not isinstance(ortvalue, OrtValue):
            raise TypeError(f"expected an OrtValue, not {type(ortvalue)}")
        index = self._session._native.find_output(name)
        self._targets[index] = self._results[index] = ortvalue._tensor

    def bind_output(
        self,
        name: str,
        device_type: str = "cpu",
        device_id: int = 0,
        element_type: ElementType | None = None,
        shape: Sequence[int] | None = None,
        buffer_ptr: int | None = None,
    ) -> None:
        """Has runs fill the memory at `buffer_ptr`, or else make a new value on the device."""
        memory = self._session._memory(device_type, device_id)
        if buffer_ptr is None:
            index = self._session._native.find_output(name)
            self._targets[index] = memory
            self._results[index] = None
        elif element_type is None or shape is None:
            raise InvalidArgument(f'output "{name}": buffer_ptr needs element_type and shape')
        else:
            value = _over_address(memory, element_type, shape, buffer_ptr)
            self.bind_ortvalue_output(name, OrtValue(value))

    def get_outputs(self) -> list[OrtValue]:
        """The bound outputs of the last run, in the order in which they were first bound."""
        return [OrtValue(value) for value in self._results.values()]

    def copy_outputs_to_cpu(self) -> list[Any]:
        """The same as arrays that no later run changes."""
        return [
            None if value is None else value.clone(None).numpy() for value in self._results.values()
        ]

    def clear_binding_inputs(self) -> None:
        self._inputs.clear()

    def clear_binding_outputs(self) -> None:
        self._targets.clear()
        self._results.clear()

    def synchronize_inputs(self) -> None:
        """Waits for the inputs' devices, where another library may still be writing them."""
        for value in self._inputs.values():
            if value is not None:
                value.synchronize()

    def synchronize_outputs(self) -> None:
        """Has nothing to wait for, since a run returns when its outputs are complete."""

    def _run(self, session: InferenceSession, run_options: RunOptions | None) -> None:
        if session is not self._session:
            raise InvalidArgument("the IOBinding belongs to another session")
        if not self._targets:
            raise InvalidArgument("no output is bound; call bind_output() first")
        # Let go of the last results first, so that the run can use their memory again.
        for index, target in self._targets.items():
            if not isinstance(target, _native.Value):
                self._results[index] = None
        values = session._native.run_bound(self._inputs, self._targets, run_options)
        for index in self._targets:
            self._results[index] = values[index]
