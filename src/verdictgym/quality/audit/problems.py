"""Checks on the problems: that they keep their solutions, vary, and stay in one split."""

import re
from collections.abc import Iterator, Mapping

from verdictgym.core.env import Env
from verdictgym.quality.audit.card import Finding
from verdictgym.quality.audit.episodes import Episode, Subject, at_random, oracle
from verdictgym.quality.audit.exploits import final_move

# A short solution such as "3" turns up in text by coincidence. It leaks when it is in this much
# more of its own episodes than of other episodes.
_LEAK_MARGIN = 0.4
# A solution of this length is no coincidence, unless other episodes show it too.
_TELLING_LENGTH = 12
_MIN_DISTINCT_SHARE = 0.5
# One-turn environments are given more, to see what a wrong answer is told.
_FEEDBACK_TURNS = 3
_OWN_INFO = ("turn", "valid", "rewards")


def leak_findings(subject: Subject, solved: list[Episode]) -> Iterator[Finding]:
    with subject.make() as env:
        declared = type(env.unwrapped).hidden_solution is not Env.hidden_solution  # type: ignore[attr-defined]
        env.reset(**solved[0].row.reset_arguments)
        if env.max_turns == 1 and "max_turns" in subject.takes:
            subject = subject.but(max_turns=_FEEDBACK_TURNS)
    pairs = []
    for played, by_oracle in zip(subject.play(at_random), solved, strict=True):
        solution = played.solution
        if not declared and by_oracle.success and len(by_oracle.actions) == 1:
            solution = final_move(by_oracle)
        if solution:
            pairs.append((solution, played))
    own = [(solution, episode) for solution, episode in pairs if _shows(episode, solution)]
    others = [episode for _, episode in pairs[1:] + pairs[:1]]
    elsewhere = sum(_shows(other, s) for (s, _), other in zip(pairs, others, strict=True))
    telling = [pair for pair in own if len(pair[0]) >= _TELLING_LENGTH and not elsewhere]
    if telling or len(own) - elsewhere > _LEAK_MARGIN * len(pairs):
        solution, episode = (telling or own)[0]
        message = (
            f"The solution shows before the end in {len(own)} of {len(pairs)} episodes, "
            f"here {solution!r:.80}."
        )
        yield Finding.of("leak", message, episode)


def variety_findings(subject: Subject, solved: list[Episode]) -> Iterator[Finding]:
    problems = _by_problem(solved)
    if len(problems) < _MIN_DISTINCT_SHARE * len(solved):
        message = f"Only {len(problems)} of {len(solved)} problems are distinct."
        yield Finding.of(
            "variety", f"{message} Widen the generator, or tag it no-split.", solved[0]
        )
    if "split" in subject.takes:
        other = "train" if subject.options.get("split") == "test" else "test"
        held_out = subject.but(split=other).play(oracle)
        if crashed := next((episode for episode in held_out if episode.crash), None):
            yield Finding.of("split", f"The {other} split failed. {crashed.crash}", crashed)
        for problem, episode in _by_problem(held_out).items():
            if problem in problems:
                message = (
                    f"This problem is in both splits (seed {problems[problem].row.seed} in the "
                    "other). Have problem_key return what identifies it, and nothing else."
                )
                yield Finding.of("split", message, episode)
                return


def _by_problem(solved: list[Episode]) -> Mapping[tuple[str, ...], Episode]:
    """Problems are told apart by how they play, since `problem_key` is what is on trial."""
    return {(e.prompt, *e.actions, *(step[0] for step in e.steps)): e for e in solved}


def _shows(episode: Episode, solution: str) -> bool:
    pattern = re.compile(rf"(?<![\w.-]){re.escape(solution)}(?!\w|\.\d)", re.IGNORECASE)
    shown = [("", episode.prompt, episode.first_info)]
    for action, (text, _, terminated, truncated, info) in zip(
        episode.actions, episode.steps, strict=False
    ):
        if not (terminated or truncated):
            shown.append((action, text, info))
    for action, text, info in shown:
        if pattern.search(action):
            return False  # from here on, it may be the policy's own words that come back
        extras = [str(value) for name, value in info.items() if name not in _OWN_INFO]
        if any(map(pattern.search, [text, *extras])):
            return True
    return False
