//! The keys of an index on expressions, or of a partial one. Each row group works out its own when they are needed.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::RowGroup;
use crate::batch::{Batch, set_rows};
use crate::expr::{ColumnId, Environment, Evaluator, Expr};
use crate::types::Result;

/// In its expressions, `ColumnId(n)` is the column at position `n`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ComputedKey {
    pub keys: Vec<Expr>,
    pub predicate: Option<Expr>,
}

/// The keys of the rows that pass the predicate, and the numbers of those rows.
#[derive(Debug)]
pub struct KeyRows {
    pub keys: Rc<RowGroup>,
    pub sources: Vec<u32>,
}

impl ComputedKey {
    /// The columns that it reads.
    pub fn columns(&self) -> Vec<ColumnId> {
        self.keys
            .iter()
            .chain(&self.predicate)
            .flat_map(Expr::columns)
            .collect::<std::collections::BTreeSet<_>>()
            .into_iter()
            .collect()
    }

    pub fn evaluate(&self, batch: &Batch) -> Result<KeyRows> {
        let layout = self.columns();
        let (batch, environment) =
            (&batch.project(&layout.iter().map(|id| id.0 as usize).collect::<Vec<_>>()), Environment::default());
        let passed = Evaluator::new(self.predicate.as_ref().unwrap_or(&Expr::boolean(true)), &layout)?
            .select(batch, &environment)?;
        let rows = batch.filter(&passed);
        let keys = self
            .keys
            .iter()
            .map(|key| Evaluator::new(key, &layout)?.evaluate(&rows, &environment))
            .collect::<Result<_>>()?;
        Ok(KeyRows { keys: Rc::new(RowGroup::new(0, Batch::new(keys, rows.rows))), sources: set_rows(&passed) })
    }

    pub fn of(&self, group: &RowGroup) -> Result<Rc<KeyRows>> {
        let mut known = group.cache.computed.borrow_mut();
        if let Some((_, rows)) = known.iter().find(|(key, _)| key == self) {
            return Ok(rows.clone());
        }
        let rows = Rc::new(self.evaluate(&group.batch)?);
        known.push((self.clone(), rows.clone()));
        Ok(rows)
    }
}
