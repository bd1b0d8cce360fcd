"""A set of bytes, kept as sorted ranges."""

from bisect import bisect_left, bisect_right


class Ranges:
    def __init__(self) -> None:
        self._bounds: list[int] = []  # start, stop, start, stop, ...

    def add(self, span: range) -> None:
        self._set(span, inside=True)

    def remove(self, span: range) -> None:
        self._set(span, inside=False)

    def covers(self, span: range) -> bool:
        first, last = self._around(span)
        return not span or (first % 2 == 1 and first == last)

    def overlaps(self, span: range) -> bool:
        first, last = self._around(span)
        return bool(span) and (first % 2 == 1 or first < last)

    def _around(self, span: range) -> tuple[int, int]:
        return bisect_right(self._bounds, span.start), bisect_left(self._bounds, span.stop)

    def _set(self, span: range, inside: bool) -> None:
        if span:
            first, last = (
                bisect_left(self._bounds, span.start),
                bisect_right(self._bounds, span.stop),
            )
            ends = ((first, span.start), (last, span.stop))
            self._bounds[first:last] = [bound for index, bound in ends if index % 2 != inside]
