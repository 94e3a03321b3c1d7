"""Records whose mappings are as fixed as their attributes."""

from typing import Any, NoReturn, TypeVar

K = TypeVar("K")
V = TypeVar("V")


class FrozenDict(dict[K, V]):
    """A dict that cannot be changed. Unlike `MappingProxyType`, it can be pickled, copied and written as JSON."""

    def _refuse(self, *arguments: Any, **keywords: Any) -> NoReturn:
        raise TypeError("A result cannot be changed. Make a copy with dict(...), and change that.")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (dict(self),)


class FrozenMappings:
    """The base of a frozen dataclass that holds mappings: it keeps copies of them that cannot be changed."""

    def __post_init__(self) -> None:
        vars(self).update({name: FrozenDict(value) for name, value in vars(self).items() if type(value) is dict})
