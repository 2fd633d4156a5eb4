//! The tables and servers that the last run left. They are asked of the engine while a view needs them.

use std::sync::Arc;

use fanin_model::{ServerSummary, TableSummary};
use leptos::prelude::*;

use crate::app::{Page, glue};

#[derive(Clone, Copy)]
pub struct Contents {
    pub tables: RwSignal<Option<Arc<Vec<TableSummary>>>>,
    pub servers: RwSignal<Vec<ServerSummary>>,
    pub is_busy: Memo<bool>,
}

impl Contents {
    pub fn follow(page: Page) -> Contents {
        let (tables, servers) = (RwSignal::new(None), RwSignal::new(Vec::new()));
        let is_busy =
            Memo::new(move |_| page.progress.with(Option::is_some) || page.sweeping.get() || page.repeating.get());
        Effect::new(move || {
            if is_busy.get() {
                return;
            }
            if page.has_tables.get() {
                leptos::task::spawn_local(async move {
                    let (found, machines) = (glue::list_tables().await, glue::list_servers().await);
                    _ = servers.try_set(glue::through_json(&machines).unwrap_or_default());
                    _ = tables.try_set(glue::through_json(&found).ok().map(Arc::new));
                });
            } else if untrack(|| page.is_settled() && page.alert.with(Option::is_none)) {
                // The picture was recorded, or a sweep has used the database since.
                untrack(|| page.run());
            } else {
                tables.set(None);
            }
        });
        Contents { tables, servers, is_busy }
    }
}
