"""The slips of a first day get a message that names the cause and the cure."""

COUNTS = [3, 1, 4, 1, 5, 9, 2, 6, 5, 3]
