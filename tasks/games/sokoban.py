"""Sokoban levels, made by pulling boxes off their goals, so that each comes with a solution."""

import heapq
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from random import Random
from typing import Self

from verdictgym.core.errors import UsageError
from verdictgym.tasks.games.tiles import offsets, routes

_WALL_SHARE = 0.15
_MAX_DRAWS = 5_000
# Off the known solution the oracle searches at every push, so it gives up within about 0.1 s.
_MAX_POSITIONS = 500

#: A box's tile, and the way it is pushed.
Push = tuple[int, str]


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
    pulls: list[Push] = []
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
    return level, _moves(level, reversed(pulls))


def solve(position: Position, level: Position, solution: tuple[str, ...]) -> tuple[str, ...] | None:
    """The rest of the level's known solution, or else a searched one; None if none was found."""
    waypoints = _waypoints(level, solution)
    if position in waypoints:
        return solution[waypoints[position] :]
    region = routes(position.side, position.player, position.floor, position.boxes)
    rejoined = [
        region[known.player] + solution[made:]
        for known, made in waypoints.items()
        if known and known.boxes == position.boxes and known.player in region
    ]
    if rejoined:
        return min(rejoined, key=len)
    # Walking does not change what can be pushed, so one search serves the player's whole region.
    pushes = _search(replace(position, player=min(region)))
    return None if pushes is None else _moves(position, pushes)


def _moves(start: Position, pushes: Iterable[Push]) -> tuple[str, ...]:
    """The pushes with the walks between them, up to the first time that the level is solved."""
    moves: list[str] = []
    player, boxes = start.player, set(start.boxes)
    for box, move in pushes:
        offset = offsets(start.side)[move]
        if player != box - offset:
            moves += routes(start.side, player, start.floor, boxes)[box - offset]
        moves.append(move)
        player = box
        boxes ^= {box, box + offset}
        if boxes == start.goals:
            break
    return tuple(moves)


@lru_cache(maxsize=64)
def _waypoints(level: Position, solution: tuple[str, ...]) -> dict[Position | None, int]:
    """The most moves after which the solution is in each of its positions."""
    found = {}
    position: Position | None = level
    for made, move in enumerate(solution):
        found[position] = made
        position = position and position.after(move)
    return found


def _pushes_to_a_goal(level: Position) -> dict[int, int]:
    """For each tile from which a lone box can reach a goal, the fewest pushes that it takes."""
    found = dict.fromkeys(level.goals, 0)
    queue = list(found)
    for tile in queue:
        for offset in offsets(level.side).values():
            before = tile - offset
            if before not in found and before in level.floor and before - offset in level.floor:
                found[before] = found[tile] + 1
                queue.append(before)
    return found


@lru_cache(maxsize=1024)
def _search(start: Position) -> tuple[Push, ...] | None:
    """Best-first search, which favours nearness to the goals over a short solution."""
    distance, steps = _pushes_to_a_goal(start), offsets(start.side).items()
    if not start.boxes <= distance.keys():
        return None
    queue: list[tuple[int, tuple[Push, ...], int, frozenset[int]]] = []
    queue.append((0, (), start.player, start.boxes))
    seen: set[tuple[int, frozenset[int]]] = set()
    while queue and len(seen) < _MAX_POSITIONS:
        _, pushes, player, boxes = heapq.heappop(queue)
        if boxes == start.goals:
            return pushes
        reach = routes(start.side, player, start.floor, boxes)
        if (state := (min(reach), boxes)) in seen:
            continue
        seen.add(state)
        for box in boxes:
            for move, offset in steps:
                if box - offset in reach and box + offset in distance and box + offset not in boxes:
                    pushed = boxes ^ {box, box + offset}
                    far = sum(map(distance.__getitem__, pushed)) + len(pushed - start.goals)
                    heapq.heappush(
                        queue, (len(pushes) + 3 * far, (*pushes, (box, move)), box, pushed)
                    )
    return None
