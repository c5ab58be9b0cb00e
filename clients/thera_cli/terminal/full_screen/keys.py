"""What `?` shows."""

KEYS = """\
Everywhere
  ?                these keys           F1         the game's rules
  Ctrl-G           go to the match that the bottom line names
  Ctrl-L           the lobby            Ctrl-Q     quit

In the lobby and a tournament
  ↑ ↓, Enter       pick a line          ← →        another of the lobby's tabs
  Tab              the next field, or the standings

In your turn
  Click what is marked ● or +, or reach it with the arrows or Tab, then Enter.
  Or type a square or a whole action. Escape takes a pick back.
  Unrated against house bots, F3 or undo takes an action back, and F4 hints.

In any match
  ← →              step through it, unless you are picking
  PgUp, PgDn       step through it, even then
  Home, End        its start, and the present
  F2               the whole board and every action, as text
  Ctrl-R           resign               Ctrl-T     its tournament
  You can also type moves, resign, rematch, lobby or quit."""
