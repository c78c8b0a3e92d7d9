"""Routes for sharing a run, following it, and asking the room."""

from operator import not_

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from app.classroom.events import event, event_stream
from app.classroom.hand_ins import LONGEST_NAME, HandIns
from app.classroom.service import Classroom
from app.runs import service as runs
from app.runs.join_codes import class_for
from app.runs.leading import led_class
from app.runs.live import Feed
from app.runs.query import ViewQuery
from app.runs.schemas import UNREVISED, OwnerKey, Revised, Run
from app.runs.services import App, Services
from app.runs.view import View
from app.web import Caller, WhileConnected
from engine import Ensemble, Input, Job, Part, Score

router = APIRouter(tags=["Classroom"])


class ForkRequest(Revised):
    step: int | None = Field(None, description="Copy the tree as it was after this step; by default, as it is.")


class AskRequest(Revised):
    node: int | None = Field(None, description="An undecided node; by default the next that growth would split.")


class ApplyRequest(Revised):
    attribute: str | None = Field(None, description="Which of those with the most votes, if they tie.")


class VoteRequest(Input):
    model_config = ConfigDict(json_schema_extra={"examples": [{"attribute": "Outlook"}]})

    attribute: str
    question: str | None = Field(None, description="If given and not the open question's id, the reply is 409.")


AS_IT_IS, NEXT_SPLIT, MOST_VOTES = ForkRequest(), AskRequest(), ApplyRequest()


class Question(BaseModel):
    id: str
    member: int | None = Field(description="In an ensemble, the tree that has the node: always the newest.")
    node: int
    options: list[str] = Field(description="The attributes that can be voted for; in a forest, those drawn.")
    revealed: bool
    votes: dict[str, int] | None = Field(description="For the owner, and for everyone once revealed.")
    owner_key: OwnerKey = None

    @classmethod
    def of(cls, app: Services, caller: str | None, run: runs.Run, owner_key: str | None = None) -> "Question":
        poll = Classroom(app).poll(caller, run)
        votes = {option.attribute: option.votes for option in poll.options}
        return cls(
            id=poll.question.id,
            member=run.model.newest.number if isinstance(run.model, Ensemble) else None,
            node=poll.question.node,
            options=list(votes),
            revealed=poll.question.revealed,
            votes=votes if poll.counted else None,
            owner_key=owner_key,
        )


class Update(BaseModel):
    run: Run
    question: Question | None
    presenting: bool = Field(False, exclude_if=not_)  # viewers then get no further than the projector
    class_run: str | None = Field(None, exclude_if=not_)  # the other run that its class has gone on to


class BringRequest(Input):
    code: str = Field("", description="The join code of one of the caller's classes. By default, this run's.")


class HandInRequest(Input):
    name: str = Field("", description=f"Optional. Its first {LONGEST_NAME} characters are kept.")


ITS_OWN, ANONYMOUS = BringRequest(), HandInRequest()


class Receipt(BaseModel):
    id: str
    name: str
    step: int


class HandIn(Receipt):
    method: str
    leaves: int
    part: Part = Field(description="Whose rows are scored.")
    score: Score
    optimistic: bool
    differs: list[str] = Field(description="Which of `rows`, `target` and `metric` are not those of this run's score.")


class HandInList(BaseModel):
    hand_ins: list[HandIn]


@router.post("/runs/{run_id}/share")
def share_run(app: App, caller: Caller, run_id: str, body: Revised = UNREVISED) -> Run:
    """Let anyone with its id or `join_code` read it, follow it and fork it."""
    return Run.of(Classroom(app).share(caller.owner, run_id, body.revision))


@router.delete("/runs/{run_id}/share")
def withdraw_run(app: App, caller: Caller, run_id: str, revision: int | None = None) -> Run:
    """Make it private again, with the runs that its class followed to. The code is void for good; forks stay."""
    return Run.of(Classroom(app).withdraw(caller.owner, run_id, revision))


@router.post("/runs/{run_id}/fork", status_code=201)
def fork_run(request: Request, app: App, caller: Caller, run_id: str, body: ForkRequest = AS_IT_IS) -> Run:
    """The caller's own private copy. While it exists, the caller may start other runs on its data set."""
    code = class_for(app.runs.watch(caller.owner, run_id).row, request)
    return Run.of(app.runs.fork(caller.ensure(), run_id, body.step, body.revision, code), caller.new_key)


@router.get("/join/{code}")
def join_run(app: App, caller: Caller, code: str) -> Run:
    """The shared run that has this join code or, if its class has moved on, the run that it is at."""
    return Run.of(app.runs.watch(caller.owner, Classroom(app).place(code).id))


@router.post("/runs/{run_id}/class")
def bring_class(request: Request, app: App, caller: Caller, run_id: str, body: BringRequest = ITS_OWN) -> Run:
    """Move a class to this run, which shares it under that class's code."""
    view = View(request, app, app.runs.open(caller.owner, run_id, "change"), ViewQuery(), is_owner=True)
    return Run.of(Classroom(app).bring(view, body.code).run)


@router.get(
    "/runs/{run_id}/events",
    response_class=Response,
    responses={200: {"content": {"text/event-stream": {"schema": {"type": "string"}}}}},
)
def follow_run(app: App, caller: Caller, run_id: str) -> Response:
    """Server-sent events: `run`, with `{run, question}`, at once and after every change; at last `withdrawn`."""
    is_owner = app.runs.watch(caller.owner, run_id).row.owner == caller.owner
    who = caller.owner if is_owner else None

    def make() -> bytes:
        run = app.runs.watch(who, run_id)
        place = app.store.classes.place(run.row.codes[0]) if run.row.shared else None
        update = Update(
            run=Run.of(run),
            question=Question.of(app, who, run) if run.row.question else None,
            presenting=run.row.is_presented,
            class_run=place.id if place and place.id != run_id else None,
        )
        return event("run", update.model_dump_json())

    return event_stream(app.live, Feed(run_id, ("api", who), is_owner, make))


@router.post("/runs/{run_id}/question", status_code=201)
def ask_question(app: App, caller: Caller, run_id: str, body: AskRequest = NEXT_SPLIT) -> Question:
    """Ask the room for a split. Until the reveal, viewers can read only the run, its tree and the question."""
    return Question.of(app, caller.owner, Classroom(app).ask(caller.owner, run_id, body.node, body.revision))


@router.get("/runs/{run_id}/question")
def get_question(app: App, caller: Caller, run_id: str) -> Question:
    return Question.of(app, caller.owner, app.runs.watch(caller.owner, run_id))


@router.delete("/runs/{run_id}/question", status_code=204)
def dismiss_question(app: App, caller: Caller, run_id: str, revision: int | None = None) -> None:
    """Any change to the tree ends the question too."""
    Classroom(app).dismiss(caller.owner, run_id, revision)


@router.post("/runs/{run_id}/question/vote")
def cast_vote(app: App, caller: Caller, run_id: str, body: VoteRequest) -> Question:
    """One vote a key. Voting again replaces it."""
    run = Classroom(app).vote(caller.ensure(), run_id, body.attribute, body.question)
    return Question.of(app, caller.owner, run, caller.new_key)


@router.post("/runs/{run_id}/question/reveal")
def reveal_question(app: App, caller: Caller, run_id: str, body: Revised = UNREVISED) -> Question:
    """Close the vote, and open the tally, the scores and forking to viewers."""
    return Question.of(app, caller.owner, Classroom(app).reveal(caller.owner, run_id, body.revision))


@router.post("/runs/{run_id}/question/apply")
def apply_question(app: App, caller: Caller, run_id: str, body: ApplyRequest = MOST_VOTES) -> Run:
    """Split the node on the attribute with the most votes."""
    return Run.of(Classroom(app).apply(caller.owner, run_id, body.attribute, body.revision))


@router.put("/runs/{run_id}/hand-in")
async def hand_in_fork(
    app: App, caller: Caller, wait: WhileConnected, run_id: str, body: HandInRequest = ANONYMOUS
) -> Receipt:
    """Give the lecturer a snapshot of the caller's fork, in place of any that they gave that class before."""
    row = await wait(lambda job: HandIns(app).hand_in(caller.owner, run_id, body.name, job))
    return Receipt(id=row.id, name=row.name, step=row.about["step"])


@router.delete("/runs/{run_id}/hand-in", status_code=204)
def take_back_fork(app: App, caller: Caller, run_id: str) -> None:
    """A copy that the lecturer has projected stays theirs."""
    HandIns(app).take_back(caller.owner, run_id)


@router.get("/runs/{run_id}/hand-ins")
def list_hand_ins(app: App, caller: Caller, run_id: str) -> HandInList:
    """Those of this run's class, best first."""
    received = HandIns(app).received(app.runs.open(caller.owner, run_id, "change"))
    return HandInList(
        hand_ins=[
            HandIn(id=each.row.id, name=each.row.name, differs=each.differs, **dict(each.snapshot)) for each in received
        ]
    )


@router.post("/runs/{run_id}/hand-ins/{hand_in}/project")
async def project_hand_in(
    request: Request, app: App, caller: Caller, wait: WhileConnected, run_id: str, hand_in: str
) -> Run:
    """The lecturer's own copy of it, to which the class moves."""

    def work(job: Job) -> Run:
        run = app.runs.open(caller.owner, run_id, "change")
        view = View(request, app, HandIns(app).copy(run, hand_in, job), ViewQuery(), is_owner=True)
        return Run.of(Classroom(app).bring(view, led_class(run.row)).run)

    return await wait(work)
