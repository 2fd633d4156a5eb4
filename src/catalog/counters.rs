//! The counters that all versions of a catalog share, and so the only part of it that a copy does not preserve.

use std::cell::Cell;
use std::rc::Rc;

use super::{Catalog, Relation};

/// Where the counters stood at some moment.
pub struct Counters(Vec<Box<dyn Fn()>>);

impl Counters {
    pub fn of(catalog: &Catalog) -> Counters {
        let mut counters = Counters(Vec::new());
        counters.note(&catalog.objects.last_id);
        counters.note(&catalog.group_ids.0);
        for relation in catalog.schemas().flat_map(|schema| catalog.relations_in(schema)) {
            if let Relation::Sequence(sequence) = relation {
                counters.note(&sequence.state);
            }
        }
        counters
    }

    /// Puts them back. No later version of the catalog may be used after this.
    pub fn rewind(&self) {
        self.0.iter().for_each(|rewind| rewind());
    }

    fn note<T: Copy + 'static>(&mut self, counter: &Rc<Cell<T>>) {
        let (counter, value) = (counter.clone(), counter.get());
        self.0.push(Box::new(move || counter.set(value)));
    }
}
