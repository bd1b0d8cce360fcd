"""Puts the data of stored constants into a saved file, and takes it out again.

The file's top-level op has a table from key to `dense_resource`, so it is plain MLIR.
"""

import binascii
import io
import math
import re
from typing import BinaryIO

import numpy as np

from optpy.bindings import ir
from optpy.constant_store import ConstantStore, as_bytes, content_key
from optpy.errors import Error

TABLE = "optpy.constants"
_ALIGNMENT = 8  # bytecode that asks for more cannot be parsed from memory
_BLOB_START = re.compile(rb'optpy_([0-9a-f]+): "0x[0-9A-Fa-f]{8}')


def table_text(store: ConstantStore, keys: list[str]) -> bytes:
    entries = (
        f"optpy_{key} = dense_resource<optpy_{key}> : tensor<{store[key].nbytes}xi8>"
        for key in keys
    )
    return f"{{{', '.join(entries)}}}".encode()


def write_blobs(stream: BinaryIO, store: ConstantStore, keys: list[str]) -> None:
    """Appends the resources to MLIR text. MLIR's own encoder is several times slower."""
    alignment = _ALIGNMENT.to_bytes(4, "little").hex()
    stream.write(b"\n{-#\n  dialect_resources: {\n    builtin: {\n")
    for key in keys:
        stream.write(f'      optpy_{key}: "0x{alignment}'.encode())
        stream.write(binascii.hexlify(as_bytes(store[key]).data))
        stream.write(b'"\n' if key == keys[-1] else b'",\n')
    stream.write(b"    }\n  }\n#-}\n")


def cut_blobs(text: bytes, store: ConstantStore, origin: str) -> bytes:
    """Moves the resources of MLIR text into `store`, so that MLIR never holds a copy."""
    pieces, start = [], 0
    position = text.find(b"{-#")
    while position >= 0 and (blob := _BLOB_START.search(text, position)):
        key, position = blob[1].decode(), text.find(b'"', blob.end())
        if position < 0:
            raise Error(f"the file is cut short, within constant {key}", at=origin)
        try:
            data = binascii.unhexlify(memoryview(text)[blob.end() : position])
        except binascii.Error:
            raise Error(f"the data of constant {key} is damaged", at=origin) from None
        store.restore(key, np.frombuffer(data, np.uint8), origin)
        pieces.append(text[start : blob.end()])
        start = position
    return b"".join([*pieces, text[start:]]) if pieces else text


def attach_table(op: ir.OpView, store: ConstantStore, keys: list[str]) -> None:
    """Gives `op` the table with its data. Its context keeps that data, so use a scratch one."""
    with op.context, op.location:
        byte = ir.IntegerType.get_signless(8)
        table = {
            f"optpy_{key}": ir.DenseResourceElementsAttr.get_from_buffer(
                as_bytes(store[key]),
                f"optpy_{key}",
                ir.RankedTensorType.get([store[key].nbytes], byte),
                alignment=_ALIGNMENT,
            )
            for key in keys
        }
        op.attributes[TABLE] = ir.DictAttr.get(table)


def detach_table(op: ir.OpView, store: ConstantStore, origin: str) -> None:
    """Removes the table from `op`, first moving into `store` the data that it still lacks."""
    table = op.attributes.get(TABLE)
    if not isinstance(table, ir.DictAttr):
        return
    for entry in table:
        key, data = entry.name.removeprefix("optpy_"), entry.attr
        if key not in store.arrays and isinstance(data.type, ir.RankedTensorType):
            _restore_resource(key, data, store, origin)
    del op.attributes[TABLE]


def _restore_resource(key: str, resource: ir.Attribute, store: ConstantStore, origin: str) -> None:
    # The bindings cannot read a resource. In bytecode it lies aligned, before a short trailer.
    stream = io.BytesIO()
    with ir.Location.unknown(resource.context):
        holder = ir.Module.create()
    holder.operation.attributes[TABLE] = resource
    holder.operation.write_bytecode(stream)
    data, size = np.frombuffer(stream.getbuffer(), np.uint8), math.prod(resource.type.shape)
    for start in reversed(range(0, data.size - size + 1, _ALIGNMENT)[-64:]):
        if content_key(data[start : start + size]) == key:
            store.restore(key, data[start : start + size], origin)
            return
    raise Error(f"the data of constant {key} is damaged or was elided", at=origin)
