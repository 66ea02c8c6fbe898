"""All that a network has learned, as named arrays.

That is mostly the tensors of its `state_dict`. A user's module may also have extra state, and loose
state: what it keeps in plain attributes, such as a running mean. One more array describes these as
JSON, so that nothing is pickled.
"""

import json
from collections import OrderedDict, deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import chain
from types import ModuleType
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from zoobreak.envs.engine.game import Array
from zoobreak.envs.inputs.errors import InputError, quoted

ORIGIN = "_zoobreak_origin"  # the attribute in which a module remembers how it was built
_OTHER = "other/"  # begins the name of every array that is no tensor of the state_dict
_INDEX = f"{_OTHER}index.json"
_NOT_STATE = {*vars(nn.Module()), ORIGIN}
_MOST_ARRAYS = 64  # in one attribute. More are a log, which would grow without end.
_SEQUENCES = {"list": list, "tuple": tuple}


def weights_of(network: nn.Module, loose: bool = True) -> dict[str, Array]:
    """Copies the network's state into arrays. Without `loose`, only what its state_dict has."""
    arrays: dict[str, Array] = {}
    index: dict[str, Any] = {}
    for name, value in _state_dict(network).items():
        if isinstance(value, Tensor):
            arrays[name] = _as_array(value)
            continue
        try:
            index.setdefault("extra", {})[name] = pack(value, _OTHER + name, arrays)
        except TypeError as error:
            raise InputError(
                f"the extra state {quoted(name)} cannot be stored, as it holds {error}. Let "
                "get_extra_state return tensors, arrays, numbers and text, in lists or dicts"
            ) from None
    if loose and (holders := dict(_holders(network))):
        index["buffers"] = [name for name, _, _ in _buffers(holders) if name in arrays]
        index["loose"] = {}
        for name, value in _attributes(holders):
            if name not in arrays and (found := _packed_alone(value, name)):
                index["loose"][name] = found[0]
                arrays |= found[1]
    return _with_index(arrays, index)


def set_weights(network: nn.Module, weights: Mapping[str, Array]) -> None:
    """Gives the network the state that `weights_of` took from one like it."""
    weights = {_uncompiled(name): array for name, array in weights.items()}
    index, device = _index(weights), device_of(network)
    holders = dict(_holders(network)) if "loose" in index else {}
    _fit_buffers(holders, index, weights, device)
    check_fit(network, weights)
    state = {name: unpack(one, weights, device) for name, one in index.get("extra", {}).items()}
    state |= {name: torch.tensor(array) for name, array in weights.items() if _is_tensor(name)}
    network.load_state_dict({name: state[_uncompiled(name)] for name in network.state_dict()})
    for name, packed in index.get("loose", {}).items():
        holder, key = _place(holders, name)
        # What is equal stays, since it may be a view of the weights.
        if holder is not None and not _equals(getattr(holder, key, ...), name, packed, weights):
            setattr(holder, key, unpack(packed, weights, device))


def check_fit(network: nn.Module, weights: Mapping[str, Array]) -> None:
    """Refuses weights with other names or shapes than the network's. Extra state has any shape."""

    def shapes(state: Mapping[str, Any]) -> dict[str, object]:
        return {n: "there" if n.endswith("_extra_state") else tuple(state[n].shape) for n in state}

    tensors = {name: array for name, array in weights.items() if _is_tensor(name)}
    stored = shapes(tensors | _index(weights).get("extra", {}))
    wanted = shapes(_state_dict(network))
    for name in wanted | stored:
        if stored.get(name) != wanted.get(name):
            raise InputError(
                f"the stored weights do not fit the network: {quoted(name)} is "
                f"{stored.get(name, 'absent')} in the file, and {wanted.get(name, 'absent')} in "
                "the network"
            )


def without_loose_state_of(fresh: nn.Module, weights: Mapping[str, Array]) -> dict[str, Array]:
    """Leaves out the attributes that `fresh` has too. They are settings, and not learned."""
    index, holders, kept = _index(weights), dict(_holders(fresh)), dict(weights)
    for name, value in _attributes(holders):
        if name in index.get("loose", {}) and _equals(value, name, index["loose"][name], weights):
            del index["loose"][name]
            for key in (_packed_alone(value, name) or (None, {}))[1]:
                del kept[key]
    return _with_index(kept, index)


def device_of(module: object) -> torch.device:
    tensors = chain(module.parameters(), module.buffers()) if isinstance(module, nn.Module) else ()
    return next((tensor.device for tensor in tensors), torch.device("cpu"))


def _state_dict(network: nn.Module) -> dict[str, Any]:
    return {_uncompiled(name): value for name, value in network.state_dict().items()}


def _uncompiled(name: str) -> str:
    """Drops what `torch.compile` adds to a name, so that weights fit with it and without it."""
    return name.replace("_orig_mod.", "")


def _is_tensor(name: str) -> bool:
    return not name.startswith(_OTHER)


def _index(weights: Mapping[str, Array]) -> dict[str, Any]:
    return dict(json.loads(weights[_INDEX].tobytes())) if _INDEX in weights else {}


def _with_index(arrays: dict[str, Array], index: dict[str, Any]) -> dict[str, Array]:
    text = np.frombuffer(json.dumps(index).encode(), np.uint8)
    return arrays | {_INDEX: text} if index else arrays


def _holders(network: nn.Module) -> Iterator[tuple[str, Any]]:
    """Gives, by prefix, the modules of a user's classes, and their helpers that hold arrays."""
    for path, module in network.named_modules():
        packages = {kind.__module__.partition(".")[0] for kind in type(module).__mro__}
        if packages <= {"torch", "zoobreak", "builtins"}:
            continue
        prefix = _uncompiled(f"{path}." if path else "")
        yield prefix, module
        for key, helper in vars(module).items():
            values = getattr(helper, "__dict__", {}).values()
            is_code = isinstance(helper, type | ModuleType)
            if not is_code and any(isinstance(value, Tensor | np.ndarray) for value in values):
                yield f"{prefix}{key}.", helper


def _place(holders: Mapping[str, Any], name: str) -> tuple[Any, str]:
    """Finds the holder of the attribute with this full name, or None, and the attribute's key."""
    path, dot, key = name.rpartition(".")
    return None if key in _NOT_STATE else holders.get(path + dot), key


def _buffers(holders: Mapping[str, Any]) -> Iterator[tuple[str, nn.Module, str]]:
    for prefix, holder in holders.items():
        for key in list(holder._buffers) if isinstance(holder, nn.Module) else ():
            yield prefix + key, holder, key


def _attributes(holders: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for prefix, holder in holders.items():
        yield from ((prefix + k, v) for k, v in vars(holder).items() if k not in _NOT_STATE)
    yield from ((name, getattr(module, key)) for name, module, key in _buffers(holders))


def _fit_buffers(
    holders: Mapping[str, Any],
    index: Mapping[str, Any],
    weights: Mapping[str, Array],
    device: torch.device,
) -> None:
    """Makes the buffers like the stored ones, as a module may create them on its first input."""
    for name, module, key in _buffers(holders):
        if name in index["buffers"] or key in module._non_persistent_buffers_set:
            continue
        if name in index["loose"] or getattr(module, key) is None:
            setattr(module, key, None)
        else:
            delattr(module, key)
    for name in index.get("buffers", ()):
        module, key = _place(holders, name)
        shape = getattr(getattr(module, key, None), "shape", None)
        if module is not None and shape != weights[name].shape:
            vars(module).pop(key, None)
            module.register_buffer(key, torch.tensor(weights[name], device=device))


def _as_array(tensor: Tensor) -> Array:
    exact = tensor.float() if tensor.dtype == torch.bfloat16 else tensor  # NumPy has no bfloat16.
    return exact.numpy(force=True).copy()


def _equals(value: object, name: str, packed: object, weights: Mapping[str, Array]) -> bool:
    found = _packed_alone(value, name)
    if not found or found[0] != packed:
        return False
    return all(np.array_equal(array, weights[key]) for key, array in found[1].items())


def _packed_alone(value: object, name: str) -> tuple[Any, dict[str, Array]] | None:
    """Packs an attribute, with its arrays. Gives None for one that is not data."""
    arrays: dict[str, Array] = {}
    with suppress(TypeError, RecursionError):
        packed = pack(value, _OTHER + name, arrays)
        return (packed, arrays) if len(arrays) <= _MOST_ARRAYS else None
    return None


def pack(value: Any, name: str, arrays: dict[str, Array]) -> Any:
    """Describes a value as JSON data, and adds its arrays to `arrays`."""
    kind = type(value)
    if value is None or kind in (bool, int, float, str):
        return value
    if isinstance(value, Tensor) and not nn.parameter.is_lazy(value):
        arrays[name] = _as_array(value)
        return ["bfloat16" if value.dtype == torch.bfloat16 else "tensor", name]
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biuf":
        arrays[name] = np.array(value)
        return ["array" if isinstance(value, np.ndarray) else "scalar", name]
    if kind in (list, tuple):
        return [kind.__name__, [pack(v, f"{name}/{i}", arrays) for i, v in enumerate(value)]]
    if kind in (dict, OrderedDict):
        return ["dict", pack(list(value.items()), name, arrays)]
    if kind is deque:
        return ["deque", pack((list(value), value.maxlen), name, arrays)]
    if kind is torch.Generator and value.device.type == "cpu":
        return ["torch generator", pack(value.get_state(), name, arrays)]
    if kind is np.random.Generator and type(value.bit_generator) is np.random.PCG64:
        return ["numpy generator", pack(value.bit_generator.state, name, arrays)]
    raise TypeError(f"a {kind.__name__}")


def unpack(packed: Any, arrays: Mapping[str, Array], device: torch.device) -> Any:
    match packed:
        case ["tensor" | "bfloat16" as kind, name]:
            tensor = torch.tensor(arrays[name], device=device)
            return tensor.bfloat16() if kind == "bfloat16" else tensor
        case ["array", name]:
            return arrays[name].copy()
        case ["scalar", name]:
            return arrays[name][()]
        case ["list" | "tuple" as kind, items]:
            return _SEQUENCES[kind](unpack(item, arrays, device) for item in items)
        case ["dict", items]:
            return dict(unpack(items, arrays, device))
        case ["deque", arguments]:
            return deque(*unpack(arguments, arrays, device))
        case ["torch generator", state]:
            return torch.Generator().set_state(unpack(state, arrays, torch.device("cpu")))
        case ["numpy generator", state]:
            generator = np.random.default_rng(0)
            generator.bit_generator.state = unpack(state, arrays, device)
            return generator
    return packed
