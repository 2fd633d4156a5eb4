use super::*;
use fanin_model::Random;

/// Each password stands between « and ».
const WITH_PASSWORDS: &[&str] = &[
    // Options.
    "CREATE USER MAPPING FOR ann SERVER s OPTIONS (user 'ann', password '«it''s»')",
    "OPTIONS (user 'ann', -- Ann's own\n  password /* a /* b */ ' */ '«x»')",
    "OPTIONS (/* c */PASSWORD'«x»', password_required 'false', sslpassword\n'«y»')",
    "OPTIONS (password $$«a'b»$$), OPTIONS (password $q$«$$ --»$q$)",
    r"OPTIONS (password E'«\'a\\b\n»', user 'ann'), OPTIONS (password U&'«\0061»'), OPTIONS (password n'«é»')",
    "ALTER USER MAPPING FOR ann SERVER s OPTIONS (SET \"password\" '«a»'\n'«b\nc»', ADD user 'ann')",
    "ALTER ROLE ann WITH ENCRYPTED PASSWORD '«x»' VALID UNTIL 'infinity'",
    "SET app.db_password TO '«x»'; SET work_mem = '1MB'",
    "  password '«x»',",
    // Mistyped.
    "OPTIONS (user 'ann',\u{a0}password\u{a0}'«x»'), OPTIONS (password «‘y’»)",
    "OPTIONS (password = '«x»', user 'ann'), OPTIONS (password \"«y»\"), OPTIONS ('password' «z@1»)",
    "OPTIONS (user 'ann, password '«x»');\nOPTIONS (user 'bob, password '«y»');",
    "SELECT 'a;\n\\set password '«x»'\nOPTIONS (password '«y»');",
    "OPTIONS (password '«x);»\nSELECT 1;",
    // Variables.
    "\\set password «x»\nOPTIONS (password :'password')",
    "\\set k '«a b»'\n\\set u ann\nOPTIONS (user :'u', password :'k')",
    "\\set a «x»\n\\set b :a\nOPTIONS (password :'b')",
    "\\set k '''«x»'''\nOPTIONS (password :k)",
    "\\set key password \\set k «x»\nOPTIONS (:key :'k')",
    "-- \\set k «old»\n\\if :live\n\\set k «x»\n\\else\n\\set k «y»\n\\endif\nOPTIONS (password :'k')",
    "OPTIONS (password :'k');\n\\set k «x»",
    "\\set k «x»\n\\set url 'postgres://ann:' :k '@db'",
    "\\set options 'user ''ann'', password ''«x»'''",
    "\\set db_pw «x»\n\\set PASSWORD2 «1234»\n\\setenv PGPASSWORD «y»",
    "SELECT '«x»' AS k, 'ann' AS u \\gset my_\nOPTIONS (user :'my_u', password :'my_k')",
    // Urls.
    "url 'postgres://ann:«p/a@s s''é»@db:5432/x', rtt '1'",
    "\\set u postgres://ann:«123»@db\nSELECT '@'",
    "'postgres://db?PASSWORD=«a b»&user=ann', 'postgres://db?user=ann&sslpass%77ord=«x»'",
    "'postgres://ann:«x»@a,postgres://bob:«y»@b'",
    "postgres://ann:«a--b'c;»@db",
    "invalid url \"ws://ann:«x»@db\" near \"'postgres://ann:«y»@db'\"",
    // Connection strings.
    "'host=db password=«abc» user=ann'",
    "host=db password=«abc»",
    "'password=«abc» host=db', 'dbname=x password=«a;b» host=', 'password=«x»', 'host= password=«x»'",
    r"'user=ann password = ''«a \'' b»'' host=db', $$port=1 password='«a b»'$$, 'password=«a\ b» port=1'",
    r"E'host=db\npassword=\'«x y»\''",
    "'host=a,b, password=«x»', 'Driver={PostgreSQL};User Id=ann;Pwd=«a b»;Port=1'",
    "SELECT a=f('host=db password=«x»')",
    "\\c host=db password='«a b»'\n\\connect \"dbname=x password=«y»\"\n\\! PGPASSWORD=«z» psql",
    "\\set c 'host=db password=«x» user=ann'\n\\set d host=db password=«y»",
    "COPY t FROM PROGRAM 'cd /; PGPASSWORD=«x» psql'",
    r#"{"Function Call": "dblink('password=«x» host=db'::text, 'SELECT \"A\"'::text)"}"#,
    // Strings that are built, and SQL within strings.
    "SELECT format($$CREATE USER MAPPING FOR ann SERVER s%s OPTIONS (password '«x»')$$, g) FROM t \\gexec",
    "SELECT format('OPTIONS (user %L, password %L)', 'ann', '«it''s»') \\gexec",
    "\\set k «x»\nSELECT format('%2$s password %1$L, a ''100%%''', :'k', 'OPTIONS (') \\gexec",
    "SELECT 'OPTIONS (password ' || quote_literal('«x»') || ')', 'host=' || h || ' password=' || '«y»'::text",
    "SELECT concat('postgres://ann:', '«x»', '@db'), concat_ws(' ', 'host=db', 'password=«y»', 'port=1')",
    "SELECT format('OPTIONS (password %L)', v.k) FROM (VALUES (1, '«x»'), (2, '«y»')) v (n, k) \\gexec\nSELECT 'z'",
    "DO $$ BEGIN EXECUTE 'ALTER ROLE ann PASSWORD ''«x»'''; END $$",
    // Comments and data.
    "-- OPTIONS (password\n--   '«x»')\n/* url 'postgres://ann:«y»@db' */ SELECT 1 -- host=db password=«z»",
    "-- Ann's password '«x»' isn't Bob's, and nor is postgres://ann:«y»@db, it's said\n/* password=«z»*/",
    "COPY t FROM STDIN;\nO'Brien\tpostgres://ann:«x»@db\n/*\n\\.\n\\set k «y»\nOPTIONS (password :'k')",
];

#[test]
fn passwords_are_masked() {
    let mut failures = Vec::new();
    for case in WITH_PASSWORDS {
        let parts = case.split(['«', '»']).enumerate();
        let expected: String = parts.map(|(index, part)| if index % 2 == 0 { part } else { MASK }).collect();
        let hidden = hide_passwords(&case.replace(['«', '»'], ""));
        if hidden != expected || hide_passwords(&hidden) != hidden {
            failures.push(format!("{case}\n{hidden}\n{}\n", hide_passwords(&hidden)));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn other_text_is_left_alone() {
    for text in [
        "postgres://ann@db:5432/x",
        "postgres://db:5432/x?user=a@b",
        "postgres://a:5432,b:5433/x?user=a@b",
        "postgres://[::1]/x?user=a@b",
        "SELECT 'http://a:b', 'c@d', password FROM t WHERE host='a' AND password='x'",
        "UPDATE users SET port=1, password='x' WHERE id=1",
        "CREATE TABLE users (name text, password text DEFAULT 'none'); INSERT INTO users (password) VALUES ('x')",
        "SELECT 'password', 'Enter your password ', $$SELECT 1 WHERE password = 'x'$$ AS \"password\"",
        "OPTIONS (column_name 'password', passfile '/a', password_required 'false', password '', DROP password)",
        "OPTIONS (password :'given_with_v')",
        "\\set pass 2\n\\set pw on\n\\set passengers many\n\\set password_length 8",
        "-- The password's length doesn't matter.",
        "password",
    ] {
        assert_eq!(hide_passwords(text), text);
        assert!(!has_password(text), "{text}");
    }
}

#[test]
fn any_splice_of_scripts_is_read_and_only_masks_are_added() {
    let mut random = Random(1);
    let mut piece = || {
        let letters: Vec<_> = random.pick(WITH_PASSWORDS).chars().collect();
        let start = random.below(letters.len());
        String::from_iter(&letters[start..=start + random.below(letters.len() - start)])
    };
    for _ in 0..3000 {
        let text = [piece(), piece(), piece(), piece()].concat();
        let mut letters = text.chars();
        assert!(hide_passwords(&text).replace('*', "").chars().all(|kept| letters.any(|c| c == kept)), "{text}");
    }
}

#[test]
fn long_and_deep_scripts_end_and_keep_no_password() {
    let units = ["\\set a :a:a\n", "format('%1$s%1$s', ", "/* pass ", "pass=1 ", "a://b:", "('http://a', 1), ", "pw'"];
    for unit in units {
        let script = format!("\\set a pass\n{};\nOPTIONS (password 'sesame')", unit.repeat(3000));
        assert!(!hide_passwords(&script).contains("sesame"), "{unit}");
    }
}
