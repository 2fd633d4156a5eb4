//! The kinds of work that operators report. Each says what its unit is, unless it is like the one before.

macro_rules! kinds {
    ($($(#[$doc:meta])* $kind:ident $($name:literal)?,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Work { $($(#[$doc])* $kind,)* }

        impl Work {
            pub const ALL: &[Work] = &[$(Work::$kind,)*];

            /// What follows `fanin.price_` in the name of its setting. It is empty for work that only fanin does.
            pub fn name(self) -> &'static str {
                [$(concat!($($name)?),)*][self as usize]
            }
        }
    };
}

kinds! {
    /// Parsing and planning a statement.
    Statement "statement",
    /// Planning one join.
    Join "join",

    // What only fanin does, a column at a time.
    /// One node handing up one batch.
    Batch,
    /// One operator or function applied to one row.
    Expression,
    /// One value made, copied or moved.
    Copy,
    /// One row added to one aggregate.
    Accumulate,
    /// One row looked up in a hash table.
    HashProbe,
    /// One row put in a hash table.
    HashInsert,
    /// One comparison of two rows, in a sort, a merge or an index.
    Compare,
    /// One message sent, or one received.
    Message,
    /// One message written to a ring in shared memory, or one read.
    RingMessage,
    /// One byte written to a message, or read from one.
    Byte,

    // The rest is what only PostgreSQL does, a row at a time.
    /// Planning and opening one table.
    Relation "relation",

    // Scans.
    /// One page of a table, read in order.
    Page "page",
    /// One page that is not in `shared_buffers`, copied from the operating system's cache.
    PageRead "page_read",
    /// One tuple of a page.
    Tuple "tuple",
    /// One column of fixed width, taken out of a tuple or put into one.
    Column "column",
    /// The same for a column of varying width, such as a `text` or a `numeric`.
    VariableColumn "variable_column",
    /// One row handed from a node to its parent.
    Row "row",
    /// Setting one row up for a filter or for computed columns.
    Evaluation "evaluation",
    /// One descent of a B-tree.
    IndexSearch "index_search",
    /// One descent to a far part of it, for each doubling of the table beyond the processor's cache.
    IndexMiss "index_miss",
    /// One entry of a B-tree.
    IndexTuple "index_tuple",
    /// One tuple fetched for an entry.
    HeapFetch "heap_fetch",
    /// One entry put in a bitmap, and its tuple fetched.
    BitmapTuple "bitmap_tuple",
    /// One page of a bitmap, beyond the move to it.
    BitmapPage "bitmap_page",
    /// One move to another page.
    RandomPage "random_page",
    /// The same, for each doubling of the table beyond the processor's cache.
    PageMiss "page_miss",

    // Expressions.
    /// One comparison or sum of values of fixed width.
    Operator "operator",
    /// One call of a function such as `sqrt`.
    MathFunction "math_function",
    /// One call of a function such as `date_trunc`.
    DateFunction "date_function",
    NumericCompare "numeric_compare",
    NumericAdd "numeric_add",
    NumericMultiply "numeric_multiply",
    NumericDivide "numeric_divide",
    /// One value cast to or from `numeric`.
    NumericCast "numeric_cast",
    TextEqual "text_equal",
    TextCompare "text_compare",
    /// One call of a function such as `substr`.
    TextFunction "text_function",
    /// One call of a function such as `md5`.
    Digest "digest",
    /// One byte of text, matched against a pattern of LIKE.
    LikeByte "like_byte",
    /// The same for a regular expression.
    RegexByte "regex_byte",
    /// One value turned to text.
    Output "output",
    /// One value read from text.
    Input "input",
    NumericOutput "numeric_output",
    NumericInput "numeric_input",
    TimeOutput "time_output",
    TimeInput "time_input",

    // Aggregates.
    /// One row that an Aggregate reads.
    AggregateRow "aggregate_row",
    /// One row added to one aggregate.
    Transition "transition",
    NumericTransition "numeric_transition",
    /// One row's group found in a hash table.
    GroupLookup "group_lookup",
    /// One group put there, and later read out.
    GroupInsert "group_insert",
    /// Beginning and ending one group of sorted rows.
    SortedGroup "sorted_group",
    /// Making the state of one `sum` or `avg` of `numeric`s, and its result.
    NumericState "numeric_state",
    /// One row of a WindowAgg.
    WindowRow "window_row",
    /// One window function for one row.
    WindowCall "window_call",

    // Joins.
    /// One row put in a join's hash table.
    JoinInsert "join_insert",
    /// The same for a table in shared memory.
    SharedInsert "shared_insert",
    /// One row looked up in it.
    JoinProbe "join_probe",
    /// One row that a join makes.
    JoinMatch "join_match",
    /// One pair of rows that a join tries.
    JoinPair "join_pair",
    /// One rescan of a Memoize.
    MemoizeLookup "memoize_lookup",
    /// One row that a merge join reads.
    MergeRow "merge_row",
    /// What a key that is a text adds to a lookup.
    TextHash "text_hash",
    NumericHash "numeric_hash",
    /// One lookup, for each doubling of the hash table beyond the processor's cache.
    CacheMiss "cache_miss",

    // Sorts.
    /// One row of a single column of fixed width, put in a sort and taken out.
    SortValue "sort_value",
    /// The same for any other row.
    SortTuple "sort_tuple",
    /// One comparison of first keys, of fixed width.
    SortCompare "sort_compare",
    /// The same for keys of varying width, which PostgreSQL abbreviates.
    SortVariable "sort_variable",
    /// One comparison that has to look at further keys.
    SortTie "sort_tie",
    /// One row offered to a sort that keeps only the first few.
    SortBounded "sort_bounded",
    /// One row of a sort, written to a run on disk and merged.
    SortSpill "sort_spill",
    /// One comparison in a heap of rows.
    MergeCompare "merge_compare",
    /// One row put in a tuplestore, and read again.
    StoreTuple "store_tuple",
    /// One row of a hash join or an aggregate, written to a temporary file and read again.
    SpillTuple "spill_tuple",
    SpillByte "spill_byte",

    // Workers and shards.
    /// One worker forked, set up and ended.
    WorkerStart "worker_start",
    /// One page of `shared_buffers` that a new worker touches for the first time, and so has to map.
    WorkerPage "worker_page",
    /// One row written to a tuple queue, or read from one.
    QueueTuple "queue_tuple",
    QueueByte "queue_byte",
    /// The locking with which one end of a queue tells the other how far it has come.
    QueueFlush "queue_flush",
    /// One row sent to a client.
    SendRow "send_row",
    /// One row that postgres_fdw makes a tuple of.
    ReceiveRow "receive_row",
    /// The work of both ends for one command to a shard.
    Trip "trip",

    // Writes.
    /// One row added to a table.
    InsertTuple "insert_tuple",
    /// One entry added to an index.
    IndexInsert "index_insert",

    // What counts only in a workload.
    /// The work of both ends for one statement from a client on the same machine.
    ClientTrip "client_trip",
    /// What that takes longer while a core is idle, since each end is then woken up on such a core.
    WakeUp "wake_up",
    /// The wait for the commit of a write to reach the disk.
    Commit "commit",
}
