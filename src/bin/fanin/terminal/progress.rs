//! A progress bar on standard error, once work has been silent for a while. Only a terminal gets one.

use std::cell::RefCell;
use std::future::pending;
use std::io::{self, IsTerminal};
use std::rc::Rc;
use std::time::{Duration, Instant};

use fanin::model::Progress;
use fanin::model::format::{count, excerpt};
use fanin::runtime::Clock;
use fanin::scenario::ProgressHandle;
use indicatif::{ProgressBar, ProgressStyle};

const SILENCE: Duration = Duration::from_millis(500);
const INTERVAL: Duration = Duration::from_millis(100);
const STEPS: u64 = 1000;

enum Bar {
    HiddenSince(Instant),
    Shown(ProgressBar),
}

thread_local! {
    static BAR: RefCell<Bar> = RefCell::new(Bar::HiddenSince(Instant::now()));
}

/// Takes the bar away, so that something else can be printed.
pub fn clear() {
    if let Bar::Shown(bar) = BAR.replace(Bar::HiddenSince(Instant::now())) {
        bar.finish_and_clear();
    }
}

/// Keeps the bar up to date, and never ends. It runs beside the engine, whenever that yields.
pub async fn follow<T>(progress: ProgressHandle, clock: Rc<dyn Clock>) -> T {
    clear();
    while io::stderr().is_terminal() {
        clock.sleep_until(clock.now() + INTERVAL).await;
        BAR.with_borrow_mut(|bar| match bar {
            Bar::HiddenSince(since) if since.elapsed() < SILENCE => {}
            Bar::HiddenSince(_) => *bar = Bar::Shown(ProgressBar::new(STEPS).with_style(style())),
            Bar::Shown(bar) => show(bar, &progress.get()),
        });
    }
    pending().await
}

/// For work that knows how far it has come, from 0 to 1.
pub fn show_step(step: &str, done: f64) {
    BAR.with_borrow_mut(|bar| {
        if let Bar::HiddenSince(_) = bar {
            *bar = Bar::Shown(ProgressBar::new(STEPS).with_style(style()));
        }
        if let Bar::Shown(bar) = bar {
            bar.set_position((done * STEPS as f64) as u64);
            bar.set_message(step.replace(char::is_control, " "));
        }
    });
}

fn style() -> ProgressStyle {
    ProgressStyle::with_template("{spinner} [{bar:20}] {wide_msg}")
        .expect("the template is valid")
        .progress_chars("=> ")
}

fn show(
    bar: &ProgressBar,
    &Progress { line, ref statement, ref file, script_done, rows_done, rows_expected }: &Progress,
) {
    let (share, rows) = match rows_done {
        0 => (script_done, String::new()),
        done if done > rows_expected => (script_done, format!("{} rows, ", count(done))),
        done => (done as f64 / rows_expected as f64, format!("{} of {} rows, ", count(done), count(rows_expected))),
    };
    bar.set_position((share * STEPS as f64) as u64);
    let file = file.as_ref().map_or(String::new(), |file| format!("{file}, "));
    bar.set_message(format!("{rows}{file}line {line}: {}", excerpt(statement, 60)).replace(char::is_control, " "));
}
