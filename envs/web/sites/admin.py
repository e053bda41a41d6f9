"""The back office: signing in, tables of records, and forms that check what they are given."""

import html
import re
from collections.abc import Iterable, Mapping
from decimal import Decimal

from markupsafe import Markup

from verdictgym.envs.web.messages import Response
from verdictgym.envs.web.sites.site import Site, Visit, paginate, redirect, route, whole_number
from verdictgym.tasks.web.admin import AdminTask
from verdictgym.tasks.web.admin_tables import TABLES, Field, Record

_PAGE_SIZE = 20
_MAX_TEXT = 80
_EMAIL = re.compile(r"[^@\s]+@[^@\s.]+(?:\.[^@\s.]+)+")
_PRICE = re.compile(r"\$?([0-9]{1,6}(?:\.[0-9]{1,2})?)")
_TABLE = f"/({'|'.join(TABLES)})"
_RECORD = _TABLE + "/([0-9]{1,9})"


class AdminSite(Site):
    """`tables` holds each table's records by id."""

    shapes = TABLES

    def __init__(self, task: AdminTask) -> None:
        super().__init__()
        self.name = task.name
        self.task = task
        self.tables = {name: dict(enumerate(rows, 1)) for name, rows in task.records.items()}
        self._last_ids = {name: len(rows) for name, rows in task.records.items()}

    def find(self, table: str, key: str) -> int | None:
        """The id of the record whose first field is `key`."""
        return next((id for id, record in self.tables[table].items() if record[0] == key), None)

    def dispatch(self, visit: Visit) -> Response:
        if visit.session.user is None and visit.path != "/login":
            return redirect(visit, "/login")
        return super().dispatch(visit)

    def not_found(self, visit: Visit) -> Response:
        return self.render(visit, "not_found.html", 404, layout="admin/layout.html")

    def _login(self, visit: Visit) -> Response:
        if visit.session.user:
            return redirect(visit, "/")
        if visit.method == "GET":
            return self.render(visit, "admin/login.html", errors=[])
        given = visit.fields.get("username"), visit.fields.get("password")
        if given != (self.task.username, self.task.password):
            return self.render(
                visit, "admin/login.html", 422, errors=["Wrong username or password."]
            )
        visit.session.user = self.task.username
        return redirect(visit, "/", f"Signed in as {self.task.username}.")

    def _logout(self, visit: Visit) -> Response:
        visit.session.user = None
        return redirect(visit, "/login", "You have signed out.")

    def _home(self, visit: Visit) -> Response:
        return self.render(visit, "admin/home.html")

    def _list(self, visit: Visit, table: str) -> Response:
        query = visit.fields.get("q", "").casefold()
        rows = list(self.tables[table].items())
        if query:
            rows = [row for row in rows if query in "\n".join(row[1]).casefold()]
        listing = paginate(visit, rows, _PAGE_SIZE)
        shown = _table_rows(table, listing.rows)
        return self.render(visit, "admin/list.html", table=table, listing=listing, rows=shown)

    def _form(self, visit: Visit, table: str, number: str | None = None) -> Response:
        id, records, shape = whole_number(number), self.tables[table], TABLES[table]
        if id is not None and id not in records:
            return self.not_found(visit)
        values = visit.fields
        errors: list[str] = []
        if visit.method == "GET":
            names = [field.name for field in shape.fields]
            values = dict(zip(names, records[id], strict=True)) if id else {}
        else:
            record, errors = self._validated(table, id, values)
            if not errors:
                if id is None:
                    id = self._last_ids[table] = self._last_ids[table] + 1
                records[id] = record
                return redirect(visit, f"/{table}", f"Saved the {shape.noun} {record[0]}.")
        status = 422 if errors else 200
        return self.render(
            visit, "admin/form.html", status, table=table, id=id, values=values, errors=errors
        )

    def _delete(self, visit: Visit, table: str, number: str) -> Response:
        record = self.tables[table].get(int(number))
        if record is None:
            return self.not_found(visit)
        errors = []
        if visit.method == "POST":
            if not self._has_tickets(table, record):
                del self.tables[table][int(number)]
                return redirect(
                    visit, f"/{table}", f"Deleted the {TABLES[table].noun} {record[0]}."
                )
            errors = ["A customer who has tickets cannot be deleted."]
        status = 422 if errors else 200
        return self.render(
            visit, "admin/delete.html", status, table=table, record=record, errors=errors
        )

    def _validated(
        self, table: str, id: int | None, values: Mapping[str, str]
    ) -> tuple[Record, list[str]]:
        shape, cleaned, errors = TABLES[table], [], []
        for field in shape.fields:
            try:
                cleaned.append(self._cleaned(field, values.get(field.name, "")))
            except ValueError as error:
                errors.append(f"{field.label} {error}.")
        if errors:
            return (), errors
        if self.find(table, cleaned[0]) not in (None, id):
            errors.append(f"Another {shape.noun} has that {shape.fields[0].name}.")
        old = self.tables[table][id] if id else None
        if old and old[0] != cleaned[0] and self._has_tickets(table, old):
            errors.append("The email of a customer who has tickets cannot be changed.")
        return tuple(cleaned), errors

    def _cleaned(self, field: Field, text: str) -> str:
        """The value as it is stored, so that 7.5 and $7.50 are one price; else `ValueError`."""
        if field.kind == "checkbox":
            return "yes" if text else "no"
        if not text or (field.choices and text not in field.choices):
            raise ValueError("is required")
        if len(text) > _MAX_TEXT:
            raise ValueError(f"must be at most {_MAX_TEXT} characters")
        if field.kind == "count":
            if whole_number(text) is None:
                raise ValueError("must be a whole number, 0 or more")
            return str(int(text))
        if field.kind == "price":
            if not (price := _PRICE.fullmatch(text)):
                raise ValueError("must be an amount, such as 19.90")
            return f"{Decimal(price[1]):.2f}"
        if field.kind == "email" and not _EMAIL.fullmatch(text):
            raise ValueError("must be an address, such as name@example.com")
        if field.kind == "customer" and self.find("customers", text.lower()) is None:
            raise ValueError("must be that of an existing customer")
        return text.lower() if field.kind in ("email", "customer") else text

    def _has_tickets(self, table: str, record: Record) -> bool:
        column = TABLES["tickets"].index_of("customer")
        tickets = self.tables["tickets"].values()
        return table == "customers" and any(ticket[column] == record[0] for ticket in tickets)

    routes = (
        route("GET", "/", _home),
        route("GET", "/login", _login),
        route("POST", "/login", _login),
        route("POST", "/logout", _logout),
        route("GET", _TABLE, _list),
        route("GET", _TABLE + "/new", _form),
        route("POST", _TABLE + "/new", _form),
        route("GET", _RECORD + "/edit", _form),
        route("POST", _RECORD + "/edit", _form),
        route("GET", _RECORD + "/delete", _delete),
        route("POST", _RECORD + "/delete", _delete),
    )


def _table_rows(table: str, records: Iterable[tuple[int, Record]]) -> Markup:
    """A template's loop over these cells took most of the time of a step."""
    rows = []
    for id, record in records:
        # No stored value has a line break.
        cells = html.escape("\n".join(record)).replace("\n", "</td><td>")
        rows.append(
            f'<tr><td>{cells}</td><td class="actions"><a href="/{table}/{id}/edit">Edit</a> '
            f'<a href="/{table}/{id}/delete">Delete</a></td></tr>'
        )
    return Markup("\n".join(rows))
