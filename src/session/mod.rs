//! Runs one statement at a time and returns its record.
#![allow(unused_variables)]

use std::rc::Rc;

use async_trait::async_trait;
use futures::future::LocalBoxFuture;

use crate::batch::Batch;
use crate::model::{Clock, Record};
use crate::runtime::Host;
use crate::storage::Heap;
use crate::types::{Result, Type};

#[async_trait(?Send)]
pub trait Client {
    fn row_limit(&self) -> Option<usize>;
    fn wants_plans(&self) -> bool;
    async fn rows(&mut self, fields: &[(String, Type)], batch: &Batch) -> Result<()>;
    fn copy_data(&mut self) -> Vec<u8>;
}

#[derive(Clone)]
pub struct RowProgress;

impl RowProgress {
    pub fn get(&self) -> (u64, u64) {
        todo!()
    }
}

pub struct Session {}

impl Session {
    pub fn new(host: Rc<dyn Host>, clock: Clock, seed: u64) -> Session {
        todo!()
    }
    pub fn clock(&self) -> Clock {
        todo!()
    }
    pub fn row_progress(&self) -> RowProgress {
        todo!()
    }
    pub fn store(&mut self, name: &str, columns: &[(String, Type)], heap: Heap) -> Result<()> {
        todo!()
    }
    pub fn drop_table(&mut self, name: &str) {
        todo!()
    }
    pub async fn execute(
        &mut self,
        sql: &str,
        client: &mut dyn Client,
        cancel: &mut LocalBoxFuture<'_, ()>,
    ) -> (Record, Result<()>) {
        todo!()
    }
}
