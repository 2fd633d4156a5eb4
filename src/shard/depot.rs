//! The rows that the shards of one process own, with their indexes. They outlast the connections that read them.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use crate::batch::{Batch, Column};
use crate::exec::Executor;
use crate::runtime::{Link, receive};
use crate::session::Key;
use crate::storage::{DepotRequest, RowGroup, Version};
use crate::types::{Result, Type};
use crate::wire::{self, Reply};

#[derive(Default)]
pub struct Depot {
    by_ticket: RefCell<BTreeMap<u64, Rc<RowGroup>>>,
}

impl Depot {
    pub(super) fn get(&self, id: u64, version: Version) -> Result<Rc<RowGroup>> {
        let whole = self.by_ticket.borrow().get(&version.ticket).cloned().ok_or_else(wire::rows_lost)?;
        Ok(Rc::new(whole.marked(id, version.deleted)))
    }

    /// Each has its place in the list for an id.
    fn all(&self, versions: Vec<Version>) -> Result<Vec<Rc<RowGroup>>> {
        versions.into_iter().zip(0..).map(|(version, place)| self.get(place, version)).collect()
    }

    fn keep(&self, group: RowGroup) {
        self.by_ticket.borrow_mut().insert(group.id, Rc::new(group));
    }

    /// Runs until the link closes.
    pub(super) async fn serve(&self, link: &dyn Link, executor: &Executor) -> Result<()> {
        loop {
            let (request, rows) = wire::decode(receive(link).await?.bytes)?;
            let outcome = match request {
                DepotRequest::Keep { ticket } => {
                    self.keep(RowGroup::new(ticket, rows.ok_or_else(wire::corrupt)?));
                    continue;
                }
                DepotRequest::Merge { ticket, parts, positions } => {
                    self.keep(RowGroup::merged(ticket, &self.all(parts)?, positions.as_deref())?);
                    continue;
                }
                DepotRequest::Free { ticket } => {
                    self.by_ticket.borrow_mut().remove(&ticket);
                    continue;
                }
                question => self.answer(question, rows, executor).await,
            };
            let (error, rows) = (outcome.as_ref().err().cloned(), outcome.ok().flatten());
            link.send(wire::encode(&Reply { error, busy: Duration::ZERO }, rows.as_ref())?);
        }
    }

    async fn answer(&self, request: DepotRequest, keys: Option<Batch>, executor: &Executor) -> Result<Option<Batch>> {
        match request {
            DepotRequest::Take { ticket, rows } => {
                let whole = &self.get(0, Version { ticket, deleted: Vec::new() })?.batch;
                Ok(Some(rows.map_or_else(|| whole.clone(), |rows| whole.take(&rows))))
            }
            DepotRequest::Find { key, groups, are_distinct } => {
                let (key, keys) = (Key::new(key.keys, key.predicate), keys.ok_or_else(wire::corrupt)?);
                let mut matches: [Vec<i64>; 3] = Default::default();
                for (group, pairs) in key.find_here(&self.all(groups)?, &keys, are_distinct, executor).await? {
                    matches[0].extend(pairs.iter().map(|_| group.id as i64));
                    matches[1].extend(pairs.iter().map(|(row, _)| i64::from(*row)));
                    matches[2].extend(pairs.iter().map(|(_, wanted)| i64::from(*wanted)));
                }
                let rows = matches[0].len();
                Ok(Some(Batch::new(matches.map(|it| Column::from_ints(it, None, Type::Int8)).into(), rows)))
            }
            DepotRequest::Check { key, is_unique, existing, added } => {
                let key = Key::new(key.keys, key.predicate);
                key.check_here(is_unique, &self.all(existing)?, &self.all(added)?, executor).await
            }
            _ => Ok(None),
        }
    }
}
