"""The votes on a run's question. A voter is an opaque token, and a choice a number."""

from sqlalchemy import bindparam, delete, func, insert, select, update

from app.errors import Conflict, TooLarge
from app.storage.database import Database
from app.storage.runs import AS_SEEN, RunRow, as_seen
from app.storage.schema import runs, votes

MOST_VOTERS = 5000

OF_RUN = votes.c.run == bindparam("run_id")
OF_VOTER = OF_RUN & (votes.c.voter == bindparam("token"))
COUNT_BALLOT = update(runs).where(AS_SEEN).values(ballots=runs.c.ballots + 1)
CHOICE = select(votes.c.choice).where(OF_VOTER)
VOTERS = select(func.count()).where(OF_RUN)
TALLY = select(votes.c.choice, func.count()).where(OF_RUN).group_by(votes.c.choice)


class Votes:
    def __init__(self, database: Database) -> None:
        self._database = database

    def cast(self, run: RunRow, voter: str, choice: int) -> None:
        """In place of the voter's earlier one. The lock on the run's row orders it against others, and the reveal."""
        with self._database.write() as connection:
            if not connection.execute(COUNT_BALLOT, as_seen(run)).rowcount:
                raise Conflict("The question has just changed. Look at it again.")
            connection.execute(delete(votes).where(OF_VOTER), {"run_id": run.id, "token": voter})
            if connection.execute(VOTERS, {"run_id": run.id}).scalar_one() >= MOST_VOTERS:
                raise TooLarge(f"This question has all the {MOST_VOTERS:,} votes that it can take.")
            connection.execute(insert(votes), {"run": run.id, "voter": voter, "choice": choice})

    def choice(self, run_id: str, voter: str) -> int | None:
        with self._database.read() as connection:
            choice: int | None = connection.scalar(CHOICE, {"run_id": run_id, "token": voter})
        return choice

    def tally(self, run_id: str) -> dict[int, int]:
        with self._database.read() as connection:
            return {row[0]: row[1] for row in connection.execute(TALLY, {"run_id": run_id})}
