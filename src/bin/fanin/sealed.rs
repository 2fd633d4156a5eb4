//! A host for a stranger's script, which can reach no file and no other machine.

use std::rc::Rc;

use fanin::host::native::NativeHost;
use fanin::runtime::{Clock, Host, Link};
use fanin::types::{Error, Result, SqlState};
use futures::future::{self, LocalBoxFuture};
use futures::stream::{self, LocalBoxStream};
use futures::{FutureExt, StreamExt};

pub struct Sealed(pub Rc<NativeHost>);

fn refusal(what: &str) -> Error {
    Error::new(SqlState::INSUFFICIENT_PRIVILEGE, format!("a link or a submission may not {what}"))
}

impl Host for Sealed {
    fn clock(&self) -> Rc<dyn Clock> {
        self.0.clock()
    }

    fn connect(&self, url: Option<&str>) -> Result<Rc<dyn Link>> {
        if url.is_some() { Err(refusal("contact a server")) } else { self.0.connect(None) }
    }

    fn connect_real(&self, _: Option<&str>, _: Option<&str>) -> Result<Rc<dyn Link>> {
        Err(refusal("contact a server"))
    }

    fn start_worker(&self) -> Result<Rc<dyn Link>> {
        self.0.start_worker()
    }

    /// TPC-H's tables are generated, and come from no file.
    fn read_file(&self, name: &str) -> LocalBoxStream<'static, Result<Vec<u8>>> {
        if name.starts_with(fanin_tpch::PREFIX) { self.0.read_file(name) } else { self.import_file(name, Vec::new()) }
    }

    fn read_script(&self, _: &str) -> LocalBoxFuture<'static, Result<String>> {
        future::err(refusal("read a file")).boxed_local()
    }

    fn import_file(&self, _: &str, _: Vec<u8>) -> LocalBoxStream<'static, Result<Vec<u8>>> {
        stream::iter([Err(refusal("read a file"))]).boxed_local()
    }

    fn cores(&self) -> u32 {
        self.0.cores()
    }

    fn wall_time(&self) -> i64 {
        self.0.wall_time()
    }
}
