"""Sokoban levels, made by pulling boxes off their goals, so that each comes with a solution."""

import heapq
from dataclasses import dataclass
from functools import lru_cache
from random import Random
from typing import Self

from verdictgym.core.errors import UsageError
from verdictgym.tasks.games.tiles import offsets, routes

_WALL_SHARE = 0.15
_MAX_DRAWS = 5_000
# A search of this many positions takes a few seconds.
_MAX_POSITIONS = 30_000


@dataclass(frozen=True, slots=True)
class Position:
    side: int
    floor: frozenset[int]
    goals: frozenset[int]
    boxes: frozenset[int]
    player: int

    def after(self, move: str) -> Self | None:
        """The position that a move leads to, or None if something is in the way."""
        offset = offsets(self.side)[move]
        tile, boxes = self.player + offset, self.boxes
        if tile in boxes:
            if tile + offset in boxes or tile + offset not in self.floor:
                return None
            boxes = boxes ^ {tile, tile + offset}
        elif tile not in self.floor:
            return None
        return type(self)(self.side, self.floor, self.goals, boxes, tile)

    def is_cornered(self, box: int) -> bool:
        """Whether a box here could never move again, though it is not on a goal."""
        floor, side = self.floor, self.side
        return not (
            box in self.goals
            or (box - 1 in floor and box + 1 in floor)
            or (box - side in floor and box + side in floor)
        )


def generate(rng: Random, side: int, boxes: int, pushes: int) -> tuple[Position, tuple[str, ...]]:
    """A level with no box on a goal, and a solution that has up to `pushes` pushes a box."""
    inside = [row * side + column for row in range(1, side - 1) for column in range(1, side - 1)]
    for _ in range(_MAX_DRAWS):
        tiles = rng.sample(inside, len(inside) - round(_WALL_SHARE * len(inside)))
        floor, goals = frozenset(tiles), tiles[:boxes]
        pulled = _pull_away(rng, side, floor, goals, tiles[boxes], pushes)
        if pulled is not None:
            return pulled
    raise UsageError("So many boxes leave no room to move. Lower 'boxes', or raise 'side'.")


def _pull_away(
    rng: Random, side: int, floor: frozenset[int], goals: list[int], player: int, pushes: int
) -> tuple[Position, tuple[str, ...]] | None:
    boxes, steps = goals.copy(), offsets(side)
    # Each entry is a box's tile before a push, and the push; they are solved in reverse order.
    pulls: list[tuple[int, str]] = []
    made: list[list[int]] = [[] for _ in goals]
    reach, last = routes(side, player, floor, boxes), None
    for _ in range(pushes * len(goals)):
        options = [
            (index, move)
            for index, box in enumerate(boxes)
            if len(made[index]) < pushes
            for move, offset in steps.items()
            if box - offset in reach
            and box - 2 * offset in reach
            and -offset not in made[index]  # a box never doubles back, so no push is wasted
        ]
        if not options:
            break
        # Keeping to one box while it can move spares the solution long walks between boxes.
        index, move = rng.choice([option for option in options if option[0] == last] or options)
        last = index
        made[index].append(steps[move])
        boxes[index] -= steps[move]
        pulls.append((boxes[index], move))
        reach = routes(side, boxes[index] - steps[move], floor, boxes)
    if not set(goals).isdisjoint(boxes):
        return None
    level = Position(side, floor, frozenset(goals), frozenset(boxes), rng.choice(list(reach)))
    solution: list[str] = []
    player, standing = level.player, set(boxes)
    for box, move in reversed(pulls):
        behind = box - steps[move]
        if player != behind:
            solution += routes(side, player, floor, standing)[behind]
        solution.append(move)
        player = box
        standing ^= {box, box + steps[move]}
        if standing == level.goals:
            break
    return level, tuple(solution)


@lru_cache(maxsize=256)
def solve(start: Position) -> tuple[str, ...] | None:
    """A short solution, by best-first search over pushes; None if none was found."""
    side, steps = start.side, offsets(start.side)
    distance = {
        tile: min(abs(tile // side - g // side) + abs(tile % side - g % side) for g in start.goals)
        for tile in start.floor
        if not start.is_cornered(tile)
    }
    queue: list[tuple[int, tuple[str, ...], int, frozenset[int]]] = [
        (0, (), start.player, start.boxes)
    ]
    seen = set()
    while queue and len(seen) < _MAX_POSITIONS:
        _, moves, player, boxes = heapq.heappop(queue)
        if boxes == start.goals:
            return moves
        if (player, boxes) in seen:
            continue
        seen.add((player, boxes))
        reach = routes(side, player, start.floor, boxes)
        for box in boxes:
            for move, offset in steps.items():
                if box - offset in reach and box + offset in distance and box + offset not in boxes:
                    pushed = boxes ^ {box, box + offset}
                    longer = (*moves, *reach[box - offset], move)
                    estimate = len(longer) + 2 * sum(distance.get(tile, 0) for tile in pushed)
                    heapq.heappush(queue, (estimate, longer, box, pushed))
    return None
