//! The ways into the statements that load or unload data, which a browser downloads when the first of them runs.

use fanin_syntax::ast::{Copy, Import};
use futures::future::LocalBoxFuture;

use super::ddl::Definer;
use super::task::Task;
use crate::catalog::Catalog;
use crate::runtime::{Host, on_demand, outside_time};
use crate::types::Result;

pub(super) struct Loaders {
    pub copy: for<'a> fn(&'a mut Task, &'a Copy) -> LocalBoxFuture<'a, Result<()>>,
    pub import_schema: for<'a> fn(&'a mut Definer, &'a Import) -> LocalBoxFuture<'a, Result<()>>,
    pub invent_samples: for<'a> fn(&'a mut Task) -> LocalBoxFuture<'a, Result<Catalog>>,
}

const LOADERS: Loaders = Loaders {
    copy: |task, copy| Box::pin(task.copy(copy)),
    import_schema: |definer, import| Box::pin(definer.import(import)),
    invent_samples: |task| Box::pin(task.invent_samples()),
};

on_demand!(fn download() -> Loaders = LOADERS, "COPY and imports");

pub(super) async fn loaders(host: &dyn Host) -> Result<Loaders> {
    outside_time(host, download()).await
}
