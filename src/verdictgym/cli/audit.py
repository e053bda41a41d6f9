import json
import sys
from typing import Annotated

import typer

from verdictgym.cli.arguments import Options, parse_options
from verdictgym.core.errors import UsageError
from verdictgym.core.registry import list_envs
from verdictgym.quality.audit import DEFAULT_SEEDS, audit


def command(
    ids: Annotated[
        list[str] | None,
        typer.Argument(metavar="[ID...]", help="By default, all that run with no options."),
    ] = None,
    option: Options = None,
    seeds: Annotated[int, typer.Option(help="Problems at each difficulty.")] = DEFAULT_SEEDS,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON array.")] = False,
) -> None:
    """Check that environments' rewards are honest. Exits with 1 on a finding."""
    options = parse_options(option)
    if "seeds" in options:
        raise UsageError("Give the number of seeds as --seeds N, not with -o.")
    ids = ids or [spec.id for spec in list_envs() if spec.runs_offline]
    cards = []
    for number, env_id in enumerate(ids, 1):
        print(f"[{number}/{len(ids)}] auditing {env_id}", file=sys.stderr)
        cards.append(audit(env_id, seeds=seeds, **options))
        if not as_json:
            print(cards[-1], flush=True)
    if as_json:
        print(json.dumps([card.to_dict() for card in cards], default=repr))
    if not all(card.passed for card in cards):
        raise typer.Exit(1)
