import json
from typing import Annotated

import typer

from verdictgym.core.registry import list_envs


def command(
    domain: Annotated[str | None, typer.Option(help="Only this domain.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON array.")] = False,
) -> None:
    """List the registered environments."""
    specs = list_envs(domain)
    if as_json:
        print(json.dumps([{"id": s.id, "domain": s.domain, "tags": s.tags} for s in specs]))
        return
    width = max(len(spec.id) for spec in specs)
    for spec in specs:
        print(f"{spec.id:{width}}  {', '.join(spec.tags)}".rstrip())
