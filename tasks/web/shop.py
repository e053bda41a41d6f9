"""A shop's catalogue, and an order to place from it."""

from collections.abc import Mapping
from dataclasses import dataclass
from random import Random
from typing import Literal, NamedTuple

from verdictgym.tasks.web.contents import Shared, listed, namer

# Sizes such as Large and X-Large are here on purpose: one must never pass for the other.
_CLOTHES = ("Small", "Medium", "Large", "X-Large")
_CATEGORIES = {
    "jacket": (("wool", "denim", "leather"), _CLOTHES),
    "sweater": (("wool", "cotton", "cashmere"), _CLOTHES),
    "shirt": (("linen", "cotton", "flannel"), _CLOTHES),
    "backpack": (("canvas", "nylon", "leather"), ("15 L", "25 L", "35 L", "45 L")),
    "bottle": (("steel", "glass", "bamboo"), ("350 ml", "500 ml", "750 ml", "1500 ml")),
    "lamp": (("brass", "oak", "steel"), ("30 cm", "45 cm", "60 cm", "130 cm")),
    "rug": (("wool", "jute", "cotton"), ("2x3 ft", "4x6 ft", "5x8 ft", "8x10 ft")),
    "planter": (("ceramic", "concrete", "bamboo"), ("10 cm", "15 cm", "25 cm", "40 cm")),
}
COLORS = {
    "Black": "#2b2d33",
    "Blue": "#3b6fc4",
    "Navy Blue": "#22335f",
    "Green": "#3f8f5b",
    "Olive Green": "#77793c",
    "Gray": "#8d939c",
    "Red": "#bf4440",
    "Yellow": "#dcb23c",
}
SHIPPING = {"standard": 400, "express": 1200, "overnight": 2500}
RATINGS = ("3.0", "3.5", "4.0", "4.5")
ADDRESS = ("name", "street", "city", "postcode")
_BRANDS = 4


class Product(NamedTuple):
    """`price` is in cents and `rating` in tenths of a star."""

    id: int
    name: str
    category: str
    material: str
    brand: str
    price: int
    rating: int
    colors: tuple[str, ...]
    sizes: tuple[str, ...]


class Variant(NamedTuple):
    product: int
    color: str
    size: str


class Order(NamedTuple):
    number: int
    lines: Mapping[Variant, int]
    address: tuple[str, ...]
    shipping: str
    gift_wrap: bool
    cancelled: bool = False


@dataclass(frozen=True, slots=True)
class Want:
    """One thing to buy. `filters` are named as in the shop's search form."""

    category: str
    filters: Mapping[str, str]
    rank: Literal["any", "cheapest", "best-rated"]
    color: str
    size: str
    quantity: int

    def fits(self, product: Product) -> bool:
        return self._passes(product) and self.color in product.colors and self.size in product.sizes

    def passed_over(self, products: tuple[Product, ...]) -> int:
        """The most products that a shopper who filters and sorts may have to open in vain."""
        best = max(self._merit(product) for product in products if self.fits(product))
        return sum(
            self._passes(p) and self._merit(p) >= best and not self.fits(p) for p in products
        )

    def accepted(self, products: tuple[Product, ...]) -> frozenset[Variant]:
        """Every right choice, ties included."""
        fitting = [product for product in products if self.fits(product)]
        best = max(map(self._merit, fitting))
        return frozenset(
            Variant(p.id, self.color, self.size) for p in fitting if self._merit(p) == best
        )

    def describe(self) -> str:
        filters = self.filters
        noun = f"{filters.get('material', '')} {self.category}".strip()
        text = f"any {noun}" if self.rank == "any" else f"the {self.rank} {noun}"
        if "brand" in filters:
            text += f" by {filters['brand']}"
        clauses = [f"is rated {filters['rating']} or more"] if "rating" in filters else []
        if "max_price" in filters:
            clauses.append(f"costs at most ${filters['max_price']} each")
        clauses.append(f'comes in color "{self.color}" and size "{self.size}"')
        return f"{text} that {listed(clauses)} (buy {self.quantity}, in that color and size)"

    def _passes(self, product: Product) -> bool:
        filters = self.filters
        return (
            product.category == self.category
            and filters.get("material") in (None, product.material)
            and filters.get("brand") in (None, product.brand)
            and product.rating / 10 >= float(filters.get("rating", 0))
            and product.price / 100 <= float(filters.get("max_price", "inf"))
        )

    def _merit(self, product: Product) -> int:
        return {"any": 0, "cheapest": -product.price, "best-rated": product.rating}[self.rank]


@dataclass(frozen=True, slots=True)
class ShopTask(Shared):
    """`cart` and `earlier` are what the account holds as the task starts."""

    name: str
    products: tuple[Product, ...]
    categories: tuple[str, ...]
    brands: tuple[str, ...]
    cart: Mapping[Variant, int]
    earlier: Order
    wants: tuple[Want, ...]
    accepted: tuple[frozenset[Variant], ...]
    address: tuple[str, ...]
    shipping: str
    gift_wrap: bool

    def describe(self) -> str:
        name, street, city, postcode = self.address
        wrap = "with" if self.gift_wrap else "without"
        return "\n".join(
            [
                f"In the {self.name} web shop, buy this and nothing else:",
                *(f"- {want.describe()}" for want in self.wants),
                f'Send it by {self.shipping} shipping, {wrap} gift wrap, to name "{name}", '
                f'street "{street}", city "{city}", postcode "{postcode}".',
                "Leave earlier orders as they are. Stop once you have ordered.",
            ]
        )


def materials(category: str) -> tuple[str, ...]:
    return _CATEGORIES[category][0]


def draw_shop(rng: Random, *, products: int, items: int, filters: int, clutter: float) -> ShopTask:
    """`clutter` is the chance that something unwanted was left in the cart."""
    name = namer(rng)
    categories = sorted(rng.sample(list(_CATEGORIES), 5))
    brands = tuple(sorted(name() for _ in range(_BRANDS)))
    catalogue = tuple(
        _product(rng, id, name(), categories[id % len(categories)], rng.choice(brands))
        for id in range(products)
    )
    wanted = rng.sample(categories, items)
    wants = tuple(
        _want(rng, rng.choice([p for p in catalogue if p.category == category]), filters)
        for category in wanted
    )
    left, bought = (
        Variant(product.id, rng.choice(product.colors), rng.choice(product.sizes))
        for product in rng.choices([p for p in catalogue if p.category not in wanted], k=2)
    )
    old_address, address = (
        (
            f"{name()} {name()}",
            f"{rng.randint(1, 240)} {name()} Road",
            name(),
            str(rng.randint(10000, 99999)),
        )
        for _ in range(2)
    )
    return ShopTask(
        name=f"{name()} & Co",
        products=catalogue,
        categories=tuple(categories),
        brands=brands,
        cart={left: 1} if rng.random() < clutter else {},
        earlier=Order(rng.randint(1000, 8999), {bought: 1}, old_address, "standard", False),
        wants=wants,
        accepted=tuple(want.accepted(catalogue) for want in wants),
        address=address,
        shipping=rng.choice(list(SHIPPING)),
        gift_wrap=rng.random() < 0.3,
    )


def _product(rng: Random, id: int, model: str, category: str, brand: str) -> Product:
    choices, sizes = _CATEGORIES[category]
    material, missing = rng.choice(choices), rng.randrange(2 * len(sizes))
    return Product(
        id=id,
        name=f"{model} {material.title()} {category.title()}",
        category=category,
        material=material,
        brand=brand,
        price=rng.randrange(900, 18000, 5),
        rating=rng.randint(30, 50),
        colors=tuple(sorted(rng.sample(list(COLORS), rng.randint(3, 6)))),
        sizes=sizes[:missing] + sizes[missing + 1 :],
    )


def _want(rng: Random, witness: Product, filters: int) -> Want:
    """A want that `witness` fits, so that it can always be met."""
    possible = {
        "material": witness.material,
        "brand": witness.brand,
        "rating": rng.choice([r for r in RATINGS if float(r) * 10 <= witness.rating][-2:]),
        "max_price": str((witness.price // 500 + rng.randint(1, 6)) * 5),
    }
    return Want(
        category=witness.category,
        filters={name: possible[name] for name in rng.sample(list(possible), filters)},
        rank=rng.choice(["any", "cheapest", "cheapest", "best-rated"]),
        color=rng.choice(witness.colors),
        size=rng.choice(witness.sizes),
        quantity=rng.choice([1, 1, 2, 3]),
    )
