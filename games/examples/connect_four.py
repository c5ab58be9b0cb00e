from thera_games.generic import GenericGame, Picture, SeatLabel, grid, ranked

WIDTH, HEIGHT, DISCS = 7, 6, "xo"
LINES = [
    [(column + step * right, row + step * up) for step in range(4)]
    for column in range(WIDTH)
    for row in range(HEIGHT)
    for right, up in [(1, 0), (0, 1), (1, 1), (1, -1)]
    if column + 3 * right < WIDTH and 0 <= row + 3 * up < HEIGHT
]


class ConnectFour(GenericGame):
    """Take turns to drop a disc into a column, a to g. It falls as far as it can.

    The first to have four in a line, across, up or diagonally, wins. A full board is a draw.
    """

    name = "connect_four"
    summary = "Drop discs into seven columns, and be the first with four in a line."
    all_actions = "abcdefg"
    longest_match = WIDTH * HEIGHT
    seat_labels = (SeatLabel("Blue", "blue"), SeatLabel("Red", "red"))
    starting_seat = 0

    def setup(self, rules, chance):
        return {"columns": [""] * WIDTH}  # Each column's discs, from the bottom up.

    def to_move(self, position):
        return len("".join(position["columns"])) % 2

    def legal(self, position):
        columns = zip(self.all_actions, position["columns"], strict=True)
        return [action for action, discs in columns if len(discs) < HEIGHT]

    def play(self, position, action, chance):
        columns = list(position["columns"])
        columns[self.all_actions.index(action)] += DISCS[self.to_move(position)]
        return {"columns": columns}

    def outcome(self, position):
        board = [discs.ljust(HEIGHT) for discs in position["columns"]]
        for (a, b), (c, d), (e, f), (g, h) in LINES:
            if " " != board[a][b] == board[c][d] == board[e][f] == board[g][h]:
                return ranked([disc == board[a][b] for disc in DISCS], "four in a line")
        return None if self.legal(position) else ranked([0, 0], "full board")

    def picture(self, view):
        columns = [discs.ljust(HEIGHT, ".")[::-1] for discs in view.data["columns"]]
        cells = grid(zip(*columns, strict=True), {"x": "blue", "o": "red"})
        # A click anywhere in a column picks the cell to which the disc would fall.
        lowest = {cell.x: cell.name for cell in cells if not cell.piece}
        return Picture([cell._replace(stands_for=lowest.get(cell.x, "")) for cell in cells])

    def cells(self, position, action):
        return [f"{action}{len(position['columns'][self.all_actions.index(action)]) + 1}"]
