"""The tables of the back office. A record is a tuple of texts, and its first field is unique."""

from typing import Literal, NamedTuple

Record = tuple[str, ...]


class Field(NamedTuple):
    """A `customer` is the email of one; a `checkbox` holds "yes" or "no"."""

    name: str
    label: str
    kind: Literal["text", "email", "customer", "count", "price", "select", "radio", "checkbox"]
    choices: tuple[str, ...] = ()


class Table(NamedTuple):
    noun: str
    fields: tuple[Field, ...]

    def index_of(self, name: str) -> int:
        return [field.name for field in self.fields].index(name)


TABLES = {
    "customers": Table(
        "customer",
        (
            Field("email", "Email", "email"),
            Field("name", "Name", "text"),
            Field("city", "City", "text"),
            Field("plan", "Plan", "select", ("Free", "Basic", "Pro", "Pro Plus")),
            Field("active", "Active", "checkbox", ("yes", "no")),
        ),
    ),
    "products": Table(
        "product",
        (
            Field("name", "Name", "text"),
            Field("supplier", "Supplier", "text"),
            Field("price", "Price", "price"),
            Field("stock", "Stock", "count"),
            Field("listed", "Listed", "checkbox", ("yes", "no")),
        ),
    ),
    "tickets": Table(
        "ticket",
        (
            Field("subject", "Subject", "text"),
            Field("customer", "Customer email", "customer"),
            Field("assignee", "Assignee", "text"),
            Field("priority", "Priority", "radio", ("Low", "Normal", "High")),
            Field("status", "Status", "select", ("Open", "Pending", "Solved", "Closed")),
        ),
    ),
}
