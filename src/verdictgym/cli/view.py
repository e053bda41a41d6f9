from pathlib import Path
from typing import Annotated

import typer

from verdictgym.report.viewer import SHOWN_EPISODES, write_viewer


def command(
    run: Annotated[Path, typer.Argument(metavar="DIR", help="An eval or training run.")],
    out: Annotated[Path | None, typer.Option(help="By default DIR/report.html.")] = None,
    episodes: Annotated[int, typer.Option(min=1, help="The most to include.")] = SHOWN_EPISODES,
) -> None:
    """Write one self-contained HTML page for a run, and print its path."""
    print(write_viewer(run, out, episodes=episodes))
