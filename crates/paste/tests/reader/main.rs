//! The reader, tested through its public functions.

mod citus;
mod damage;
mod formats;
mod golden;
mod hypotheses;
mod masking;
mod scenarios;
mod support;
mod wrappers;
