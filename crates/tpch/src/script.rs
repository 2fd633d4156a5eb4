//! The script that creates and fills the eight tables.

/// Each table's name, the key by which it is sharded if it is large, and its columns.
const TABLES: [(&str, Option<&str>, &str); 8] = [
    ("region", None, "r_regionkey int, r_name varchar(25), r_comment varchar(152)"),
    ("nation", None, "n_nationkey int, n_name varchar(25), n_regionkey int, n_comment varchar(152)"),
    (
        "supplier",
        None,
        "s_suppkey int, s_name varchar(25), s_address varchar(40), s_nationkey int, s_phone varchar(15), \
         s_acctbal numeric(15,2), s_comment varchar(101)",
    ),
    (
        "customer",
        None,
        "c_custkey int, c_name varchar(25), c_address varchar(40), c_nationkey int, c_phone varchar(15), \
         c_acctbal numeric(15,2), c_mktsegment varchar(10), c_comment varchar(117)",
    ),
    (
        "part",
        None,
        "p_partkey int, p_name varchar(55), p_mfgr varchar(25), p_brand varchar(10), p_type varchar(25), p_size int, \
         p_container varchar(10), p_retailprice numeric(15,2), p_comment varchar(23)",
    ),
    (
        "partsupp",
        Some("ps_partkey"),
        "ps_partkey int, ps_suppkey int, ps_availqty int, ps_supplycost numeric(15,2), ps_comment varchar(199)",
    ),
    (
        "orders",
        Some("o_orderkey"),
        "o_orderkey int, o_custkey int, o_orderstatus varchar(1), o_totalprice numeric(15,2), o_orderdate date, \
         o_orderpriority varchar(15), o_clerk varchar(15), o_shippriority int, o_comment varchar(79)",
    ),
    (
        "lineitem",
        Some("l_orderkey"),
        "l_orderkey int, l_partkey int, l_suppkey int, l_linenumber int, l_quantity numeric(15,2), \
         l_extendedprice numeric(15,2), l_discount numeric(15,2), l_tax numeric(15,2), l_returnflag varchar(1), \
         l_linestatus varchar(1), l_shipdate date, l_commitdate date, l_receiptdate date, \
         l_shipinstruct varchar(25), l_shipmode varchar(10), l_comment varchar(44)",
    ),
];

const CREATE_SERVERS: &str = "\
SELECT format('CREATE SERVER s%s FOREIGN DATA WRAPPER postgres_fdw OPTIONS (rtt %L, async_capable %L, fetch_size %L)',
              n, '1ms', 'true', '10000')
FROM generate_series(1, :shards) n \\gexec
";

/// A script that loads the data at a scale factor, and spreads the three largest tables over `shards` unless that is 0.
#[cfg_attr(target_arch = "wasm32", wasm_bindgen::prelude::wasm_bindgen(js_name = setupScript))]
pub fn setup_script(scale: f64, shards: u32) -> String {
    let mut script = format!("\\set scale {scale}\n");
    if shards > 0 {
        script += &format!("\\set shards {shards}\n{CREATE_SERVERS}");
    }
    for (table, key, columns) in TABLES {
        script += &format!("CREATE TABLE {table} (\n{}\n)", column_list(columns));
        script += &key.filter(|_| shards > 0).map_or(";\n".to_owned(), |key| partitions(table, key));
    }
    let names = TABLES.map(|(table, ..)| format!("('{table}')")).join(", ");
    script
        + &format!(
            "SELECT format('COPY %s FROM %L (FORMAT csv)', name, format('{}%s/%s', :scale, name))\n\
             FROM (VALUES {names}) tables (name) \\gexec\nANALYZE;\n",
            crate::PREFIX
        )
        // As in PostgreSQL, a foreign partition is analysed only if its parent is named.
        + if shards > 0 { "ANALYZE partsupp, orders, lineitem;\n" } else { "" }
}

fn column_list(columns: &str) -> String {
    let columns: Vec<String> = columns.split(", ").map(|column| format!("{column} NOT NULL")).collect();
    let lines: Vec<String> = columns.chunks(3).map(|line| format!("    {}", line.join(", "))).collect();
    lines.join(",\n")
}

fn partitions(table: &str, key: &str) -> String {
    format!(
        " PARTITION BY HASH ({key});
SELECT format('CREATE FOREIGN TABLE {table}_%s PARTITION OF {table} FOR VALUES WITH (MODULUS %s, REMAINDER %s) SERVER s%s',
              n, :shards, n - 1, n)
FROM generate_series(1, :shards) n \\gexec
"
    )
}
