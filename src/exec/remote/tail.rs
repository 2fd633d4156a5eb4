//! What makes a few round trips much slower than the rest, and the replicas that hide that.

use std::time::Duration;

use fanin_model::Random;
use fanin_pgbench::{normal, unit};

use crate::catalog::Server;

/// The 99th percentile of the standard normal distribution.
const P99_DEVIATIONS: f64 = 2.326_347_874;

/// What one request meets on the way.
#[derive(Clone, Copy, Default)]
pub struct Delay {
    /// Its round trip as a multiple of `rtt`.
    pub factor: f64,
    pub pause: Duration,
    /// How many replicas it was sent to as well.
    pub hedges: u32,
}

impl Delay {
    /// For a request that leaves at `sent`. `seed` is the same for all that ask this server.
    pub fn draw(server: &Server, sent: Duration, may_hedge: bool, seed: u64, random: &mut Random) -> Delay {
        let mut best = Delay { factor: factor(server, random), pause: pause(server, sent, seed), hedges: 0 };
        let Some(patience) = server.hedge_after.filter(|_| may_hedge) else { return best };
        let length = |delay: &Delay| server.rtt.mul_f64(delay.factor) + delay.pause;
        for replica in 1..=server.replicas {
            let waited = patience * replica;
            if length(&best) <= waited {
                break;
            }
            let pause = waited + pause(server, sent + waited, Random(seed ^ u64::from(replica)).draw());
            let other = Delay { factor: factor(server, random), pause, hedges: 0 };
            best = Delay { hedges: replica, ..if length(&other) < length(&best) { other } else { best } };
        }
        best
    }
}

/// Round trips are log-normal, with `rtt` as their median.
fn factor(server: &Server, random: &mut Random) -> f64 {
    if server.rtt_p99 <= server.rtt {
        return 1.0;
    }
    libm::pow(server.rtt_p99.div_duration_f64(server.rtt), normal(random) / P99_DEVIATIONS).min(1e6)
}

/// What is left of a pause that is under way. There is one in each period, at a moment that the seed decides.
fn pause(server: &Server, now: Duration, seed: u64) -> Duration {
    let Some((length, period)) = server.pause else { return Duration::ZERO };
    let number = (now.as_nanos() / period.as_nanos()) as u64;
    let start =
        period.mul_f64(number as f64) + (period - length).mul_f64(unit(&mut Random(seed ^ Random(number).draw())));
    if now >= start { (start + length).saturating_sub(now) } else { Duration::ZERO }
}
