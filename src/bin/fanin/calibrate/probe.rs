//! Reads `probes.sql`.

const TEXT: &str = include_str!("probes.sql");

pub struct Probes {
    /// A statement a line.
    pub setup: Vec<String>,
    pub all: Vec<Probe>,
}

pub struct Probe {
    /// What follows `fanin.price_`.
    pub name: String,
    /// Run before the queries, in a transaction that is rolled back.
    pub preparation: String,
    /// The same without the work that is being priced, if it is the difference that counts.
    pub baseline: Option<String>,
    pub query: String,
    /// For work that fanin cannot run, how many units of it the query does.
    pub units: Option<f64>,
}

impl Probes {
    pub fn new(rows: u32) -> Probes {
        let text = TEXT.replace(":rows", &rows.to_string());
        let mut sections = text.split("\n-- price: ");
        let setup = statements(sections.next().unwrap_or_default());
        let probe = |section: &str| {
            let (heading, rest) = section.split_once('\n')?;
            let (name, units) =
                heading.split_once(" for ").map_or((heading, None), |(name, units)| (name, units.parse().ok()));
            let is_timed = |statement: &String| statement.starts_with("SELECT") || statement.starts_with("INSERT");
            let (mut timed, preparation): (Vec<_>, Vec<_>) = statements(rest).into_iter().partition(is_timed);
            Some(Probe {
                name: name.into(),
                preparation: preparation.concat(),
                query: timed.pop()?,
                baseline: timed.pop(),
                units,
            })
        };
        Probes { setup, all: sections.filter_map(probe).collect() }
    }
}

impl Probe {
    /// Whether the server must connect to itself through postgres_fdw, which not every user may have it do.
    pub fn needs_loopback(&self) -> bool {
        self.preparation.contains("SERVER loopback")
    }
}

fn statements(text: &str) -> Vec<String> {
    let code: String = text.lines().filter(|line| !line.starts_with("--")).map(|line| format!("{line} ")).collect();
    code.split_inclusive(';').map(str::trim).filter(|statement| !statement.is_empty()).map(String::from).collect()
}
