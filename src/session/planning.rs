//! Plans a query, and plans it again once its servers have said what the planner lacked.

use std::time::Duration;

use super::task::Task;
use super::{remote_text, write};
use crate::catalog::{Protocol, Question};
use crate::expr::{Evaluator, Expr, Volatility};
use crate::model::{Clock, Lane, LaneKind, Span, Totals, Trace};
use crate::plan::logical::{Join, Node, Op, Query};
use crate::planner::{self, Planned};
use crate::types::Result;

/// Answers seldom raise new questions. If they keep doing so, the planner's guesses stand.
const MOST_INQUIRIES: usize = 4;

impl Task<'_> {
    /// Also gives a trace of each time that shards were asked for estimates.
    pub(super) async fn plan(&mut self, mut query: Query, is_run: bool) -> Result<(Planned, Vec<Trace>)> {
        let (mut settings, now) = (self.session.settings().clone(), self.environment.now);
        if self.session.clock == Clock::Real {
            settings.cores = self.session.host.cores();
        }
        if self.locks_rows {
            settings.max_parallel_workers_per_gather = 0;
        }
        if settings.protocol == Protocol::Pipelined {
            self.settle_stable_conditions(&mut query);
        }
        let may_ask = if settings.is_postgres() || self.outgoing.is_some() || self.session.clock == Clock::Real {
            self.catalog().has_servers()
        } else {
            self.catalog().has_real_server()
        };
        if !may_ask {
            return Ok((planner::plan(query, self.catalog(), &settings, now)?, Vec::new()));
        }
        let (catalog, executor) = (self.catalog().with_inquiry(), self.session.executor.clone());
        let (mut inquiries, mut has_described, mut samplings) = (Vec::new(), false, 0);
        loop {
            let planned = planner::plan(query.clone(), &catalog, &settings, now)?;
            let began = executor.pacer().now();
            if !planned.undescribed.is_empty() && !std::mem::replace(&mut has_described, true) {
                for table in planned.undescribed.iter().filter(|table| catalog.is_undescribed(table)) {
                    // A plain EXPLAIN works without the server.
                    let outcome = remote_text::describe(&executor, &catalog, table).await;
                    outcome.or_else(|error| if is_run { Err(error) } else { Ok(()) })?;
                }
                self.leave_out_time_since(began);
                continue;
            }
            let unseen = catalog.take_unseen();
            if !unseen.is_empty() && samplings < MOST_INQUIRIES {
                for (deposit, rows) in unseen {
                    deposit.fetch_glimpse(rows).await?;
                }
                samplings += 1;
                self.leave_out_time_since(began);
                continue;
            }
            let questions = catalog.take_questions();
            if !questions.is_empty() && inquiries.len() < MOST_INQUIRIES {
                let copies = |it: &Question| {
                    it.tables.iter().map(|(id, _)| Ok(catalog.table(*id)?.copy_on(&it.server))).collect::<Vec<_>>()
                };
                let tables = questions.iter().flat_map(copies).collect::<Result<Vec<_>>>()?;
                executor.shards().load(&catalog, &Vec::from_iter(&tables)).await?;
                let elapsed = began.saturating_sub(self.uncounted_since.unwrap_or(began));
                self.leave_out_time_since(began);
                inquiries.push(executor.ask(&catalog, &settings, questions, elapsed).await?);
            } else if !write::withdraw_misplaced(&planned.root, &mut query) {
                return Ok((planned, inquiries));
            }
        }
    }

    /// Works out what has one value for the whole statement, such as `now() - interval '1 day'`, so that a shard can be
    /// sent the condition that it is in. postgres_fdw does not.
    fn settle_stable_conditions(&self, query: &mut Query) {
        let varies = |part: &Expr| matches!(part, Expr::Column(..)) || part.volatility() == Volatility::Volatile;
        let mut settle = |part: &Expr| {
            let is_stable =
                !part.ty().is_text() && part.volatility() == Volatility::Stable && !part.contains(&mut |it| varies(it));
            Some(Expr::Literal(is_stable.then(|| Evaluator::scalar(part, &self.environment))?.ok()?, part.ty()))
        };
        let reads_a_shard =
            |node: &&Node| matches!(&node.op, Op::Scan(scan) if self.catalog().reads_a_shard(&scan.table));
        if query.root.descendants().iter().any(reads_a_shard) {
            query.root.walk_mut(&mut |node| {
                if let Op::Filter(conditions) | Op::Join(Join { conditions, .. }) = &mut node.op {
                    conditions.iter_mut().for_each(|condition| *condition = condition.clone().replace(&mut settle));
                }
            });
        }
    }

    /// Like signing in, loading a shard or having a table described is no part of the query's time.
    fn leave_out_time_since(&mut self, began: Duration) {
        let spent = self.session.executor.pacer().now().saturating_sub(began);
        self.uncounted_since = self.uncounted_since.map(|since| since + spent);
    }
}

/// Puts an inquiry at the start of a trace, which has counted that time as the coordinator's work.
pub fn begin_with(trace: &mut Trace, inquiry: &Trace) {
    trace.round_trips += inquiry.round_trips;
    for (place, early) in inquiry.lanes.iter().enumerate() {
        let known = trace.lanes.iter().position(|lane| (lane.kind, &lane.name) == (early.kind, &early.name));
        let blank = || Lane { spans: Vec::new(), totals: Totals::default(), ..early.clone() };
        let mut lane = known.map_or_else(blank, |at| trace.lanes.remove(at));
        if lane.kind == LaneKind::Coordinator {
            lane.totals.working = (lane.totals.working - inquiry.total_ms).max(0.0);
            lane.spans.retain(|span| span.end_ms > inquiry.total_ms);
            if let Some(first) = lane.spans.first_mut().filter(|first| first.start_ms < inquiry.total_ms) {
                let work_ms = (first.work_ms - (inquiry.total_ms - first.start_ms)).max(0.0);
                *first = Span { start_ms: inquiry.total_ms, work_ms, ..first.clone() };
            }
        }
        lane.spans = [early.spans.clone(), lane.spans].concat();
        lane.totals.add(&early.totals);
        trace.lanes.insert(place, lane);
    }
}
