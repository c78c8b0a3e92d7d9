"""Bagging and forests: a tree's bootstrap sample, its vote, and the rows that it left out."""

import numpy as np

from app.explanations.arithmetic.expressions import (
    ONE,
    Equation,
    Expression,
    Name,
    Power,
    count,
    figure,
    minus,
    share,
    times,
    total,
)
from app.explanations.between.steps import MOST_LISTED, Column, Working
from app.explanations.between.voting import VotingSteps
from app.explanations.blocks import Block, Grid
from engine import Bagging, Floats, Ints, cached_property

MOST_TIMES = 5  # rows drawn at least so often are counted together


class BaggingSteps(VotingSteps):
    method: Bagging
    titles = "Sample", "Vote"

    def starts(self) -> str:
        return "draws its rows"

    def joins(self) -> str:
        return f"joins the {'average' if self.task.regression else 'vote'}"

    def start(self) -> Working:
        fmt, counts, out, rows = self.fmt, self._counts, float(self._left_out.sum()), self.data.n
        source = f"from the {fmt.count(rows)} training rows"
        if self.task.settings.samples:
            how = f"Its bootstrap sample is given: {fmt.counted(counts.sum(), 'draw')} {source}."
        else:
            how = f"Its bootstrap sample is {fmt.counted(self._draws, 'draw')} {source}, with replacement."
        left = f"{fmt.counted(out, 'row')} {'is' if out == 1 else 'are'} never drawn, and so out of bag."
        blocks: list[Block] = [
            *([] if self.task.weight_name else [self._sample()]),
            Equation(Name("Share", "out"), share(out, rows), figure(out / rows), "Out of bag"),
            *self._expected(),
            self._how_counted(),
        ]
        drawn = self.column("Times drawn", counts[self.rows], fmt.count, fmt.count(counts.sum()))
        missed = self.column("Out of bag", self._left_out[self.rows], fmt.count, fmt.count(out))
        columns = [drawn, missed] if self.task.weight_name else [drawn]
        table = self.table("The rows out of bag are shaded", columns, counts[self.rows] == 0)
        return Working(f"{how} {left if out else 'Every row is drawn, so none is out of bag.'}", blocks, [table])

    def join(self) -> Working:
        fmt, out, target = self.fmt, self._out, self.task.target
        others = f"each of the {self.number:,} trees" if self.number > 1 else "the tree"
        sentence = f"It counts as much as {others} before it." if self.number else "So far it is the only tree."
        blocks = self.added_vote()
        if len(out):
            data = self.data.resized(self._left_out)
            predicted = self.ensemble.member(self.number).route(data.attributes).value
            losses, own = target.losses(predicted, data.target), fmt.counted(data.n, "out-of-bag row")
            if self.task.regression:
                sentence += f" On its {own}, its squared errors add up to {fmt.plain(data.total(losses))}."
            else:
                right = out[losses == 0]
                sentence += f" Of its {own}, it gets {fmt.count(data.n - data.total(losses))} right"
                sentence += f": {self.named(right)}." if 0 < len(right) <= MOST_LISTED and not len(data.size) else "."
            blocks.append(self.score("tree", data.total(losses), data.n, "This tree alone, on its out-of-bag rows"))
        caption = "This tree, and all the trees so far. Its out-of-bag rows are shaded"
        tables = [self.vote_table(caption, self._counts[self.rows] == 0)]
        loss, judged = self.ensemble.stages.loss(self.ensemble.members, self.round + 1, "out_of_bag")
        if judged:
            caption = "Out of bag so far: each row is judged only by the trees that did not draw it"
            blocks.append(self.score("oob", loss, judged, caption))
            tables.append(self._out_of_bag_table(loss, judged))
            if self.method.units.total > len(self.method.units.first):
                blocks.append(
                    "Where a line stands for several rows, a tree votes with the share of them that it left out."
                )
        if unjudged := self.data.sizes[self._unjudged].sum():
            blocks.append(
                f"That leaves out the {fmt.counted(unjudged, 'row')} that every tree so far has drawn."
                if judged
                else "Every tree so far has drawn every row, so there is no out-of-bag score yet."
            )
        return Working(sentence, blocks, tables)

    @cached_property
    def _counts(self) -> Floats:
        return self.method.counts(self.number)

    @cached_property
    def _left_out(self) -> Floats:
        """How much of each row."""
        return self.data.sizes - self.method.bag(self.number).inside

    @cached_property
    def _out(self) -> Ints:
        return np.flatnonzero(self._left_out)

    @property
    def _unjudged(self) -> Ints:
        assert self.after.out_of_bag
        return np.flatnonzero(self.after.out_of_bag.votes == 0)

    @cached_property
    def _draws(self) -> float:
        units = self.method.units
        return float(round((self._counts / units.each)[units.first].sum()))

    def _sample(self) -> Block:
        """Draw by draw or, if those are many, how many rows came how often."""
        counts = self._counts.astype(np.int64)
        if max(counts.sum(), len(counts)) <= MOST_LISTED:
            out = f" Out of bag: {self.named(self._out)}." * bool(len(self._out))
            return f"Drawn: {self.named(np.repeat(np.arange(len(counts)), counts))}.{out}"
        often = np.bincount(np.minimum(counts, MOST_TIMES)).tolist()
        head = [f"{at}{'+' * (at == MOST_TIMES)}" for at in range(len(often))]
        return Grid("How often the rows were drawn", ["Times", *head], [["Rows", *map(self.fmt.count, often)]])

    def _expected(self) -> list[Block]:
        """The chance that every draw misses a row."""
        draws, candidates, weights = self._draws, (units := self.method.units).total, self.task.training.class_weight
        blocks: list[Block] = []
        if len(units.first) < len(self.data):
            blocks.append(
                f"Copies of a row are drawn together, so that none is out of bag while another is in. A draw picks one "
                f"of {candidates:,} groups."
            )
        elif (units.each != 1).any():
            blocks.append(f"A draw picks one of the {candidates:,} lines, with all of its {self.task.weight_name}.")

        def missed(weight: float, whole: float) -> Expression:
            return Power(minus(ONE, share(weight, whole)), count(draws))

        caption = "Expected: the chance that every draw misses a row"
        working, expected = missed(1, candidates), (1 - 1 / candidates) ** draws
        if self.method.is_sklearn and self.has_class_weights and not self.task.settings.samples:
            labels, rows = self.data.target.astype(np.int64), self.data.n
            sizes, whole = (
                np.bincount(labels, self.data.sizes, len(weights)),
                float(weights[labels[units.first]] @ units.count),
            )
            present = np.flatnonzero(sizes)
            caption += ", class by class, since the class weights set the chances of a draw"
            working = total(times(share(sizes[at], rows), missed(weights[at], whole)) for at in present)
            expected = sizes[present] @ (1 - weights[present] / whole) ** draws / rows
        return [*blocks, Equation(Name("Share", "expected"), working, figure(expected), caption)]

    def _how_counted(self) -> str:
        said = "A row that is drawn twice counts as two."
        if self.method.is_sklearn:
            said = "A row that is drawn twice weighs double, but for the limits on a node's size it is one row."
        drawn, attributes = self.task.settings.attributes_per_node, len(self.task.attributes)
        if drawn and drawn < attributes:
            said += f" Each node will also draw {drawn:,} of the {attributes:,} attributes."
        return said

    def _out_of_bag_table(self, loss: float, judged: float) -> Grid:
        assert self.after.out_of_bag
        fmt, sums = self.fmt, self.listed(self.after.out_of_bag)
        losses = self.task.target.losses(self.method.predicted(sums), self.data.target[self.rows])
        losses *= self.data.sizes[self.rows]
        if self.task.regression:
            last = Column("Squared error", map(fmt.plain, losses), fmt.plain(loss))
        else:
            last = Column("Right", ("no" if each else "yes" for each in losses), fmt.count(judged - loss))
        last = last._replace(cells=np.where(sums.votes > 0, list(last.cells), "–").tolist())
        columns = [self.column("Trees", sums.votes, fmt.count), *self.standing(sums), last]
        return self.table("Out of bag so far", columns)
