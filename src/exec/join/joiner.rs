//! What every join does with its candidate pairs: test them, note who matched, and make the rows that its kind asks for.

use std::collections::BTreeSet;
use std::ops::Range;
use std::rc::Rc;

use arrow_array::BooleanArray;

use super::picks::Picks;
use super::{INNER, OUTER};
use crate::bail;
use crate::batch::{BATCH_ROWS, Batch, Column, NO_ROW, pack_bits, pack_slice, set_rows};
use crate::exec::NodeContext;
use crate::exec::expressions::{Condition, Expressions};
use crate::exec::rows::{no_rows, rows_per_batch};
use crate::exec::stages::Stages;
use crate::exec::sub_plan::SubPlan;
use crate::expr::{ColumnId, Expr};
use crate::kernel::{Matches, Pairs, Progress, Span};
use crate::plan::logical::columns_of;
use crate::plan::{Join, JoinKind, Plan};
use crate::runtime::Work;
use crate::types::{Error, Result};

pub struct Joiner {
    ctx: NodeContext,
    kind: JoinKind,
    condition: Option<(Picks, Condition)>,
    /// Takes the place of a condition that calls SubPlans.
    staged: Option<(Picks, Stages)>,
    /// A mark join's test.
    test: Option<(Picks, Expressions)>,
    output: Picks,
    /// Where each of the node's columns is among the picked ones, which the mark follows.
    arrangement: Vec<usize>,
    /// The inner child's columns that are needed once its rows have been matched. Only they are in `inner`.
    inner_positions: Vec<usize>,
    /// Batches of no rows, from which to take NULLs.
    empty_outer: Batch,
    empty_inner: Batch,
    inner: Batch,
    inner_matched: Vec<bool>,
    /// The most pairs to make at once, going by the width of the inner rows.
    most_pairs: usize,
    probe: Option<Probe>,
}

/// An outer batch that is being joined.
struct Probe {
    outer: Batch,
    matches: Matches,
    progress: Progress,
    most_pairs: usize,
    matched: Vec<bool>,
    /// The rows whose mark is NULL unless they match.
    unknown: Vec<bool>,
    /// How many candidates to try next for every row, before each goes through all the rest of its own.
    trial: Option<u32>,
    /// The next pairs, if a condition that calls SubPlans has passed them, and how far they go.
    passed: Option<(Pairs, Progress)>,
}

/// Most rows that have a match find it among their first few candidates, so long lists are tried in growing rounds.
const TRIALS: Range<u32> = 2..256;
const LONG_LIST: u32 = 16;

impl Joiner {
    pub fn new(plan: &Plan, join: &Join, sub_plans: &[Rc<SubPlan>], ctx: &NodeContext) -> Result<Joiner> {
        let (mark, test) = match &join.kind {
            JoinKind::Mark { mark, test } => (Some(*mark), test.as_ref()),
            JoinKind::MarkIn { mark } => (Some(*mark), None),
            _ => (None, None),
        };
        let condition = Expr::all(join.condition.clone());
        let yielded = plan.column_ids();
        let mut needed: BTreeSet<ColumnId> = condition.iter().chain(test).flat_map(Expr::columns).collect();
        let arguments = columns_of(sub_plans.iter().flat_map(|plan| plan.call.inputs()));
        needed.extend(arguments.iter().chain(&yielded));

        let (outer, all_inner) = (plan.children[OUTER].output_ids(), plan.children[INNER].output_ids());
        let (inner_positions, inner): (Vec<usize>, Vec<ColumnId>) =
            all_inner.into_iter().enumerate().filter(|(_, id)| needed.contains(id)).unzip();
        let reading = |expr: &Expr| {
            let read = expr.columns();
            Picks::new(|id| read.contains(id), &outer, &inner)
        };
        let all = Picks::new(|id| needed.contains(id), &outer, &inner);
        let staged = Stages::new(&join.condition, [], all.ids.clone(), sub_plans)?.map(|stages| (all, stages));
        let output = Picks::new(|id| yielded.contains(id), &outer, &inner);
        let place = |id| output.ids.iter().chain(&mark).position(|other| other == id);
        let empty = |side: usize| {
            Batch::new(plan.children[side].output.iter().map(|(_, expr)| Column::nulls_of(expr.ty(), 0)).collect(), 0)
        };
        let empty_inner = empty(INNER).project(&inner_positions);
        Ok(Joiner {
            ctx: ctx.clone(),
            kind: join.kind.clone(),
            condition: match &condition {
                Some(expr) => Some((reading(expr), Condition::new(expr, &reading(expr).ids)?)),
                None => None,
            },
            staged,
            test: match test {
                Some(expr) => Some((reading(expr), Expressions::new([expr], &reading(expr).ids)?)),
                None => None,
            },
            arrangement: (yielded.iter().map(place).collect::<Option<_>>())
                .ok_or_else(|| Error::internal("a join yields a column that neither child has"))?,
            output,
            inner_positions,
            empty_outer: empty(OUTER),
            inner: empty_inner.clone(),
            empty_inner,
            inner_matched: Vec::new(),
            most_pairs: BATCH_ROWS,
            probe: None,
        })
    }

    /// Whether an outer row can give a row without a match.
    pub fn keeps_unmatched_outer(&self) -> bool {
        use JoinKind::*;
        matches!(self.kind, Left | Full | Single | Anti | Mark { .. } | MarkIn { .. })
    }

    /// Whether some inner rows are given by `leftovers`, once no outer row can match them any more.
    pub fn has_leftovers(&self) -> bool {
        use JoinKind::*;
        matches!(self.kind, Right | Full | RightSemi | RightAnti)
    }

    fn tests_existence(&self) -> bool {
        use JoinKind::*;
        matches!(self.kind, Semi | Anti | Mark { .. } | MarkIn { .. })
    }

    fn takes_every_candidate(&self) -> bool {
        self.condition.is_none() && self.test.is_none()
    }

    /// How many candidates for one outer row are enough to decide its result.
    pub fn enough_candidates(&self) -> usize {
        match self.kind {
            JoinKind::Single if self.takes_every_candidate() => 2,
            _ if self.takes_every_candidate() && self.tests_existence() => 1,
            _ => usize::MAX,
        }
    }

    /// The child and the output of it that one of the node's columns repeats, if dropping a row of that child
    /// would do nothing but drop rows of the join.
    pub fn droppable_source(&self, column: usize) -> Option<(usize, usize)> {
        match self.source(column)? {
            (OUTER, position) => (!self.has_leftovers()).then_some((OUTER, position)),
            (_, position) => (!self.keeps_unmatched_outer()).then(|| (INNER, self.inner_positions[position])),
        }
    }

    /// The side that one of the node's columns comes from, and its position in that side's rows.
    pub fn source(&self, column: usize) -> Option<(usize, usize)> {
        self.output.source(self.arrangement[column])
    }

    pub fn inner(&self) -> &Batch {
        &self.inner
    }

    /// Has this column of the inner rows handed up as their numbers.
    pub fn defer_inner(&mut self, position: usize) {
        self.output.late.push(position);
    }

    /// The part of a batch from the inner child that has to be kept.
    pub fn trim_inner(&self, batch: &Batch) -> Batch {
        batch.project(&self.inner_positions)
    }

    /// Starts afresh with these inner rows, which are trimmed and may have more columns after those.
    pub fn set_inner(&mut self, inner: Option<&Batch>) {
        self.slide_inner(inner, self.inner_matched.len());
    }

    /// Replaces the inner rows with some that lack the first `dropped`, and have new ones at the end.
    pub fn slide_inner(&mut self, inner: Option<&Batch>, dropped: usize) {
        self.probe = None;
        self.inner = inner.unwrap_or(&self.empty_inner).clone();
        self.most_pairs = rows_per_batch(&self.inner.columns);
        if self.has_leftovers() {
            self.inner_matched.drain(..dropped);
            self.inner_matched.resize(self.inner.rows, false);
        }
    }

    pub fn begin(&mut self, outer: Batch, matches: Matches) {
        let (matched, unknown) = (vec![false; outer.rows], vec![false; outer.rows]);
        let most_pairs = match matches {
            Matches::Single(_) => self.most_pairs,
            Matches::Spans(_) => self.most_pairs.min(rows_per_batch(&outer.columns)),
        };
        let is_searched = self.tests_existence() && !self.takes_every_candidate() && self.staged.is_none();
        let has_long_lists =
            || matches!(&matches, Matches::Spans(spans) if spans.iter().any(|span| span.end - span.start > LONG_LIST));
        let trial = (is_searched && has_long_lists()).then_some(TRIALS.start);
        self.probe = Some(Probe {
            outer,
            matches,
            progress: Progress::default(),
            most_pairs,
            matched,
            unknown,
            trial,
            passed: None,
        });
    }

    /// Makes the mark NULL, and not false, for these rows of the outer batch just begun.
    pub fn doubt(&mut self, rows: impl Iterator<Item = usize>) {
        if let Some(probe) = &mut self.probe {
            rows.for_each(|row| probe.unknown[row] = true);
        }
    }

    /// The next rows that the outer batch gives, which may be none; `None` once it is used up.
    pub async fn next(&mut self) -> Result<Option<Batch>> {
        let Some(mut probe) = self.probe.take() else { return Ok(None) };
        if self.staged.is_some() {
            Box::pin(self.run_sub_plans(&mut probe)).await?;
        }
        let batch = match self.kind {
            _ if probe.trial.is_some() => self.try_first_candidates(&mut probe)?,
            _ if self.tests_existence() => self.decide_outer(&mut probe)?,
            JoinKind::RightSemi | JoinKind::RightAnti if self.takes_every_candidate() => self.note_inner(&mut probe),
            _ => self.pair_up(&mut probe)?,
        };
        self.probe = (probe.progress.row < probe.outer.rows).then_some(probe);
        Ok(Some(batch))
    }

    /// The rows that come of up to a batch of these inner rows, which it removes from the range.
    pub fn leftovers(&self, rows: &mut Range<usize>) -> Result<Option<Batch>> {
        if !self.has_leftovers() || rows.start >= rows.end {
            return Ok(None);
        }
        let wanted = self.kind == JoinKind::RightSemi;
        let inner: Vec<u32> =
            rows.take(BATCH_ROWS).filter(|&row| self.inner_matched[row] == wanted).map(|row| row as u32).collect();
        self.assemble(&self.empty_outer, &Pairs { outer: vec![NO_ROW; inner.len()], inner }, None).map(Some)
    }

    /// Which inner rows have been matched, as a batch of one column.
    pub fn inner_matches(&self) -> Batch {
        let bits = pack_slice(&self.inner_matched, |matched| matched);
        Batch::new(vec![Column::Bool(BooleanArray::new(bits, None))], self.inner_matched.len())
    }

    /// Takes in the `inner_matches` of a join with the same inner rows, in the same order.
    pub fn add_inner_matches(&mut self, matches: &Batch) -> Result<()> {
        match &matches.columns[..] {
            [Column::Bool(bits)] if bits.len() == self.inner_matched.len() => {
                self.ctx.charge(Work::Expression, bits.len() as u64);
                bits.values().set_indices().for_each(|row| self.inner_matched[row] = true);
                Ok(())
            }
            _ => Err(Error::internal("the participants of a join hold different inner rows")),
        }
    }

    /// Does the work of `matching_pairs` ahead of it, since SubPlans may have to wait.
    async fn run_sub_plans(&self, probe: &mut Probe) -> Result<()> {
        let Some((picks, stages)) = &self.staged else { return Ok(()) };
        let (settled, mut progress) =
            (self.tests_existence().then_some(probe.matched.as_slice()), probe.progress.clone());
        let mut pairs = Pairs::list(&probe.matches, &mut progress, probe.most_pairs, settled);
        if !pairs.is_empty() {
            let (_, passed) = stages.apply(self.gather(picks, &probe.outer, &pairs)?, &self.ctx).await?;
            self.ctx.count(|actual| actual.rows_removed_by_join_filter += (pairs.len() - passed.len()) as u64);
            pairs = pairs.select(&pack_bits(pairs.len(), |pair| passed.binary_search(&(pair as u32)).is_ok()));
        }
        probe.passed = Some((pairs, progress));
        Ok(())
    }

    /// The next pairs that pass the join's condition.
    fn matching_pairs(&self, probe: &mut Probe) -> Result<Pairs> {
        if let Some((pairs, progress)) = probe.passed.take() {
            probe.progress = progress;
            return Ok(pairs);
        }
        let settled = self.tests_existence().then_some(probe.matched.as_slice());
        let pairs = Pairs::list(&probe.matches, &mut probe.progress, probe.most_pairs, settled);
        self.ctx.charge(Work::Expression, pairs.len() as u64);
        self.ctx.charge(Work::JoinPair, pairs.len() as u64);
        let Some((picks, condition)) = self.condition.as_ref().filter(|_| !pairs.is_empty()) else { return Ok(pairs) };
        let passed = condition.select(&self.gather(picks, &probe.outer, &pairs)?, &self.ctx)?;
        let passed = pairs.select(&passed);
        self.ctx.count(|actual| actual.rows_removed_by_join_filter += (pairs.len() - passed.len()) as u64);
        Ok(passed)
    }

    fn pair_up(&mut self, probe: &mut Probe) -> Result<Batch> {
        let first_row = probe.progress.row;
        let mut pairs = self.matching_pairs(probe)?;
        if self.has_leftovers() {
            pairs.mark_inner(&mut self.inner_matched);
        }
        if matches!(self.kind, JoinKind::RightSemi | JoinKind::RightAnti) {
            return Ok(no_rows());
        }
        if self.keeps_unmatched_outer() {
            if pairs.mark_outer(&mut probe.matched) && self.kind == JoinKind::Single {
                bail!(CARDINALITY_VIOLATION, "more than one row returned by a subquery used as an expression");
            }
            pairs = pairs.with_unmatched(first_row..probe.progress.row, &probe.matched);
        }
        self.assemble(&probe.outer, &pairs, None)
    }

    /// Outer rows with one key have the same candidates, so those are noted only once.
    fn note_inner(&mut self, probe: &mut Probe) -> Batch {
        for row in 0..probe.outer.rows {
            let span = probe.matches.span(row);
            if span.start < span.end && !self.inner_matched[span.start as usize] {
                self.inner_matched[span.start as usize..span.end as usize].fill(true);
            }
        }
        probe.progress.row = probe.outer.rows;
        no_rows()
    }

    /// Tries each outer row's next few candidates. A row that finds a match has no more use for the others.
    fn try_first_candidates(&self, probe: &mut Probe) -> Result<Batch> {
        let (Matches::Spans(spans), Some(count)) = (&mut probe.matches, probe.trial.take()) else {
            return Ok(no_rows());
        };
        let split = |span: &mut Span| {
            let end = span.end.min(span.start + count);
            Span { start: end, end: std::mem::replace(&mut span.end, end) }
        };
        let mut rest: Vec<Span> = spans.iter_mut().map(split).collect();
        while probe.progress.row < probe.outer.rows {
            self.note_outer(probe)?;
        }
        rest.iter_mut()
            .zip(&probe.matched)
            .filter(|(_, matched)| **matched)
            .for_each(|(span, _)| span.start = span.end);
        probe.trial =
            Some(4 * count).filter(|next| TRIALS.contains(next) && rest.iter().any(|span| span.start < span.end));
        (probe.matches, probe.progress) = (Matches::Spans(rest), Progress::default());
        Ok(no_rows())
    }

    /// Finds out for more outer rows whether they have a match, and gives what comes of those.
    fn decide_outer(&mut self, probe: &mut Probe) -> Result<Batch> {
        let first = probe.progress.row;
        if self.takes_every_candidate() {
            probe.matched = probe.matches.any();
            probe.progress.row = probe.outer.rows;
        } else {
            self.note_outer(probe)?;
        }
        let (matched, unknown) = (&probe.matched[first..probe.progress.row], &probe.unknown[first..]);
        let outer = probe.outer.slice(first, matched.len());
        let found = pack_slice(matched, |matched| matched);
        let (rows, mark) = match self.kind {
            JoinKind::Semi => (set_rows(&found), None),
            JoinKind::Anti => (set_rows(&!&found), None),
            _ => {
                let known = pack_bits(outer.rows, |row| matched[row] || !unknown[row]);
                ((0..outer.rows as u32).collect(), Some(Column::Bool(BooleanArray::new(found, Some(known.into())))))
            }
        };
        self.assemble(&outer, &Pairs { inner: vec![NO_ROW; rows.len()], outer: rows }, mark)
    }

    fn note_outer(&self, probe: &mut Probe) -> Result<()> {
        let pairs = self.matching_pairs(probe)?;
        let Some((picks, test)) = self.test.as_ref().filter(|_| !pairs.is_empty()) else {
            pairs.outer.iter().for_each(|&row| probe.matched[row as usize] = true);
            return Ok(());
        };
        let [Column::Bool(results)] = &test.evaluate(&self.gather(picks, &probe.outer, &pairs)?, &self.ctx)?[..] else {
            return Err(Error::internal("a join's test is not a boolean"));
        };
        for (&row, result) in pairs.outer.iter().zip(results) {
            probe.matched[row as usize] |= result == Some(true);
            probe.unknown[row as usize] |= result.is_none();
        }
        Ok(())
    }

    fn gather(&self, picks: &Picks, outer: &Batch, pairs: &Pairs) -> Result<Batch> {
        self.ctx.charge(Work::Copy, (pairs.len() * picks.ids.len()) as u64);
        picks.gather(outer, &self.inner, pairs)
    }

    fn assemble(&self, outer: &Batch, pairs: &Pairs, mark: Option<Column>) -> Result<Batch> {
        if pairs.is_empty() {
            return Ok(no_rows());
        }
        let mut batch = self.gather(&self.output, outer, pairs)?;
        batch.columns.extend(mark);
        Ok(batch.project(&self.arrangement))
    }
}
