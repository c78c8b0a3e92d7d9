"""A queue of jobs, which take turns at work."""

import threading
from dataclasses import dataclass, field

from app.errors import TooMany, Unavailable

TURNS = 2  # so that one key, which gets one at a time, never holds them all
KEYS_TO_FILL = 4  # one key may take a quarter of the room


@dataclass(eq=False)
class Ticket:
    client: object
    arrived: float
    cells: int  # of work still to do
    called: threading.Event = field(default_factory=threading.Event)


class Queue:
    """A free turn goes alternately to the smallest job and to the oldest, so that none waits for ever."""

    def __init__(self, jobs: str, room: int) -> None:
        self._jobs, self.room = jobs, room
        self.working: list[Ticket] = []
        self.waiting: list[Ticket] = []
        self._by_size = False
        self._lock = threading.Lock()

    def join(self, ticket: Ticket, is_new: bool) -> None:
        """A job that comes back for its next turn is never refused."""
        with self._lock:
            if is_new:
                self._check_room(ticket.client)
            self.waiting.append(ticket)
            self._call_next()

    def leave(self, ticket: Ticket) -> None:
        with self._lock:
            (self.working if ticket in self.working else self.waiting).remove(ticket)
            self._call_next()

    def ahead_of(self, ticket: Ticket) -> int:
        """How many jobs are at work, or wait and came earlier."""
        with self._lock:
            return len(self.working) + sum(other.arrived < ticket.arrived for other in self.waiting)

    def _check_room(self, client: object) -> None:
        tickets, share = self.working + self.waiting, self.room // KEYS_TO_FILL
        if sum(ticket.client == client for ticket in tickets) >= share:
            raise TooMany(f"You have {share} {self._jobs} under way already. Wait for one to finish, or stop one.")
        if len(tickets) >= self.room:
            raise Unavailable(f"The server has {self.room} {self._jobs} under way already. Try again in a moment.")

    def _call_next(self) -> None:
        if len(self.working) == TURNS:
            return
        served = {ticket.client for ticket in self.working}
        if ready := [ticket for ticket in self.waiting if ticket.client not in served]:
            self._by_size = not self._by_size
            chosen = min(ready, key=lambda ticket: (ticket.cells if self._by_size else 0, ticket.arrived))
            self.waiting.remove(chosen)
            self.working.append(chosen)
            chosen.called.set()
            self._call_next()
