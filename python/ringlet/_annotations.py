"""The annotations for numbers, arrays and texts of a fixed size."""

from types import GenericAlias
from typing import TYPE_CHECKING, Annotated, TypeAlias, TypeVar

from ._types import scalars

i8: TypeAlias = Annotated[int, scalars.I8]
"""A signed integer of 8 bits."""
i16: TypeAlias = Annotated[int, scalars.I16]
"""A signed integer of 16 bits."""
i32: TypeAlias = Annotated[int, scalars.I32]
"""A signed integer of 32 bits."""
i64: TypeAlias = Annotated[int, scalars.I64]
"""A signed integer of 64 bits. The annotation `int` means the same."""
u8: TypeAlias = Annotated[int, scalars.U8]
"""An unsigned integer of 8 bits."""
u16: TypeAlias = Annotated[int, scalars.U16]
"""An unsigned integer of 16 bits."""
u32: TypeAlias = Annotated[int, scalars.U32]
"""An unsigned integer of 32 bits."""
u64: TypeAlias = Annotated[int, scalars.U64]
"""An unsigned integer of 64 bits."""
f32: TypeAlias = Annotated[float, scalars.F32]
"""A float that is stored in 32 bits."""
f64: TypeAlias = Annotated[float, scalars.F64]
"""A float of 64 bits. The annotation `float` means the same."""

if TYPE_CHECKING:
    from typing_extensions import TypeAliasType

    _Element = TypeVar("_Element")
    _Length = TypeVar("_Length")
    Array = TypeAliasType("Array", list[_Element], type_params=(_Element, _Length))
    Text = TypeAliasType("Text", str, type_params=(_Length,))
else:

    class Array:
        """`Array[T, 4]` is a list of exactly 4 values. For a type checker, write `Literal[4]`."""

        __class_getitem__ = classmethod(GenericAlias)

    class Text:
        """`Text[16]` is a str of up to 16 bytes. For a type checker, write `Literal[16]`."""

        __class_getitem__ = classmethod(GenericAlias)
