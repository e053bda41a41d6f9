"""The shop: search, product pages, a cart, checkout and orders."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from verdictgym.envs.web.messages import Response
from verdictgym.envs.web.sites.site import Site, Visit, paginate, redirect, route, whole_number
from verdictgym.tasks.web.shop import (
    ADDRESS,
    COLORS,
    RATINGS,
    SHIPPING,
    Order,
    Product,
    ShopTask,
    Variant,
    materials,
)

_PAGE_SIZE = 12
_MAX_QUANTITY = 20
_GIFT_WRAP_CENTS = 300
_SORTS: dict[str, tuple[str, Callable[[Product], Any]]] = {
    "": ("Name", lambda product: product.name),
    "price": ("Lowest price", lambda product: product.price),
    "rating": ("Best rating", lambda product: -product.rating),
}
_AMOUNT = re.compile(r"\$?([0-9]{1,9}(?:\.[0-9]{1,2})?)")


class ShopSite(Site):
    """One customer's account, to which the cart and the orders belong."""

    colors, ratings, shipping, gift_wrap = COLORS, RATINGS, SHIPPING, _GIFT_WRAP_CENTS

    def __init__(self, task: ShopTask) -> None:
        super().__init__()
        self.name = task.name
        self.task = task
        self.cart = dict(task.cart)
        self.orders = [task.earlier]

    def total(self, lines: Mapping[Variant, int]) -> int:
        return sum(self.task.products[v.product].price * count for v, count in lines.items())

    def not_found(self, visit: Visit) -> Response:
        return self.render(visit, "not_found.html", 404, layout="shop/layout.html")

    def _home(self, visit: Visit) -> Response:
        return self.render(visit, "shop/home.html", featured=self.task.products[:4])

    def _search(self, visit: Visit) -> Response:
        fields, errors = visit.fields, []
        found = list(self.task.products)
        for word in fields.get("q", "").casefold().split():
            stem = word.removesuffix("s")
            found = [p for p in found if stem in f"{p.name} {p.brand}".casefold()]
        offered = sorted(
            {m for category in {p.category for p in found} for m in materials(category)}
        )
        for name in ("material", "brand"):
            found = [p for p in found if fields.get(name) in (None, "", getattr(p, name))]
        if fields.get("rating") in RATINGS:
            found = [p for p in found if p.rating >= round(float(fields["rating"]) * 10)]
        if amount := _AMOUNT.fullmatch(fields.get("max_price", "")):
            found = [p for p in found if p.price <= round(float(amount[1]) * 100)]
        elif fields.get("max_price"):
            errors.append("Maximum price must be an amount, such as 50.")
        found.sort(key=_SORTS.get(fields.get("sort", ""), _SORTS[""])[1])
        sorts = [(value, label) for value, (label, _) in _SORTS.items()]
        listing = paginate(visit, found, _PAGE_SIZE)
        return self.render(
            visit,
            "shop/search.html",
            listing=listing,
            materials=offered,
            sorts=sorts,
            errors=errors,
        )

    def _product(self, visit: Visit, id: str) -> Response:
        if int(id) >= len(self.task.products):
            return self.not_found(visit)
        product, errors = self.task.products[int(id)], []
        values = visit.fields if visit.method == "POST" else {"quantity": "1"}
        if visit.method == "POST":
            variant = Variant(product.id, values.get("color", ""), values.get("size", ""))
            quantity = whole_number(values.get("quantity")) or 0
            if variant.color not in product.colors:
                errors.append("Choose a color.")
            if variant.size not in product.sizes:
                errors.append("Choose a size.")
            if not 0 < quantity <= _MAX_QUANTITY - self.cart.get(variant, 0):
                errors.append(f"Quantity must be 1 or more, and at most {_MAX_QUANTITY} in all.")
            if not errors:
                self.cart[variant] = self.cart.get(variant, 0) + quantity
                return redirect(visit, "/cart", f"Added {product.name} to your cart.")
        status = 422 if errors else 200
        return self.render(
            visit, "shop/product.html", status, product=product, values=values, errors=errors
        )

    def _cart(self, visit: Visit) -> Response:
        return self.render(visit, "shop/cart.html")

    def _change_cart(self, visit: Visit) -> Response:
        fields = visit.fields
        id = whole_number(fields.get("product"))
        variant = Variant(-1 if id is None else id, fields.get("color", ""), fields.get("size", ""))
        quantity = 0 if "remove" in fields else whole_number(fields.get("quantity"))
        if variant not in self.cart:
            return redirect(visit, "/cart", "That item is no longer in your cart.")
        if quantity is None or quantity > _MAX_QUANTITY:
            return redirect(visit, "/cart", f"Quantity must be from 0 to {_MAX_QUANTITY}.")
        if quantity:
            self.cart[variant] = quantity
        else:
            del self.cart[variant]
        return redirect(visit, "/cart", "Your cart was updated.")

    def _checkout(self, visit: Visit) -> Response:
        if not self.cart:
            return redirect(visit, "/cart", "There is nothing to check out.")
        values, errors = visit.fields if visit.method == "POST" else {}, []
        if visit.method == "POST":
            errors = [f"{name.title()} is required." for name in ADDRESS if not values.get(name)]
            if values.get("postcode") and not re.fullmatch("[0-9]{5}", values["postcode"]):
                errors.append("Postcode must be five digits.")
            if values.get("shipping") not in SHIPPING:
                errors.append("Choose a shipping method.")
            if not errors:
                number, address = (
                    self.orders[-1].number + 1,
                    tuple(values[name] for name in ADDRESS),
                )
                self.orders.append(
                    Order(number, self.cart, address, values["shipping"], "gift_wrap" in values)
                )
                self.cart = {}
                return redirect(visit, "/orders", f"Thank you. Order {number} has been placed.")
        return self.render(
            visit, "shop/checkout.html", 422 if errors else 200, values=values, errors=errors
        )

    def _orders(self, visit: Visit) -> Response:
        return self.render(visit, "shop/orders.html")

    def _cancel(self, visit: Visit, number: str) -> Response:
        for index, order in enumerate(self.orders):
            if order.number == int(number):
                self.orders[index] = order._replace(cancelled=True)
                return redirect(visit, "/orders", f"Order {order.number} was cancelled.")
        return self.not_found(visit)

    routes = (
        route("GET", "/", _home),
        route("GET", "/search", _search),
        route("GET", "/product/([0-9]{1,9})", _product),
        route("POST", "/product/([0-9]{1,9})", _product),
        route("GET", "/cart", _cart),
        route("POST", "/cart", _change_cart),
        route("GET", "/checkout", _checkout),
        route("POST", "/checkout", _checkout),
        route("GET", "/orders", _orders),
        route("POST", "/orders/([0-9]{1,9})/cancel", _cancel),
    )
