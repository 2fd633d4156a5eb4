//! Where a near answer would be easy to give, fanin gives a real PostgreSQL's or refuses.

use fanin::model::Random;

use crate::support::Database;
use crate::support::cases::{assert_same_outcomes, outcome};
use crate::support::postgres::Postgres;

#[test]
fn listed_scripts() {
    let Some(postgres) = Postgres::start() else { return };
    assert_same_outcomes(&postgres, "postgres", include_str!("corners.txt"), |script| Database::new().run(script));
}

fn pattern(random: &mut Random, depth: u32) -> String {
    let piece = |random: &mut Random| {
        let atom = match random.below(if depth == 0 { 7 } else { 10 }) {
            0 => return random.one_of(r"^;$;\m;\y").to_owned(),
            1..7 => random.one_of(r"a;b;a;b;c;.;[ab];[^a];\w;\s").to_owned(),
            7 => format!("(?:{})", pattern(random, depth - 1)),
            _ => format!("({})", pattern(random, depth - 1)),
        };
        atom + random.one_of(";;;;*;+;?;*?;+?;??;{2};{1,2};{0,2}?")
    };
    let branch = |random: &mut Random| (0..random.between(1, 3)).map(|_| piece(random)).collect::<String>();
    (0..random.pick(&[1, 1, 2, 3])).map(|_| branch(random)).collect::<Vec<_>>().join("|")
}

#[test]
fn generated_regular_expressions() {
    let Some(postgres) = Postgres::start() else { return };
    let mut random = Random(1);
    let mut case = |_| {
        let text: String = (0..random.between(0, 8)).map(|_| random.one_of("a;a;b;b;c; ;A")).collect();
        let (pattern, flags) = (pattern(&mut random, 2), random.one_of(";g;gi"));
        format!("SELECT regexp_replace('{text}', '{pattern}', '<\\&|\\1|\\2>', '{flags}')\n")
    };
    let (cases, mut database) = ((0..1500).map(&mut case).collect::<String>(), Database::new());
    assert_same_outcomes(&postgres, "postgres", &cases, |script| database.run(script));
}

fn number(random: &mut Random) -> String {
    let mut digits = |most| (0..random.between(1, most)).map(|_| random.below(10).to_string()).collect::<String>();
    let (short, long) = (format!("{}.{}", digits(4), digits(4)), format!("{}.{}", digits(18), digits(19)));
    format!("({}{}{})", random.one_of(";;-"), random.pick(&[short, long]), random.one_of(";;;e-9;e6"))
}

#[test]
fn generated_numerics_are_exact() {
    let Some(postgres) = Postgres::start() else { return };
    let (mut random, mut database) = (Random(1), Database::new());
    let forms = "A + B;A - B;A * B;A / B;A % B;A * B / A;A / B * B;sqrt(abs(A));ln(abs(A));exp(A % 50);(A % 9) ^ 3;\
        abs(A % 9) ^ (B % 5);round(A, 3);sum(x) FROM (VALUES (A), (B)) v(x);avg(x) FROM (VALUES (A), (B)) v(x);\
        var_pop(x) FROM (VALUES (A), (B), (1)) v(x);stddev(x) FROM (VALUES (A), (B), (1)) v(x)";
    let mut script = |_| {
        let (a, b) = (number(&mut random), number(&mut random));
        format!("SELECT {}", random.one_of(forms).replace("VALUES", "values").replace('A', &a).replace('B', &b))
    };
    let scripts: Vec<String> = (0..1500).map(&mut script).collect();
    let scripts: Vec<&str> = scripts.iter().map(String::as_str).collect();
    let (mut answered, mut differences) = (0, Vec::new());
    for (script, theirs) in scripts.iter().zip(postgres.outcomes("postgres", &scripts)) {
        let ours = outcome(&database.run(script));
        answered += usize::from(ours.is_ok());
        if ours != theirs {
            differences.push(format!("{script}: {ours:?}, not {theirs:?}"));
        }
    }
    assert!(differences.is_empty() && answered > 900, "{answered} answered\n{}", differences.join("\n"));
}
