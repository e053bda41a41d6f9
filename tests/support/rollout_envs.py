"""Small environments for tests of rollouts. Nothing is registered, so no other test sees them."""

from verdictgym import Env, Outcome, QuestionEnv, Task, TaskRow, ToolSpec

GUESS = "games/GuessNumber-v0"


def guess_rows(count, **options):
    return [TaskRow(GUESS, options, seed) for seed in range(count)]


class Lookup(Env):
    """Has one tool. `hook(query)` runs inside it, and gives the observation."""

    default_turns = 3
    own_tools = (ToolSpec("search", "Look something up.", {"query": {"type": "string"}}),)

    def __init__(self, hook=lambda query: f"found {query}", **common):
        super().__init__(**common)
        self.hook = hook
        self.closed = 0

    def start(self, rng):
        return "Search, then answer yes."

    def use_tool(self, call):
        return Outcome.going(self.hook(call.arguments["query"]))

    def play(self, move):
        return Outcome.won("Right.") if move == "yes" else Outcome.lost("Wrong.")

    def close(self):
        self.closed += 1


class Sum(QuestionEnv):
    verifier = "math"

    def __init__(self, reference=None, **common):
        super().__init__(**common)
        self.reference = reference

    def pose(self, rng):
        a, b = rng.randrange(100), rng.randrange(100)
        return Task(f"{a} + {b}", a + b if self.reference is None else self.reference)
