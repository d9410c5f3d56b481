"""Reads and writes of tensors: contiguous, broadcast or strided, and masked only where need be."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from llvmlite import ir

from ..simd.lanes import Lanes, element_type
from ..simd.native import C_INT, Number, Scalar
from ..simd.value import INT32
from .expressions import Access, Index, Tensor

_PREFETCH_BYTES = 1024


class Position(NamedTuple):
    """An index's value in one copy of a loop's body: base + offset, in the first lane."""

    base: Scalar | None
    offset: int = 0
    last_base: int = 0
    """The greatest that `base` gets, if the index's size is fixed."""
    spread: bool = False
    """Whether each lane has the next value, and not the same."""
    valid: Number | None = None
    """How many lanes are within the index's range, if not all."""

    def value(self, lanes: Lanes) -> Scalar:
        return lanes.code.scalar(self.offset) if self.base is None else self.base + self.offset


Point = Mapping[Index, Position]


class Storage(NamedTuple):
    """Where a tensor's elements are. Strides are in bytes."""

    start: Scalar
    strides: tuple[Number, ...]
    padded: bool = False
    """Whether the contiguous axis has room for whole vectors."""
    panel: int = 0
    """If set, the last axis is cut into panels this wide, and its stride is from panel to panel.
    Only vectors may be read, by a loop whose step is a multiple of the panel."""


class Memory:
    """Emits accesses within one basic block, in which copies share their address arithmetic."""

    def __init__(self, lanes: Lanes, storage: Mapping[Tensor, Storage]) -> None:
        self.lanes = lanes
        self.code = lanes.code
        self.storage = storage
        self._bases: dict[object, Scalar] = {}

    def read(self, access: Access, point: Point) -> ir.Value:
        lanes, dtype = self.lanes, access.tensor.dtype
        spread = _spread_index(access, point)
        if spread is None:
            return lanes.broadcast(self._read_element(access, point))
        if not self._is_contiguous(access, spread):
            return lanes.assemble(
                [
                    self._read_element(access, *self._lane(point, spread, lane))
                    for lane in range(lanes.count)
                ]
            )
        inside = self._inside(access, point)
        if inside is False:
            return lanes.constant(0, dtype)
        masks = [] if inside is True else [lanes.broadcast(inside.value)]
        position = point[spread]
        for (index, offset), axis in zip(access.subscripts, access.tensor.axes, strict=True):
            if index is spread and not _always_inside(index, offset, axis):
                masks += self._edge_masks(position._replace(offset=position.offset + offset), axis)
        shifted = any(index is spread and offset for index, offset in access.subscripts)
        if position.valid is not None and (shifted or not self.storage[access.tensor].padded):
            masks.append(lanes.first(position.valid))
        mask = masks.pop() if masks else None
        for other in masks:
            mask = lanes.builder.and_(mask, other)
        address = self._address(access, point)
        if isinstance(position.valid, Scalar):
            # In short rows every load is masked, and the CPU's own prefetcher ignores those.
            lanes.prefetch(address + _PREFETCH_BYTES)
        return lanes.load(address, dtype, mask)

    def write(self, access: Access, point: Point, vector: ir.Value) -> None:
        """The access must lie inside the tensor."""
        lanes, spread = self.lanes, _spread_index(access, point)
        if spread is None:
            self._address(access, point).store(lanes.builder.extract_element(vector, C_INT(0)))
            return
        valid = point[spread].valid
        if not self._is_contiguous(access, spread):
            for lane in range(valid if isinstance(valid, int) else lanes.count):
                one, is_valid = self._lane(point, spread, lane)
                address = self._address(access, one)
                if isinstance(is_valid, Scalar):
                    address = self.code.select(is_valid, address, self.code.stack(8))
                address.store(lanes.builder.extract_element(vector, C_INT(lane)))
        elif valid is None or self.storage[access.tensor].padded:
            lanes.store(self._address(access, point), vector)
        elif isinstance(valid, int):
            lanes.store(self._address(access, point), lanes.shuffle(vector, vector, range(valid)))
        else:
            lanes.store(self._address(access, point), vector, lanes.first(valid))

    def _lane(self, point: Point, spread: Index, lane: int) -> tuple[Point, Scalar | bool]:
        """The point of one lane, and whether that lane is valid."""
        position = point[spread]
        single = position._replace(offset=position.offset + lane, spread=False, valid=None)
        return {**point, spread: single}, position.valid is None or position.valid > lane

    def _is_contiguous(self, access: Access, spread: Index) -> bool:
        storage = self.storage[access.tensor]
        pairs = zip(access.subscripts, storage.strides, strict=True)
        strides = [stride for (index, _), stride in pairs if index is spread]
        return bool(storage.panel) or strides == [access.tensor.dtype.itemsize]

    def _read_element(self, access: Access, point: Point, wanted: Scalar | bool = True) -> ir.Value:
        kind, inside = element_type(access.tensor.dtype), _both(wanted, self._inside(access, point))
        if inside is False:
            return kind(0)
        address = self._address(access, point)
        if inside is not True:
            address = self.code.select(inside, address, self.code.zeros())
        return self.lanes.builder.load(address.value, typ=kind, align=1)

    def _inside(self, access: Access, point: Point) -> Scalar | bool:
        """Whether the subscripts that are the same in every lane lie within the tensor."""
        inside: Scalar | bool = True
        for (index, offset), axis in zip(access.subscripts, access.tensor.axes, strict=True):
            position = point[index] if index else Position(None)
            if position.spread or _always_inside(index, offset, axis):
                continue
            first = position.offset + offset
            if first >= axis.size or first + position.last_base < 0:
                return False
            if first < 0:
                inside = _both(inside, position.value(self.lanes) >= -offset)
            if first + position.last_base >= axis.size:
                inside = _both(inside, position.value(self.lanes) < axis.size - offset)
        return inside

    def _edge_masks(self, position: Position, axis: Index) -> list[ir.Value]:
        lanes, masks = self.lanes, []
        values = lane_values(lanes, position)
        if position.offset < 0:
            masks.append(lanes.builder.icmp_signed(">=", values, lanes.constant(0, INT32)))
        if position.offset + position.last_base + lanes.count > axis.size:
            masks.append(lanes.builder.icmp_signed("<", values, lanes.constant(axis.size, INT32)))
        return masks

    def _address(self, access: Access, point: Point) -> Scalar:
        storage = self.storage[access.tensor]
        moving: list[tuple[Scalar | int, Number]] = []
        fixed = 0
        for axis, (index, offset) in enumerate(access.subscripts):
            position, stride = point[index] if index else Position(None), storage.strides[axis]
            offset += position.offset
            if storage.panel and axis == len(access.subscripts) - 1:
                assert isinstance(stride, int)
                panels, within = divmod(offset, storage.panel)
                fixed += panels * stride + within * access.tensor.dtype.itemsize
                stride, offset = stride // storage.panel, 0
            if position.base is not None:
                moving.append((position.base, stride))
            if isinstance(stride, int):
                fixed += offset * stride
            elif offset:
                moving.append((offset, stride))
        address = storage.start
        for count, stride in moving:
            key = (address, count, stride)
            if key not in self._bases:
                self._bases[key] = address + count * stride
            address = self._bases[key]
        return address + fixed


def lane_values(lanes: Lanes, position: Position, kind: ir.IntType = C_INT) -> ir.Value:
    """The index's value in each lane."""
    value = position.value(lanes).value
    first = lanes.broadcast(lanes.builder.trunc(value, kind))
    if not position.spread:
        return first
    return lanes.builder.add(first, first.type(list(range(lanes.count))))


def _spread_index(access: Access, point: Point) -> Index | None:
    return next((index for index in access.indices if point[index].spread), None)


def _always_inside(index: Index | None, offset: int, axis: Index) -> bool:
    return axis.dynamic or 0 <= offset <= axis.size - (index.size if index else 1)


def _both(a: Scalar | bool, b: Scalar | bool) -> Scalar | bool:
    if isinstance(a, bool):
        return b if a else False
    return _both(b, a) if isinstance(b, bool) else a & b
