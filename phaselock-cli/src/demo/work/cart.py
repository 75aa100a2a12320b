"""The cart, and what it costs."""

from dataclasses import dataclass, field

from .discount import discounted

SHIPPING = 490
FREE_SHIPPING_FROM = 5000


@dataclass
class Line:
    name: str
    cents: int
    count: int = 1


@dataclass
class Cart:
    lines: list[Line] = field(default_factory=list)
    code: str = ""

    def add(self, line: Line) -> None:
        self.lines.append(line)

    def remove(self, name: str) -> None:
        self.lines = [line for line in self.lines if line.name != name]

    def subtotal(self) -> int:
        return sum(line.cents * line.count for line in self.lines)

    def shipping(self) -> int:
        return 0 if self.subtotal() >= FREE_SHIPPING_FROM else SHIPPING

    def total(self) -> int:
        return discounted(self.subtotal(), self.code) + self.shipping()
