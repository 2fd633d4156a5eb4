//! What shards have said of the cost of queries, for `use_remote_estimate`.
//!
//! The planner cannot wait for a reply. So it notes each question that has no answer, and goes on with a guess. The
//! session then asks the shards, and has the statement planned again.

use std::cell::RefCell;
use std::rc::Rc;

use fanin_model::Estimate;
use litemap::LiteMap;

use super::{Catalog, ObjectId};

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
}

impl Catalog {
    /// A copy for planning one statement. PostgreSQL keeps no answer for the next.
    pub fn with_inquiry(&self) -> Catalog {
        Catalog { inquiry: Some(Rc::new(RefCell::default())), ..self.clone() }
    }

    pub fn remote_estimate(&self, question: Question) -> Option<Estimate> {
        let Inquiry { answers, unasked } = &mut *self.inquiry.as_ref()?.borrow_mut();
        *answers.entry(question.clone()).or_insert_with(|| {
            unasked.push(question);
            None
        })
    }

    /// In the order in which they came up.
    pub fn take_questions(&self) -> Vec<Question> {
        self.inquiry.iter().flat_map(|inquiry| std::mem::take(&mut inquiry.borrow_mut().unasked)).collect()
    }

    pub fn answer(&self, question: Question, estimate: Estimate) {
        if let Some(inquiry) = &self.inquiry {
            inquiry.borrow_mut().answers.insert(question, Some(estimate));
        }
    }
}
