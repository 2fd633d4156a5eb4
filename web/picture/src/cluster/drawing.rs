//! Where the machines, their links and their messages are drawn. The coordinator stands above a row of servers.

use fanin_model::Transfer;

use super::Machine;
use super::traffic::{message, takes_part, transfers, under_way};
use crate::format::excerpt;
use crate::timeline::drawing::{command, rectangle};
use crate::timeline::{Phase, scene::Scene};

const HUB_FOOT: f64 = 34.0;
const HUB_WIDTH: f64 = 110.0;
const ROW_TOP: f64 = 92.0;
const ROW_FOOT: f64 = 134.0;
/// The room below the servers for what they send each other.
const ARCS: f64 = 44.0;
const WIDEST_SLOT: f64 = 130.0;
const CHARACTER_PX: f64 = 7.5;
const DOT_PX: f64 = 10.0;

type Point = (f64, f64);

pub struct Map<'a> {
    /// The coordinator first.
    pub machines: &'a [Machine],
    pub scene: &'a Scene,
    pub width: f64,
}

impl Map<'_> {
    pub fn height(&self) -> f64 {
        ROW_FOOT + if transfers(self.scene).is_empty() { 8.0 } else { ARCS }
    }

    fn slot(&self) -> f64 {
        (self.width / (self.machines.len() as f64).max(2.0)).min(WIDEST_SLOT)
    }

    fn servers(&self) -> impl Iterator<Item = (f64, &Machine)> {
        let left = (self.width - self.slot() * (self.machines.len() as f64 - 2.0)) / 2.0;
        self.machines.iter().skip(1).enumerate().map(move |(at, machine)| (left + self.slot() * at as f64, machine))
    }

    /// The point at a share of the way from the coordinator to a server.
    fn on_link(&self, x: f64, share: f64) -> Point {
        let start = self.width / 2.0 + (x / self.width - 0.5) * HUB_WIDTH * 0.9;
        (start + (x - start) * share, HUB_FOOT + (ROW_TOP - HUB_FOOT) * share)
    }

    /// The start, the control point and the end of a transfer's curve.
    fn arc(&self, transfer: &Transfer) -> Option<[Point; 3]> {
        let x = |name: &str| self.servers().find(|(_, machine)| machine.name == name).map(|(x, _)| x);
        let (from, to) = (x(&transfer.from)?, x(&transfer.to)?);
        let reach = (to - from).abs() / (self.slot() * self.machines.len() as f64);
        Some([(from, ROW_FOOT), ((from + to) / 2.0, ROW_FOOT + ARCS * (0.5 + 1.4 * reach)), (to, ROW_FOOT)])
    }

    /// The CSS classes and the data of the paths that hold still. A server is filled in proportion to its rows.
    pub fn paths(&self) -> Vec<(String, String)> {
        let mut paths =
            ["wire unused", "wire", "box", "level", "box faulty"].map(|class| (class.to_owned(), String::new()));
        let [unused, used, boxes, levels, faulty] = paths.each_mut().map(|path| &mut path.1);
        rectangle(boxes, (self.width - HUB_WIDTH).max(0.0) / 2.0, 8.0, HUB_WIDTH, HUB_FOOT - 8.0);
        let most = self.servers().map(|(_, machine)| machine.rows()).max().unwrap_or(0).max(1);
        let (width, height) = (self.slot() * 0.76, ROW_FOOT - ROW_TOP);
        for (x, machine) in self.servers() {
            let is_used = takes_part(self.scene, &machine.name);
            let (wire, start) = (if is_used { &mut *used } else { &mut *unused }, self.on_link(x, 0.0));
            command(wire, 'M', &[start.0, start.1, x, ROW_TOP]);
            let level = height * machine.rows() as f64 / most as f64;
            rectangle(levels, x - width / 2.0, ROW_FOOT - level, width, level);
            rectangle(boxes, x - width / 2.0, ROW_TOP, width, height);
            if machine.fault().is_some() {
                rectangle(faulty, x - width / 2.0, ROW_TOP, width, height);
            }
        }
        for [from, bend, to] in transfers(self.scene).iter().filter_map(|transfer| self.arc(transfer)) {
            command(used, 'M', &[from.0, from.1]);
            command(used, 'Q', &[bend.0, bend.1, to.0, to.1]);
        }
        paths.into()
    }

    /// The names that have room, each with its centre.
    pub fn names(&self) -> Vec<(Point, String)> {
        let room = (self.slot() * 0.76 / CHARACTER_PX) as usize;
        let name = |(x, machine): (f64, &Machine)| {
            let fits = machine.name.chars().count() <= room;
            let name = if fits {
                machine.name.clone()
            } else {
                excerpt(&machine.name, room.checked_sub(1).filter(|it| *it > 2)?)
            };
            Some(((x, (ROW_TOP + ROW_FOOT) / 2.0), name))
        };
        let hub = ((self.width / 2.0, (8.0 + HUB_FOOT) / 2.0), super::COORDINATOR.to_owned());
        [hub].into_iter().chain(self.servers().filter_map(name)).collect()
    }

    /// A square for each message in flight at a time, as paths like those above.
    pub fn messages(&self, ms: f64) -> Vec<(String, String)> {
        let requests = self.servers().filter_map(|(x, machine)| {
            message(self.scene, &machine.name, ms).map(|message| (message.phase, self.on_link(x, message.place)))
        });
        let transfers = under_way(self.scene, ms).filter_map(|transfer| {
            let ([from, bend, to], t) =
                (self.arc(transfer)?, (ms - transfer.start_ms) / (transfer.end_ms - transfer.start_ms));
            let mix = |a: f64, b: f64, c: f64| a * (1.0 - t) * (1.0 - t) + 2.0 * b * t * (1.0 - t) + c * t * t;
            Some((Phase::InFlight, (mix(from.0, bend.0, to.0), mix(from.1, bend.1, to.1))))
        });
        let (mut paths, size) = (Vec::<(String, String)>::new(), DOT_PX.min(self.slot()));
        for (phase, (x, y)) in requests.chain(transfers) {
            let class = format!("dot {}", phase.class());
            let at = paths.iter().position(|path| path.0 == class).unwrap_or(paths.len());
            paths.extend((at == paths.len()).then(|| (class, String::new())));
            rectangle(&mut paths[at].1, x - size / 2.0, y - size / 2.0, size, size);
        }
        paths
    }
}
