//! What a scenario keeps of a plan: its tables' sizes, and the steps above the one that costs most.

use fanin_model::format::{count, counted, number};

use crate::analysis::Timed;
use crate::analysis::network::Network;
use crate::analysis::sources::Source;
use crate::explain::heading;

/// A scenario must run in a browser within seconds.
pub const MOST_TABLES: usize = 6;
pub const MOST_PARTITIONS: usize = 256;
pub const MOST_ROWS: f64 = 400_000.0;
pub const MOST_BYTES: f64 = 40_000_000.0;
const MOST_RESCANS: f64 = 5_000.0;
const MOST_WORKERS: f64 = 64.0;
/// A table that an index scan reads has this many rows for each that is found, so that the planner takes the index too.
pub const ROWS_FOR_EACH_FOUND: f64 = 10.0;
const DEFAULT_WORK_MEM_MB: f64 = 4.0;
/// For a plan with neither costs nor actual rows.
pub const ASSUMED_ROWS: f64 = 10_000.0;

pub struct Shape {
    /// The first is the costliest, and the others are joined to it.
    pub tables: Vec<Table>,
    /// Of the plan's size. It is less than all only if the plan rescans a shard too often to simulate.
    pub percent: f64,
    /// The share of the plan's rows that are really made, in percent. The tables pretend to have the others.
    pub sample: f64,
    /// The rows that the first aggregate above the costliest table makes.
    pub groups: Option<f64>,
    pub order: Order,
    pub limit: Option<f64>,
    pub workers: u32,
    pub is_async: bool,
    pub aggregates_partitions: bool,
    pub sorts_groups: bool,
    pub windows: usize,
    pub work_mem_mb: f64,
    /// What the plan's sequential scans took for each row, if it was timed.
    pub tuple_ns: Option<f64>,
    /// The kind of work that a timed Gather spent its own time on, and its price there.
    pub gather_price: Option<(&'static str, f64)>,
    /// What was assumed or left out.
    pub caveats: Vec<String>,
}

/// How the plan finds a local table's rows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Sequential,
    Index,
    Bitmap,
    /// Through an index, once for each row of a nested loop.
    Lookups,
}

impl Access {
    fn of(timed: &Timed, source: &Source) -> Access {
        let kind = source.scans.first().map_or("", |id| timed.tree[*id].kind());
        let is_repeated = timed.tree[source.top].loops() > timed.times[source.top].processes;
        match kind {
            _ if source.shards(&timed.tree).next().is_some() => Access::Sequential,
            "Index Scan" | "Index Only Scan" | "Bitmap Heap Scan" if is_repeated => Access::Lookups,
            "Index Scan" | "Index Only Scan" => Access::Index,
            "Bitmap Heap Scan" => Access::Bitmap,
            _ => Access::Sequential,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    None,
    /// The shards sort, and a Merge Append keeps their order.
    Merged,
    Sorted,
}

pub struct Table {
    pub parts: Vec<Part>,
    pub width: u32,
    pub access: Access,
    pub rescans: Option<Rescans>,
    /// The share of the first table's rows that find a match in this one.
    pub matched: f64,
}

pub struct Part {
    pub is_remote: bool,
    /// The rows that its scan read, and those that passed the scan's filter.
    pub rows: f64,
    pub passing: f64,
    /// Its round trip, over the median.
    pub distance: f64,
    /// How long its shard worked before it had a first row.
    pub delay_ms: f64,
    /// Whether pruning at run time spared it.
    pub is_skipped: bool,
}

#[derive(Clone, Copy)]
pub struct Rescans {
    pub passes: f64,
    /// Whether each pass reads one partition, rather than all.
    pub is_pruned: bool,
    pub limit: Option<f64>,
}

impl Table {
    pub fn is_remote(&self) -> bool {
        self.parts.iter().any(|part| part.is_remote)
    }

    /// How many rows it has for each that the plan read.
    pub fn filling(&self) -> f64 {
        if matches!(self.access, Access::Index | Access::Bitmap) { ROWS_FOR_EACH_FOUND } else { 1.0 }
    }

    pub fn rows(&self) -> f64 {
        self.filling() * self.parts.iter().map(|part| part.rows).sum::<f64>()
    }

    pub fn passing(&self) -> f64 {
        self.parts.iter().filter(|part| !part.is_skipped).map(|part| part.passing).sum()
    }
}

impl Shape {
    /// `None` if the plan reads no table.
    pub fn of(timed: &Timed, sources: &[Source], network: Option<&Network>) -> Option<Shape> {
        let tree = &timed.tree;
        let is_run = |source: &&Source| tree[source.top].loops() > 0.0;
        let mut sources: Vec<_> = sources.iter().filter(is_run).collect();
        // Shards come first, since their time is what a scenario can predict.
        let weight = |source: &Source| {
            let size = if timed.total_ms.is_some() { timed.whole_ms(source.top) } else { tree[source.top].rows() };
            (source.shards(tree).next().is_some(), Access::of(timed, source) != Access::Lookups, size)
        };
        sources.sort_by(|a, b| weight(b).partial_cmp(&weight(a)).unwrap_or(std::cmp::Ordering::Equal));
        let main = *sources.first()?;
        let mut caveats = Vec::new();
        if sources.len() > MOST_TABLES {
            caveats.push(format!(
                "The {} that cost least are left out.",
                counted((sources.len() - MOST_TABLES) as u64, "table")
            ));
            sources.truncate(MOST_TABLES);
        }
        if sources.iter().any(|source| source.scans.len() > MOST_PARTITIONS) {
            caveats.push(format!("Only a table’s first {MOST_PARTITIONS} partitions are kept."));
        }
        let mut tables: Vec<_> = sources.iter().map(|source| table(timed, source, network)).collect();
        if tables[0].access == Access::Lookups {
            tables[0].access = Access::Index;
        }
        for (table, source) in tables.iter_mut().zip(&sources).skip(1) {
            table.matched = matched(timed, main.top, source.top);
        }

        // The steps above the table, but not those that run once for each of its rescans.
        let above = || tree.ancestors(main.top).filter(|id| tree[*id].loops() <= timed.times[*id].processes);
        let first = |kinds: &[&str]| {
            above().find(|id| kinds.contains(&tree[*id].kind()) && tree[*id].text("Partial Mode") != "Partial")
        };
        let aggregate = first(&["Aggregate", "Group", "Unique"]);
        let sort = above()
            .filter(|id| tree[*id].kind().ends_with("Sort"))
            .filter(|id| {
                tree[*id].parent.is_none_or(|parent| !matches!(tree[parent].kind(), "WindowAgg" | "Merge Join"))
            })
            .last()
            .filter(|sort| aggregate.is_none_or(|below| *sort < below));
        let gathers = tree.nodes.iter().filter(|node| node.is_gather());
        let workers = gathers.filter_map(|node| node.number("Workers Launched").or(node.number("Workers Planned")));
        let (percent, sample) = shares(&tables);
        let mut shape = Shape {
            percent,
            sample,
            groups: aggregate
                .map(|id| if tree[id].text("Strategy") == "Plain" { 1.0 } else { rows(timed, id).max(1.0) }),
            order: match (tree[main.top].kind(), sort) {
                ("Merge Append", _) if aggregate.is_none() && tables.len() == 1 => Order::Merged,
                (_, Some(_)) => Order::Sorted,
                _ => Order::None,
            },
            limit: first(&["Limit"]).map(|id| rows(timed, id)),
            workers: workers.fold(0.0, f64::max).min(MOST_WORKERS) as u32,
            is_async: tree.nodes.iter().any(|node| node.is_async()),
            aggregates_partitions: tree[main.top].is_append()
                && tree.inputs(main.top).any(|id| tree[id].kind() == "Aggregate"),
            sorts_groups: aggregate
                .is_some_and(|id| tree[id].text("Strategy") == "Sorted" || tree[id].kind() != "Aggregate"),
            windows: above().filter(|id| tree[*id].kind() == "WindowAgg" && aggregate.is_none()).count(),
            work_mem_mb: work_mem_mb(timed),
            tuple_ns: tuple_ns(timed).filter(|_| !tables.iter().any(Table::is_remote)),
            gather_price: gather_price(timed),
            tables,
            caveats,
        };
        shape.add_caveats(timed, main);
        Some(shape)
    }

    pub fn shards(&self) -> u32 {
        self.tables.iter().flat_map(|table| &table.parts).filter(|part| part.is_remote).count() as u32
    }

    fn add_caveats(&mut self, timed: &Timed, main: &Source) {
        let tree = &timed.tree;
        let mut caveats = Vec::from_iter(rows_caveat(timed));
        let mut add = |applies: bool, caveat: &str| caveats.extend(applies.then(|| caveat.to_owned()));
        let percent = self.percent;
        add(
            percent < 100.0,
            &format!(
                "To fit in a browser, the scenario has {percent}% of the plan’s rows and loops. Its times shrink \
                 with them."
            ),
        );
        add(
            self.sample < percent,
            &format!(
                "Only {}% of the rows are made. The tables pretend to have the rest, so times are scaled.",
                self.sample
            ),
        );
        add(
            self.limit.is_some() && timed.times[main.top].may_stop_early,
            "Tables that LIMIT did not read to the end have the planner’s estimate of their rows.",
        );
        add(
            self.tables.len() > 1,
            "The other tables are joined to the costliest, whatever the plan’s order: by index where the plan does so.",
        );
        add(
            self.tables.iter().any(|table| table.filling() > 1.0),
            "An index scan is taken to find a tenth of its table, in rows that lie together.",
        );
        add(
            tree.nodes.iter().any(|node| node.has("Relations")),
            "A join or an aggregate that a shard computes becomes a scan of its result.",
        );
        if let Some(nanoseconds) = self.tuple_ns {
            add(true, &format!("A scan takes {} ns for a row and its filter, as in the plan.", number(nanoseconds)));
        }
        add(
            self.shards() == 0,
            "Other work has fanin’s built-in prices for PostgreSQL. For your server’s, add what fanin calibrate prints.",
        );
        const KEPT: [&str; 12] = [
            "Scan",
            "Append",
            "Join",
            "Loop",
            "Hash",
            "Aggregate",
            "Group",
            "Unique",
            "Sort",
            "Limit",
            "Gather",
            "Result",
        ];
        let is_kept = |kind: &str| {
            KEPT.iter().any(|word| kind.contains(word))
                || kind.starts_with("Bitmap")
                || kind == "WindowAgg" && self.windows > 0
        };
        // A fork's node types are the plan's own words, which stay out of the script.
        let mut omitted: Vec<_> = tree
            .nodes
            .iter()
            .filter(|node| !is_kept(node.kind()))
            .map(|node| if heading::inputs(node).is_some() { node.kind() } else { "an extension’s nodes" })
            .collect();
        omitted.sort_unstable();
        omitted.dedup();
        add(!omitted.is_empty(), &format!("Not reproduced: {}.", omitted.join(", ")));
        self.caveats.extend(caveats);
    }
}

/// The rows that a node made, or else was expected to.
pub fn rows(timed: &Timed, id: usize) -> f64 {
    let node = &timed.tree[id];
    match (node.has("Actual Rows"), node.has("Plan Rows")) {
        (true, _) => node.rows(),
        // The estimate of a parallel scan is one process's part.
        (false, true) => {
            let gather = timed.times[id].gather.filter(|_| node.flag("Parallel Aware"));
            let workers = gather.and_then(|gather| timed.tree[gather].number("Workers Planned")).unwrap_or(0.0);
            (node.rows() * (workers + (1.0 - 0.3 * workers).max(0.0))).round()
        }
        (false, false) if node.kind().ends_with("Scan") => ASSUMED_ROWS,
        (false, false) => 10.0,
    }
}

fn table(timed: &Timed, source: &Source, network: Option<&Network>) -> Table {
    let tree = &timed.tree;
    let (top, shards) = (&tree[source.top], source.shards(tree));
    let passes = top.loops() / timed.times[source.top].processes;
    let is_rescanned = passes > 1.0 && shards.clone().next().is_some();
    let is_limited =
        timed.times[source.top].may_stop_early && tree.ancestors(source.top).any(|id| tree[id].kind() == "Limit");
    let part = |&id: &usize| {
        let node = &tree[id];
        // Each process reads the whole of a scan that is not parallel, and each pass the whole of a shard.
        let copies = if is_rescanned {
            node.loops()
        } else if node.flag("Parallel Aware") || timed.times[source.top].gather.is_some() && source.top != id {
            1.0
        } else {
            timed.times[id].processes.min(node.loops())
        };
        let (passing, removed) =
            ((rows(timed, id) / copies.max(1.0)).round(), (node.rows_removed() / copies.max(1.0)).round());
        let whole = if is_limited || is_rescanned && node.loops() == 0.0 {
            node.number("Plan Rows").unwrap_or(0.0).max(passing)
        } else {
            passing
        };
        let read = if passing > 0.0 { (whole * (1.0 + removed / passing)).round() } else { whole + removed };
        let scan = network.and_then(|network| network.scan(id));
        let delay_ms = scan.map_or(0.0, |scan| scan.delay_ms);
        Part {
            is_remote: node.is_foreign(),
            // A delay needs a row to be spent on.
            rows: if delay_ms > 0.0 { read.max(1.0) } else { read },
            passing: whole,
            distance: scan.map_or(1.0, |scan| scan.distance),
            delay_ms,
            is_skipped: node.loops() == 0.0 && !is_limited && !is_rescanned,
        }
    };
    let limit = top.parent.filter(|parent| tree[*parent].kind() == "Limit");
    let rescans = is_rescanned.then(|| Rescans {
        passes: passes.round(),
        is_pruned: source.scans.len() > 1 && shards.map(|id| tree[id].loops()).sum::<f64>() < 1.5 * top.loops(),
        limit: limit.map(|id| (tree[id].rows() / tree[id].loops().max(1.0)).ceil()),
    });
    let widths = source.scans.iter().filter_map(|id| tree[*id].number("Plan Width"));
    Table {
        parts: source.scans.iter().take(MOST_PARTITIONS).map(part).collect(),
        width: widths.fold(0.0, f64::max).min(10_000.0) as u32,
        rescans,
        access: Access::of(timed, source),
        matched: 1.0,
    }
}

/// The selectivity of the join at which another table meets the costliest, if it is the first to meet it there.
fn matched(timed: &Timed, main: usize, other: usize) -> f64 {
    let tree = &timed.tree;
    let holds = |above: usize, id: usize| (above..tree[above].end).contains(&id);
    let join = tree.ancestors(main).find(|above| holds(*above, other)).filter(|join| tree[*join].has("Join Type"));
    let sides = join.and_then(|join| {
        let (ours, theirs) =
            (tree.inputs(join).find(|id| holds(*id, main))?, tree.inputs(join).find(|id| holds(*id, other))?);
        let first_scan = std::iter::successors(Some(theirs), |above| tree.inputs(*above).next());
        first_scan.into_iter().any(|id| id == other).then_some((join, ours))
    });
    match sides {
        Some((join, ours)) if tree[ours].rows() > 0.0 && !timed.times[join].may_stop_early => {
            (tree[join].rows() / tree[ours].rows()).clamp(0.001, 1.0)
        }
        _ => 1.0,
    }
}

/// The filters and the rows' full widths are not reproduced, so their cost is taken from the plan.
fn tuple_ns(timed: &Timed) -> Option<f64> {
    let scans = || timed.tree.ids().filter(|id| timed.tree[*id].kind() == "Seq Scan");
    let rows: f64 = scans().map(|id| timed.tree[id].rows() + timed.tree[id].rows_removed()).sum();
    let effort_ms: f64 = scans().map(|id| timed.times[id].effort_ms).sum();
    (rows >= ASSUMED_ROWS && effort_ms > 0.0).then(|| 1e6 * effort_ms / rows)
}

/// A Gather that receives few rows spends its own time on starting its workers, and any other on reading their queues.
fn gather_price(timed: &Timed) -> Option<(&'static str, f64)> {
    let tree = &timed.tree;
    let gather = tree.ids().find(|id| tree[*id].number("Workers Launched").is_some_and(|workers| workers > 0.0))?;
    let (own_ns, rows) = (1e6 * timed.times[gather].effort_ms, tree[gather].rows());
    let (work, units) =
        if rows < ASSUMED_ROWS { ("worker_start", tree[gather].loops()) } else { ("queue_tuple", rows) };
    (own_ns > 0.0).then(|| (work, own_ns / units))
}

/// Enough for whatever the plan held in memory.
fn work_mem_mb(timed: &Timed) -> f64 {
    let nodes = timed.tree.nodes.iter();
    let sorts =
        nodes.clone().filter(|node| node.text("Sort Space Type") == "Memory").map(|it| it.number("Sort Space Used"));
    let tables = nodes.map(|node| Some(node.number("Peak Memory Usage")? / 2.0));
    let most_mb = sorts.chain(tables).flatten().fold(0.0, f64::max) / 1024.0;
    if most_mb > DEFAULT_WORK_MEM_MB { (2.0 * most_mb).ceil().min(1e6) } else { DEFAULT_WORK_MEM_MB }
}

/// The largest round shares of the plan, in percent, that can be simulated and that can be made.
fn shares(tables: &[Table]) -> (f64, f64) {
    let load = |is_rescanned: bool| {
        let (mut rows, mut bytes, mut rescans) = (0.0, 0.0, 0.0);
        for table in tables.iter().filter(|table| table.rescans.is_some() == is_rescanned) {
            let passes = table.rescans.map_or(1.0, |rescans| rescans.passes);
            rows += passes * table.rows();
            bytes += passes * table.rows() * f64::from(table.width);
            rescans += if is_rescanned { passes * table.parts.len() as f64 } else { 0.0 };
        }
        (rows / MOST_ROWS).max(bytes / MOST_BYTES).max(rescans / MOST_RESCANS).max(1.0)
    };
    (share_that_fits(load(true)), share_that_fits(load(false)))
}

/// The largest round percentage of something that is `load` times too large.
pub fn share_that_fits(load: f64) -> f64 {
    let steps = (-24..=2).rev().flat_map(|power| [5, 2, 1].map(|digit| format!("{digit}e{power}")));
    steps.filter_map(|step| step.parse().ok()).find(|step| *step <= 100.0 / load.max(1.0)).unwrap_or(0.0)
}

/// What to say of a plan that has no actual rows.
pub fn rows_caveat(timed: &Timed) -> Option<String> {
    match (timed.tree[0].has("Actual Rows"), timed.tree[0].has("Plan Rows")) {
        (true, _) => None,
        (false, true) => Some("The plan was not run, so its rows are the planner’s estimates.".into()),
        (false, false) => {
            Some(format!("The plan has no row counts, so each scan gets {} rows.", count(ASSUMED_ROWS as u64)))
        }
    }
}
