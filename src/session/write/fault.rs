//! A server's `fail` option, for an UPDATE or a DELETE that makes no round trips, so that no link meets it.

use std::rc::Rc;

use litemap::LiteMap;

use super::Writer;
use crate::catalog::{FaultMoment, Table};
use crate::exec::injected_fault;
use crate::types::Result;

/// START, the statement and COMMIT.
const TRIPS: u32 = 3;

/// Fails if a server on which the statement changed rows would have failed by then.
pub(super) async fn meet(writer: &Writer, table: &Rc<Table>) -> Result<()> {
    let (catalog, mut changed) = (writer.catalog(), LiteMap::new_vec());
    for member in catalog.family(table) {
        let Some(foreign) = &member.foreign else { continue };
        let rows: u64 = catalog.holders(member).into_iter().map(|holder| writer.rows_deleted(holder)).sum();
        *changed.entry(&foreign.server).or_insert(0) += rows;
    }
    for (name, rows) in changed.into_iter().filter(|(_, rows)| *rows > 0) {
        let server = catalog.server(name)?;
        let is_due = |after| match after {
            FaultMoment::Rows(most) => rows > most,
            FaultMoment::Commit | FaultMoment::Prepared => false,
            FaultMoment::Time(time) => server.rtt * TRIPS + server.row_time.mul_f64(rows as f64) >= time,
        };
        if let Some(fault) = server.fail.filter(|fault| is_due(fault.after)) {
            return Err(injected_fault(fault.kind, server).await);
        }
    }
    Ok(())
}
