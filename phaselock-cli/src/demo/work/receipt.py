"""The receipt, as plain text."""

from .cart import Cart


def row(label: str, cents: int) -> str:
    return f"{label:<24}{cents // 100:>5}.{cents % 100:02}"


def render(cart: Cart) -> str:
    rows = [row(line.name, line.cents * line.count) for line in cart.lines]
    saving = cart.subtotal() + cart.shipping() - cart.total()
    if saving:
        rows.append(row(f"Saved with {cart.code}", saving))
    rows.append(row("Shipping", cart.shipping()))
    rows.append(row("Total", cart.total()))
    return "\n".join(rows)
