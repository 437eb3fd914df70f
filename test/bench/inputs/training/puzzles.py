"""Other work for CPython than that of mixture.py: queens, a maze, text, classes and arithmetic."""

import re


def queens(size: int, placed: tuple[int, ...]) -> int:
    if len(placed) == size:
        return 1
    return sum(queens(size, (*placed, column)) for column in range(size)
               if all(column != other and abs(column - other) != len(placed) - row
                      for row, other in enumerate(placed)))


def gcd(first: int, second: int) -> int:
    return gcd(second, first % second) if second else first


class Room:
    def __init__(self, name: str, before: "Room | None") -> None:
        self.name = name
        self.before = before

    def distance(self) -> int:
        return self.before.distance() + 1 if self.before else 0


def explore(size: int) -> list[Room]:
    rooms = {(0, 0): Room("start", None)}
    frontier = [(0, 0)]
    for x, y in frontier:
        for place in ((x + 1, y), (x, y + 1), (x - 1, y)):
            is_inside = 0 <= min(place) and max(place) < size
            if place not in rooms and is_inside and (x * y + x) % 11 != 7:
                rooms[place] = Room(f"room-{place[0] * 37 % 101}-{place[1]}", rooms[x, y])
                frontier.append(place)
    return list(rooms.values())


rooms = explore(70)
words: dict[str, int] = {}
for word in re.findall(r"[a-z]+-\d+", ",".join(room.name for room in rooms)):
    words[word] = words.get(word, 0) + len(word)
area = 0.0
for step in range(30000):
    area += 4 / (1 + (step / 30000) ** 2) / 30000
factorial = 1
for factor in range(1, 1500):
    factorial *= factor
print(queens(7, ()), sorted(room.distance() for room in rooms)[len(rooms) // 2],
      max(words.values()), sum(gcd(number * 7919, 104730) for number in range(20000)),
      round(area, 3), factorial * factorial % 1000003)
