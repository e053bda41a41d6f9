"""What the two-player games share: seats, private news, and the built-in opponent."""

from random import Random
from typing import TYPE_CHECKING, Any, ClassVar

from verdictgym.core.env import Env
from verdictgym.core.options import check_range
from verdictgym.core.outcome import Outcome

if TYPE_CHECKING:
    from verdictgym.envs.games.self_play import SelfPlay

WIN, DRAW, LOSS = 1.0, 0.5, 0.0


class TwoPlayerGame(Env):
    """A game between seats 0 and 1. Seat 0 moves first, and is the policy's unless in self-play.

    A subclass writes its rules once, for whichever seat is `mover`, and they serve both against
    the built-in opponent and in self-play. So do `oracle_move` and `random_move`.

    Options:
        skill: how often the built-in opponent plays its best move and not a random one, from 0
            to 1. It is `difficulty` unless given.
    """

    #: What a seat earns in self-play when the other one forfeits.
    forfeit_reward: ClassVar[float] = WIN

    #: A short prompt and bare moves, in the games that offer them.
    brief = False
    #: False in self-play, where the starting position need not favour seat 0.
    solo = True
    #: The payoff that counts as success against the built-in opponent. `deal` may lower it.
    goal = WIN
    mover: int
    #: Each seat's reward, from 0 to 1, once the game is over.
    payoffs: tuple[float, float] | None

    def __init__(self, *, skill: float | None = None, **common: Any) -> None:
        super().__init__(**common)
        check_range("skill", skill, 0, 1)
        self.skill = self.difficulty if skill is None else skill

    def deal(self, rng: Random) -> None:
        """Set the starting position, and `default_turns` to the most moves a seat can need."""
        raise NotImplementedError

    def rules(self, seat: int) -> str:
        """The rules as `seat` is first told them."""
        raise NotImplementedError

    def view(self, seat: int) -> str:
        """What `seat` sees of the position."""
        raise NotImplementedError

    def apply(self, move: str) -> None:
        """Make `mover`'s move: `tell` what happened, then set `mover` or `payoffs`.

        Raise `InvalidMove` before changing state.
        """
        raise NotImplementedError

    def opponent_move(self, rng: Random) -> str:
        return self.oracle_move() if rng.random() < self.skill else self.random_move(rng)

    def oracle_move(self) -> str:
        raise NotImplementedError

    def random_move(self, rng: Random) -> str:
        raise NotImplementedError

    def self_play(self, *, retries: int = 0) -> "SelfPlay":
        """This game with both seats open. A role forfeits after `retries` + 1 invalid replies."""
        from verdictgym.envs.games.self_play import SelfPlay

        return SelfPlay(self, retries=retries)

    def tell(self, seat: int, text: str) -> None:
        """Add a line to what `seat`, and only `seat`, reads next."""
        self._news[seat].append(text)

    def finish(self, winner: int | None) -> None:
        """End the game with a winner, or in a draw."""
        self.payoffs = (DRAW, DRAW) if winner is None else (LOSS, WIN) if winner else (WIN, LOSS)
        for seat in (0, 1):
            self.tell(
                seat, "Draw." if winner is None else "You win." if seat == winner else "You lose."
            )

    def news(self, seat: int) -> str:
        """All that is new to `seat` since its last move."""
        view = [self.view(seat)] if self.payoffs is None else []
        return (" " if self.brief else "\n").join(self._news[seat] + view)

    def move(self, move: str) -> None:
        """`apply`, after which the mover's news so far counts as read."""
        unread = self._news[self.mover]
        read = len(unread)
        self.apply(move)
        del unread[:read]

    def start(self, rng: Random) -> str:
        self.mover, self.payoffs = 0, None
        self._news: tuple[list[str], list[str]] = ([], [])
        self.deal(rng)
        for seat in (0, 1):
            self._news[seat].insert(0, self.rules(seat))
        return self.news(0)

    def play(self, move: str) -> Outcome:
        self.move(move)
        while self.payoffs is None and self.mover == 1:
            self.move(self.opponent_move(self.rng))
        text = self.news(0)
        if self.payoffs is None:
            return Outcome.going(text)
        payoff = self.payoffs[0]
        return Outcome.won(text) if payoff >= self.goal else Outcome.scored(text, payoff)

    def instructions(self) -> str:
        return "" if self.brief and not self.tools else super().instructions()

    def write_move(self, move: str) -> str:
        return move if self.brief else super().write_move(move)
