//! `fanin serve`.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use fanin::host::native::postgres::Target;
use fanin::host::native::server::{Options, Server, Site};
#[cfg(not(embedded_site))]
use include_dir as _;

use crate::{context, report};

#[derive(clap::Args)]
pub struct Arguments {
    /// 0 picks a free one
    #[arg(long, default_value_t = 8432, value_name = "N")]
    port: u16,
    /// The built playground [default: the one in this command, or dist/ in its checkout or the working directory]
    #[arg(long, value_name = "DIR")]
    site: Option<PathBuf>,
    /// Let pages from an origin such as https://example.org use the shards; may be repeated
    #[arg(long = "allow-origin", value_name = "ORIGIN", value_parser = parse_origin)]
    allowed_origins: Vec<String>,
    /// Offer a real PostgreSQL server, read-only, to scripts that say OPTIONS (shard 'NAME'); may be repeated
    #[arg(long = "shard", value_name = "NAME=postgres://…")]
    shards: Vec<String>,
    /// How many connections each real shard may have open
    #[arg(long, default_value_t = Options::default().max_shard_connections as u16, value_name = "N")]
    shard_connections: u16,
}

fn parse_origin(text: &str) -> Result<String, &'static str> {
    let origin = text.trim_end_matches('/');
    match origin.split_once("://") {
        Some(("http" | "https", host)) if !host.contains(['/', '*']) => Ok(origin.to_owned()),
        _ => Err("expected a scheme and a host, such as https://example.org"),
    }
}

/// Not left to `clap`, whose errors would repeat a password.
fn parse_shards(arguments: &[String]) -> Result<BTreeMap<String, Target>, String> {
    let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c));
    let mut shards = BTreeMap::new();
    for argument in arguments {
        let (name, url) =
            argument.split_once('=').filter(|(name, _)| is_name(name)).ok_or("--shard takes NAME=postgres://…")?;
        let target = Target::new(url).map_err(|error| {
            let hint = error.hint.iter().map(|hint| format!("\nHINT:  {hint}"));
            format!("shard {name}: {}{}", error.message, hint.collect::<String>())
        })?;
        if shards.insert(name.to_owned(), target).is_some() {
            return Err(format!("shard {name} is given twice"));
        }
    }
    Ok(shards)
}

pub fn main(Arguments { port, site, allowed_origins, shards, shard_connections }: Arguments) -> io::Result<ExitCode> {
    let (shards, max_shard_connections) = (parse_shards(&shards).map_err(io::Error::other)?, shard_connections.into());
    if let Some(site) = &site {
        std::fs::read_dir(site).map_err(context(format!("cannot serve {}", site.display())))?;
    }
    let site = site.map(Site::Directory).or_else(own_site);
    let has_site = site.is_some();
    let server =
        Server::bind(Options { port, site, allowed_origins, shards, max_shard_connections, ..Options::default() })
            .map_err(context(format!("cannot listen on port {port} (--port 0 picks a free one)")))?;
    writeln!(io::stdout(), "{}", server.url()?)?;
    report::to_stderr(match has_site {
        true => "Serving the playground and shards. Press Ctrl-C to stop.\n",
        false => "Serving shards only: found no dist/. Install with ./dev install, or give --site DIR.\n",
    });
    server.run(std::future::pending())?;
    Ok(ExitCode::SUCCESS)
}

#[cfg(embedded_site)]
fn own_site() -> Option<Site> {
    static SITE: include_dir::Dir = include_dir::include_dir!("$CARGO_MANIFEST_DIR/dist");
    Some(Site::Embedded(|path| Some(SITE.get_file(path)?.contents())))
}

#[cfg(not(embedded_site))]
fn own_site() -> Option<Site> {
    let checkout = std::env::current_exe().ok().and_then(|command| Some(command.ancestors().nth(3)?.to_owned()));
    // The engine marks a dist/ as fanin's, and not some other project's.
    let is_playground = |site: &PathBuf| site.join("pkg/wasm/fanin_bg.wasm").is_file();
    checkout
        .into_iter()
        .chain([PathBuf::new()])
        .map(|directory| directory.join("dist"))
        .find(is_playground)
        .map(Site::Directory)
}
