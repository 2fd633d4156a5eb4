//! Ctrl-C cancels the running statement. With none to cancel, as when it is pressed twice, it ends the process.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, Once, PoisonError};

use futures::channel::oneshot;

/// What a shell reports for a program that Ctrl-C ended.
pub const STATUS: u8 = 130;

static LISTENER: Mutex<Option<oneshot::Sender<()>>> = Mutex::new(None);
static HAS_HAPPENED: AtomicBool = AtomicBool::new(false);

/// Ends at the next Ctrl-C.
pub fn next() -> oneshot::Receiver<()> {
    static HANDLER: Once = Once::new();
    let (sender, pressed) = oneshot::channel();
    *LISTENER.lock().unwrap_or_else(PoisonError::into_inner) = Some(sender);
    // Without a handler, Ctrl-C still ends the process.
    HANDLER.call_once(|| drop(ctrlc::set_handler(on_press)));
    pressed
}

pub fn has_happened() -> bool {
    HAS_HAPPENED.load(Ordering::SeqCst)
}

fn on_press() {
    HAS_HAPPENED.store(true, Ordering::SeqCst);
    let listener = LISTENER.lock().unwrap_or_else(PoisonError::into_inner).take();
    if listener.is_none_or(|listener| listener.send(()).is_err()) {
        std::process::exit(STATUS.into());
    }
}
