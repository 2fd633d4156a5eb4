//! `fanin export`.

use std::io::{self, Write};
use std::process::ExitCode;
use std::rc::Rc;

use fanin::Engine;
use fanin::host::native::NativeHost;
use fanin::model::{Clock, Record};
use fanin::scenario::{self, Observer, PrintOptions};

use crate::script::Source;

/// Records without their rows and plans.
struct Statements(Vec<Record>);

impl Observer for Statements {
    fn row_limit(&self) -> Option<usize> {
        Some(0)
    }

    fn wants_plans(&self) -> bool {
        false
    }

    fn record(&mut self, record: Record, _: &PrintOptions) {
        self.0.push(record);
    }
}

/// The script is run first, since only that shows what its variables and `\gexec` produce.
pub fn main(source: Source) -> io::Result<ExitCode> {
    let script = source.read()?;
    let mut engine = Engine::new(Rc::new(NativeHost::default()), Clock::Virtual, 0);
    script.variables.iter().for_each(|(name, value)| engine.set_variable(name, value));
    let mut statements = Statements(Vec::new());
    let outcome =
        futures::executor::block_on(engine.run(&script.text, &mut statements, Box::pin(std::future::pending())));
    io::stdout().write_all(scenario::export(&script.text, &statements.0).script.as_bytes())?;
    Ok(outcome.map_or_else(|error| script.fail(&error), |()| ExitCode::SUCCESS))
}
