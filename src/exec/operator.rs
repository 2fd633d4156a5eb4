//! What an operator is.

use std::collections::BTreeSet;
use std::rc::Rc;

use async_trait::async_trait;
use futures::future::LocalBoxFuture;

use super::Node;
use super::late::LateColumn;
use super::runtime_filter::RuntimeFilter;
use crate::batch::Batch;
use crate::expr::ColumnId;
use crate::types::Result;

/// The parameters that have new values at a rescan.
pub type Changed = BTreeSet<ColumnId>;

/// An operator is pulled for batches. Its life has four steps, each of which may wait.
///
/// It yields the plan node's `columns`. The [`Node`] around it filters, projects, keeps time and yields to the event
/// loop. Closing is the orderly end; dropping it at any moment aborts it.
#[async_trait(?Send)]
pub trait Operator {
    /// The next batch, which may be empty. After `None` it is not called again before a rescan.
    async fn next(&mut self) -> Result<Option<Batch>>;

    /// The inputs, which the default steps pass through.
    fn children(&mut self) -> &mut [Node] {
        &mut []
    }

    /// Forgets what has been read. It is all that the default `rescan` needs.
    fn reset(&mut self) {}

    /// Hands a runtime filter for one of its columns on to the child that the column comes from, if it may.
    fn pass_on(&mut self, _column: usize, _runtime_filter: &Rc<RuntimeFilter>) -> bool {
        false
    }

    /// Agrees to yield row numbers in place of one of its columns, if it can.
    fn defer(&mut self, _column: usize) -> Option<LateColumn> {
        None
    }

    async fn start(&mut self) -> Result<()> {
        for child in self.children() {
            child.start().await?;
        }
        Ok(())
    }

    /// Goes back to the first row.
    async fn rescan(&mut self, changed: &Changed) -> Result<()> {
        self.reset();
        for child in self.children() {
            child.rescan(changed).await?;
        }
        Ok(())
    }

    async fn close(&mut self) -> Result<()> {
        for child in self.children() {
            child.close().await?;
        }
        Ok(())
    }

    /// Sets the next batch going without waiting for it, so that a parent can wait for many children at once.
    async fn ask(&mut self) -> Result<Answer> {
        Ok(Answer::Ready)
    }
}

pub enum Answer {
    /// `next` will not wait for anyone else.
    Ready,
    /// Ask again when this has happened.
    Later(LocalBoxFuture<'static, ()>),
    /// The same, but what is in the way is another's use of a shared resource, such as a connection.
    Queued { resource: usize, event: LocalBoxFuture<'static, ()> },
}
