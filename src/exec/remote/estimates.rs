//! Puts the planner's questions to the shards, one round trip after another, as `use_remote_estimate` does.

use std::time::Duration;

use fanin_model::{Estimate, Trace};

use crate::batch::Batch;
use crate::catalog::{Catalog, Question, Settings};
use crate::exec::Executor;
use crate::types::{Result, Type, Value};
use crate::wire::{self, Request};

impl Executor {
    /// Leaves the answers in the catalog, and the remote transactions open. The trace begins `elapsed` ago.
    pub async fn ask(
        &self,
        catalog: &Catalog,
        settings: &Settings,
        questions: Vec<Question>,
        elapsed: Duration,
    ) -> Result<Trace> {
        self.shards.begin_implicit_block();
        let errand = self.errand(settings, elapsed);
        let transaction = &errand.transaction;
        for question in questions {
            let reply = async {
                let connection = transaction.connection(catalog, &question.server, None).await?;
                let rows = connection.ask(Request::Explain { sql: question.sql.clone() }).await?;
                rows.and_then(estimate_in).ok_or_else(wire::corrupt)
            };
            match reply.await {
                Ok(estimate) => catalog.answer(question, estimate),
                Err(error) => {
                    transaction.abort().await;
                    return Err(error);
                }
            }
        }
        transaction.release();
        Ok(errand.finish().unwrap_or_default())
    }
}

fn estimate_in(reply: Batch) -> Option<Estimate> {
    (reply.rows == 1 && wire::has_types(&reply, &[Type::Float8; 4])).then_some(())?;
    let figure = |at: usize| match reply.columns[at].value(0) {
        Value::Float(figure) if figure >= 0.0 => Some(figure.min(1e100)),
        _ => None,
    };
    Some(Estimate {
        startup_cost: figure(0)?,
        total_cost: figure(1)?,
        rows: figure(2)?,
        width: figure(3)?.min(1e6) as u32,
    })
}
