use super::*;

const SET_UP: &str = "CREATE TABLE t (a int, b int);\nINSERT INTO t VALUES (1, 2); -- One row.\n";
const QUERY: &str = "\n-- @knob Async: off, on\nSET enable_async_append = on;\nSELECT * FROM t;\n";

fn table(sql: &str) -> TableSummary {
    TableSummary { schema: "public".into(), sql: sql.into(), ..TableSummary::default() }
}

fn servers(count: usize) -> Vec<ServerSummary> {
    let options = vec![("rtt".to_owned(), "1ms".to_owned())];
    (1..=count).map(|at| ServerSummary { name: format!("s{at}"), rtt_ms: 1.0, options: options.clone() }).collect()
}

fn place(script: &str, placement: Placement) -> String {
    Editor::new(script, &[]).place(&table("t"), &placement)
}

fn by(key: &str) -> Placement {
    Placement::Sharded(key.into())
}

#[test]
fn a_table_has_one_line_after_the_loading() {
    let with = |line: &str| format!("{SET_UP}{FIRST_SERVERS}\n{line}{QUERY}");
    let script = place(&format!("{SET_UP}{QUERY}"), by("a"));
    assert_eq!(script, with("SELECT create_distributed_table('t', 'a');\n"));
    assert_eq!(place(&script, by("it's")), with("SELECT create_distributed_table('t', 'it''s');\n"));
    assert_eq!(place(&script, Placement::Reference), with("SELECT create_reference_table('t');\n"));
    assert_eq!(place(&script, Placement::Local), with(""));
}

#[test]
fn a_key_that_has_a_knob_turns_it() {
    let script = format!("\\set key a\n{SET_UP}SELECT create_distributed_table('t', :'key');\n{QUERY}");
    let local = place(&script, Placement::Local);
    assert!(local.contains(":'key');\nSELECT undistribute_table('t');\n"));
    for script in [&script, &local, &place(&local, Placement::Reference)] {
        assert_eq!(place(script, by("b")), script.replace("key a", "key b").replace(overriding(script), ""));
    }
}

fn overriding(script: &str) -> &str {
    script.find("SELECT undis").map_or("none", |at| &script[at..at + script[at..].find(";\n").unwrap() + 2])
}

#[test]
fn a_line_stays_out_of_rows_and_unfinished_statements() {
    let copy = "CREATE TABLE t (a text);\nCOPY t FROM stdin;\nit's; CREATE\n\\.\nSELECT 1;";
    assert!(place(copy, by("a")).contains("\\.\nSELECT create_servers"));
    assert!(place("CREATE TABLE t (a int) -- é", by("a")).contains("-- é\n;\nSELECT create_servers"));
    for end in 0..=copy.len() {
        place(&copy[..end], by("a"));
    }
}

#[test]
fn an_option_is_added_once_and_then_rewritten() {
    let (script, mut servers) = (format!("{SET_UP}{QUERY}"), servers(1));
    servers[0].name = "Far \"away\"".into();
    let set = |script: &str, option, value| Editor::new(script, &servers).set_option(&servers[0], option, value);
    let slow = set(&set(&script, "rtt", "5ms"), "rtt", "40ms");
    assert_eq!(slow, format!("{SET_UP}ALTER SERVER \"Far \"\"away\"\"\" OPTIONS (SET rtt '40ms');\n{QUERY}"));
    let failed = set(&set(&slow, "fail", "error"), "fail", "disconnect");
    assert!(failed.starts_with("-- @failure\nCREATE") && failed.contains("(ADD fail 'disconnect');\n\n"));
}

#[test]
fn servers_come_and_go_by_their_number() {
    let script = "\\set n 2\nSELECT create_servers(:n);\nALTER SERVER s2 OPTIONS (rtt '1ms');\nSELECT 1;";
    assert_eq!(Editor::new(script, &servers(2)).add_server(), script.replace("n 2", "n 3"));
    assert_eq!(
        Editor::new(script, &servers(2)).remove_server().unwrap(),
        "\\set n 1\nSELECT create_servers(:n);\nSELECT 1;"
    );
    let by_hand = "\\set n 2\nSELECT format('CREATE SERVER s%s', i) FROM generate_series(1, :n) i \\gexec\nSELECT 1;";
    assert_eq!(Editor::new(by_hand, &servers(2)).add_server(), by_hand.replace("n 2", "n 3"));
    let implied = "SELECT create_reference_table('t');";
    assert_eq!(
        Editor::new(implied, &servers(4)).add_server(),
        format!("SELECT create_servers(5, rtt => '1ms');\n{implied}")
    );
    assert_eq!(Editor::new(implied, &servers(4)).remove_server(), None);
}
