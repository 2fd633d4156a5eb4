//! The executable plan. It never changes while it runs, and any subtree can be sent to a worker.

use fanin_model::Estimate;
use serde::{Deserialize, Serialize};

use super::Pruning;
use crate::catalog::TableRef;
use crate::catalog::{Growth, Partitioning};
use crate::expr::{AggregateCall, ColumnId, Comparison, Expr, SortKey, Window, WindowCall};
use crate::storage::ComputedKey;
use crate::types::Type;

/// Numbers the nodes of one plan from 0, parents first.
pub type NodeId = u32;

/// As in PostgreSQL, filtering and projecting are part of every node and not nodes of their own.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Plan {
    pub id: NodeId,
    pub operation: Operation,
    pub children: Vec<Plan>,
    /// The columns that the operation yields, which `filter` and `output` read. Each operation says what they are.
    pub columns: Vec<(ColumnId, Type)>,
    /// Conjuncts; a later one is not evaluated for rows that an earlier one rejected, if it could fail.
    pub filter: Vec<Expr>,
    /// What the node hands to its parent.
    pub output: Vec<(ColumnId, Expr)>,
    /// Run before the node's first row, and again when a rescan changes a parameter that they read. Those that have
    /// a `call` are SubPlans, which may run for each row.
    pub init_plans: Vec<InitPlan>,
    pub estimate: Estimate,
}

impl Plan {
    pub fn output_ids(&self) -> Vec<ColumnId> {
        self.output.iter().map(|(id, _)| *id).collect()
    }

    pub fn column_ids(&self) -> Vec<ColumnId> {
        self.columns.iter().map(|(id, _)| *id).collect()
    }

    pub fn reads_a_shard(&self) -> bool {
        matches!(self.operation, Operation::ForeignScan(_)) || self.children.iter().any(Plan::reads_a_shard)
    }

    /// This node and all below it, init plans included, in the order of their ids.
    pub fn nodes(&self) -> Vec<&Plan> {
        let (mut all, mut stack) = (Vec::new(), vec![self]);
        while let Some(node) = stack.pop() {
            all.push(node);
            stack.extend(node.init_plans.iter().map(|init| &init.plan).chain(&node.children).rev());
        }
        all
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Among {
    /// Every participant of a Gather makes a share of the rows, and gets them all.
    Workers,
    /// Every participant of a Gather gets the rows whose keys hash to it. The keys read the child's output.
    Partitions(Vec<Expr>),
    /// The same, but each gets one range of the keys. The ranges are chosen from a sample of the rows.
    Ranges(Vec<SortKey>),
    /// The rows become tables on shards, and the coordinator gets none.
    Shards(Box<Shipment>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Shipment {
    pub number: u32,
    /// Each server with the position of the partition that it gets. In a broadcast, that is 0 for all.
    pub targets: Vec<(String, usize)>,
    /// For a repartition: the key, over the child's output, and how it is cut.
    pub routing: Option<(Vec<Expr>, Partitioning)>,
    /// Whether the rows go from shard to shard.
    pub is_direct: bool,
    /// Set if the rows are a sample.
    pub growth: Option<Growth>,
}

impl Shipment {
    pub fn table_name(number: u32, partition: usize) -> String {
        format!("x{number}_{}", partition + 1)
    }
}

/// Where a shard keeps the rows that exchanges send it, until its transaction ends.
pub const EXCHANGE_SCHEMA: &str = "pg_exchange";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct InitPlan {
    pub plan: Plan,
    pub result: InitResult,
    pub call: Option<Box<SubPlanCall>>,
}

/// How a node's expressions use a SubPlan. They read its result as a column.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SubPlanCall {
    /// Whether it depends on the node's rows. If not, it is run like an InitPlan.
    pub per_row: bool,
    /// Where this is not true the result is not needed, and the plan is not run.
    pub guard: Option<Expr>,
    /// The parameters that are set before the plan runs.
    pub arguments: Vec<(ColumnId, Expr)>,
    /// For ANY: over the arguments and the plan's output.
    pub test: Option<Expr>,
    /// If there are any, the plan's output is put in a hash table once, and these are looked up in it. Without a
    /// `test` the SubPlan stands for EXISTS, and is never NULL.
    pub hash_keys: Vec<Expr>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum InitResult {
    /// Sets the parameter to the first column of the only row, or to NULL.
    Scalar(ColumnId),
    Exists(ColumnId),
    /// Not run at once: `CteScan`s pull it as far as they need.
    Cte(u32),
    /// Its plan is an `Exchange`, which is run before the node reads any shard.
    Exchange(u32),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Operation {
    /// Yields its child's output, or without a child one row of no columns; nothing if a condition is not true.
    Result {
        one_time_filter: Vec<Expr>,
    },
    Values {
        rows: Vec<Vec<Expr>>,
    },
    Series {
        alias: String,
        arguments: Vec<Expr>,
    },
    /// Yields the child's output, then a column for each `generate_series`.
    ProjectSet {
        series: Vec<Vec<Expr>>,
    },
    Scan(Scan),
    /// Has no children and does nothing: it shows the index half of its parent, a bitmap [`Scan`].
    BitmapIndexScan(IndexLookup),
    /// These combine their children's bitmaps, below an [`Access::Bitmaps`] scan that does their work.
    BitmapAnd,
    BitmapOr,
    ForeignScan(ForeignScan),
    /// Children's outputs match `columns` by position. A parallel one shares its children among the participants.
    Append {
        parallel: bool,
        pruning: Option<Pruning>,
    },
    /// Its keys read `columns`.
    MergeAppend {
        keys: Vec<SortKey>,
        pruning: Option<Pruning>,
    },
    /// Yields the child's output. With keys, which read that output, it is a Gather Merge.
    Gather {
        workers: u32,
        merge_keys: Vec<SortKey>,
        /// The child is not partial, so one worker runs it and the leader does not.
        single_copy: bool,
    },
    /// Passes its child's rows to other processes, and yields those that it is passed.
    Exchange(Among),
    Aggregate(Aggregate),
    /// Yields the child's output. With `limit`, a `bigint` that may be NULL, only so many rows will be read.
    Sort {
        keys: Vec<SortKey>,
        limit: Option<Expr>,
        /// The child is already sorted by so many of the keys. Unless that is 0, this is an Incremental Sort.
        presorted: usize,
    },
    /// Yields the first of each run of rows that are alike in the keys.
    Unique {
        keys: Vec<Expr>,
    },
    Limit {
        limit: Option<Expr>,
        offset: Option<Expr>,
    },
    Materialize,
    /// Keeps its child's rows for each value of these parameters, which the nested loop above sets.
    Memoize {
        keys: Vec<ColumnId>,
    },
    /// The second child is a `Hash`, and is the side that is held in memory.
    HashJoin(Join),
    /// Passes its child's output on. It is there because PostgreSQL shows it.
    Hash,
    /// Takes the place of a `Hash` whose child is partial. It runs as an `Exchange`.
    ParallelHash,
    /// Both children are sorted by the join's keys, ascending with NULLs last.
    MergeJoin(Join),
    /// With `parameters`, these columns of each outer row are set before the inner side is rescanned. Without, the
    /// inner side is read once and held. It has no keys, and is not `Right`, `Full` or the like.
    NestedLoop {
        join: Join,
        parameters: Vec<ColumnId>,
        /// Rescans all the same, since PostgreSQL would ask a shard again for each outer row.
        rescans: bool,
    },
    /// Yields the child's output, then a column for each call. The child is sorted by partition and order.
    WindowAgg {
        window: Box<Window>,
        calls: Vec<WindowCall>,
        /// Whether rows are handed on before their partition has ended, for a reader that may want only the first.
        streams: bool,
        /// Over `columns`. Once a row fails it, so would all the rest.
        run_condition: Option<Expr>,
    },
    /// Both children's outputs match `columns` by position. It keeps the order of the first.
    SetOp {
        operation: SetOperation,
        all: bool,
        sorted: bool,
    },
    /// `positions` picks, for each of `columns`, a column of the CTE's output.
    CteScan {
        cte: u32,
        name: String,
        alias: String,
        positions: Vec<usize>,
    },
    /// The children are the seed and the step, and match `columns` by position.
    RecursiveUnion {
        cte: u32,
        all: bool,
    },
    WorkTableScan {
        cte: u32,
        name: String,
        alias: String,
        positions: Vec<usize>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SetOperation {
    Intersect,
    Except,
}

/// Reads a local table. It yields the table's columns at `positions`, then the row id if asked.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Scan {
    pub table: TableRef,
    pub alias: String,
    pub positions: Vec<usize>,
    pub row_id: bool,
    /// Whether the participants of the Gather above share the row groups among them.
    pub parallel: bool,
    pub access: Access,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Access {
    Sequential,
    /// With `ordered`, in the index's order (ascending, NULLs last) or its reverse; otherwise in any order.
    Index {
        lookup: IndexLookup,
        ordered: bool,
        backward: bool,
        /// The index has every column that is read, so PostgreSQL would not visit the table.
        only: bool,
    },
    /// In table order.
    Bitmap(IndexLookup),
    /// The same, for the rows that its child, a `BitmapAnd` or a `BitmapOr`, finds.
    Bitmaps,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct IndexLookup {
    pub index: String,
    /// The index's columns: their positions in the table, and their types.
    pub key: Vec<(usize, Type)>,
    /// For a partial index or one on expressions. The positions are then among its keys.
    pub computed: Option<ComputedKey>,
    /// For each leading column of the index, what it must satisfy. All but the last hold an equality.
    pub conditions: Vec<Vec<KeyCondition>>,
}

/// The expressions are of the column's type, and read only parameters.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum KeyCondition {
    Compare(Comparison, Expr),
    In(Vec<Expr>),
    /// The same for the elements of an array.
    AnyOf(Expr),
    IsNull,
}

/// Yields the columns of `sql`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ForeignScan {
    pub server: String,
    /// The foreign tables that `sql` reads, each with its alias.
    pub tables: Vec<(TableRef, String)>,
    /// EXPLAIN's `Relations`, for a join or an aggregate that was pushed down.
    pub relations: Option<String>,
    pub sql: String,
    /// The values of `$1`, `$2`…
    pub parameters: Vec<Expr>,
    pub fetch_size: u32,
    /// Whether the Append above asks for its rows without waiting for them.
    pub asynchronous: bool,
    /// Set if `sql` is a whole UPDATE or DELETE: the query that finds its rows, and whether the shard returns them.
    pub modified_rows: Option<(String, bool)>,
    /// Set if an exchange takes its rows to other shards: how many times each leaves its machine, on average.
    pub relayed: Option<f64>,
}

/// Yields the keys, then each call's result, or in `Partial` mode each call's state columns.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Aggregate {
    pub mode: AggregateMode,
    /// Whether the input is sorted by the keys. The output then keeps that order.
    pub sorted: bool,
    pub keys: Vec<Expr>,
    pub calls: Vec<AggregateCall>,
    /// With grouping sets, a key is NULL where a set lacks it, and a last column numbers the sets from 1.
    pub sets: Vec<GroupingSet>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GroupingSet {
    /// Positions among the aggregate's keys.
    pub keys: Vec<usize>,
    /// Whether PostgreSQL would hash it, and not sort.
    pub hashed: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum AggregateMode {
    Simple,
    Partial,
    /// Reads, for each call, these state columns in place of its arguments.
    Finalize(Vec<Vec<ColumnId>>),
}

/// A join yields `columns`, each of which is an output of one child or the other, or the mark.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Join {
    pub kind: JoinKind,
    pub keys: Vec<JoinKey>,
    /// What else a pair of rows must satisfy to match: EXPLAIN's `Join Filter`.
    pub condition: Vec<Expr>,
    /// Only for a nested loop: an outer row for which this is not true matches nothing, and causes no rescan.
    pub guard: Option<Expr>,
    /// Only for a hash join: whether it may give its outer side runtime filters.
    pub filters_outer: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct JoinKey {
    pub outer: Expr,
    pub inner: Expr,
    pub nulls_equal: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum JoinKind {
    Inner,
    Left,
    Right,
    Full,
    Semi,
    Anti,
    RightSemi,
    RightAnti,
    /// A left join in which a second match is an error: a scalar subquery.
    Single,
    /// Yields each outer row once, with a boolean `mark`: whether it has a match. With a `test`, which only a nested
    /// loop may have, the mark is the three-valued OR of the test over the matches, as for ANY.
    Mark {
        mark: ColumnId,
        test: Option<Expr>,
    },
    /// A hash join for an uncorrelated `x IN (subquery)`, with a key for each column and no condition. The mark is three-valued.
    MarkIn {
        mark: ColumnId,
    },
}
