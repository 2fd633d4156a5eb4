//! Code that a first query does not need, which a browser downloads only when it is called for.

use futures::FutureExt;
use futures::channel::oneshot;

use super::Host;

/// Defines `async fn $name() -> Result<$type>`, which gives `$entries`: a value that holds pointers to functions.
/// The released wasm module leaves out whatever only those reach. `$what` names it, if its download fails.
macro_rules! on_demand {
    ($visibility:vis fn $name:ident() -> $type:ty = $entries:expr, $what:literal) => {
        #[cfg(not(feature = "split"))]
        $visibility async fn $name() -> $crate::types::Result<$type> {
            Ok($entries)
        }

        #[cfg(feature = "split")]
        $visibility async fn $name() -> $crate::types::Result<$type> {
            #[wasm_split_helpers::wasm_split(on_demand, fallible)]
            fn $name() -> Result<$type, wasm_split_helpers::SplitLoaderError> {
                Ok($entries)
            }
            $name().await.map_err(|_| $crate::types::Error::not_downloaded($what))
        }
    };
}

pub(crate) use on_demand;

/// Waits for the real world while a simulation stands still, so that a download takes no virtual time.
pub fn outside_time<T: 'static, F: Future<Output = T> + 'static>(
    host: &dyn Host,
    work: F,
) -> impl Future<Output = T> + use<T, F> {
    let (sender, outcome) = oneshot::channel();
    let begun = host.run_outside_time(work.map(|value| drop(sender.send(value))).boxed_local());
    begun.then(|()| outcome).map(|value| value.expect("a simulation outlives its processes"))
}
