//! What the planner needs from shards: the cost of queries, for `use_remote_estimate`, and samples of their rows.
//!
//! The planner cannot wait for a reply. So it notes each question that has no answer, and goes on with a guess. The
//! session then asks the shards, and has the statement planned again.

use std::cell::RefCell;
use std::rc::Rc;

use fanin_model::Estimate;
use litemap::LiteMap;

use super::{Catalog, ObjectId};
use crate::batch::Batch;
use crate::storage::Deposit;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Question {
    pub server: String,
    pub sql: String,
    /// The foreign tables that it reads, each with the number of its scan. PostgreSQL asks anew for each scan.
    pub tables: Vec<(ObjectId, u32)>,
}

#[derive(Debug, Default)]
pub struct Inquiry {
    answers: LiteMap<Question, Option<Estimate>>,
    unasked: Vec<Question>,
    /// The rows of shards that the planner would sample.
    unseen: Vec<(Rc<Deposit>, Vec<u32>)>,
}

impl Catalog {
    /// A copy for planning one statement. PostgreSQL keeps no answer for the next.
    pub fn with_inquiry(&self) -> Catalog {
        Catalog { inquiry: Some(Rc::new(RefCell::default())), ..self.clone() }
    }

    pub fn remote_estimate(&self, question: Question) -> Option<Estimate> {
        let Inquiry { answers, unasked, .. } = &mut *self.inquiry.as_ref()?.borrow_mut();
        *answers.entry(question.clone()).or_insert_with(|| {
            unasked.push(question);
            None
        })
    }

    /// In the order in which they came up.
    pub fn take_questions(&self) -> Vec<Question> {
        self.inquiry.iter().flat_map(|inquiry| std::mem::take(&mut inquiry.borrow_mut().unasked)).collect()
    }

    pub fn glimpse(&self, deposit: &Rc<Deposit>, rows: &[u32]) -> Option<Batch> {
        deposit.glimpse(rows).or_else(|| {
            self.inquiry.as_ref()?.borrow_mut().unseen.push((deposit.clone(), rows.into()));
            None
        })
    }

    pub fn take_unseen(&self) -> Vec<(Rc<Deposit>, Vec<u32>)> {
        self.inquiry.iter().flat_map(|inquiry| std::mem::take(&mut inquiry.borrow_mut().unseen)).collect()
    }

    pub fn answer(&self, question: Question, estimate: Estimate) {
        if let Some(inquiry) = &self.inquiry {
            inquiry.borrow_mut().answers.insert(question, Some(estimate));
        }
    }
}
