//! The `@advise` line, which has the flags of `fanin advise`.

use fanin_syntax::psql::{Script, include_line};
use serde::Serialize;

use super::{Outline, lines};

/// As `db.advise` takes it. What is left out has its default.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Wish {
    pub workload: Vec<Weighted>,
    pub shards: Option<u32>,
    pub rtt: Option<String>,
    pub protocol: Option<String>,
    pub rate: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Weighted {
    pub name: String,
    pub weight: f64,
}

impl Wish {
    pub fn of(outline: &Outline) -> Result<Wish, String> {
        let (flags, mut wish) = (outline.advise.as_ref().map_or("", |marker| &marker.label), Wish::default());
        let variables = outline.variables.iter().map(|it| (it.name.clone(), it.value.clone())).collect();
        let mut words = Script::new(flags).arguments(&variables).map_err(|error| error.message)?.into_iter();
        while let Some(flag) = words.next() {
            let value = words.next().ok_or_else(|| format!("{flag} needs a value"))?;
            let invalid = || format!("{flag} cannot be {value}");
            match flag.as_str() {
                "-f" | "--file" => {
                    let (name, weight) = value.rsplit_once('@').unwrap_or((&value, "1"));
                    let weight = weight.parse().ok().filter(|it: &f64| it.is_finite()).ok_or_else(invalid)?;
                    wish.workload.push(Weighted { name: name.into(), weight });
                }
                "--shards" => wish.shards = Some(value.parse().map_err(|_| invalid())?),
                "-R" | "--rate" => {
                    wish.rate = Some(value.parse().ok().filter(|it: &f64| it.is_finite()).ok_or_else(invalid)?)
                }
                "--rtt" => wish.rtt = Some(value),
                "--protocol" if matches!(&*value, "postgres" | "pipelined") => wish.protocol = Some(value),
                "--protocol" => return Err(invalid()),
                _ => return Err(format!("there is no flag {flag}")),
            }
        }
        Ok(wish)
    }

    /// The script with this in place of its `@advise`, or else after its title.
    pub fn written_in(&self, script: &str) -> String {
        let argument = |text: &str| include_line(text)["\\i ".len()..].to_owned();
        let file = |it: &Weighted| format!("-f {}@{}", argument(&it.name), it.weight);
        let flags = (self.workload.iter().map(file))
            .chain(self.shards.map(|shards| format!("--shards {shards}")))
            .chain(self.rtt.iter().map(|rtt| format!("--rtt {}", argument(rtt))))
            .chain(self.protocol.iter().map(|protocol| format!("--protocol {protocol}")))
            .chain(self.rate.map(|rate| format!("--rate {rate}")));
        let mut directive = String::from("-- @advise");
        for flag in flags {
            let is_full = directive.lines().last().unwrap_or_default().len() + flag.len() > 56;
            directive.extend([if is_full { "\n--   " } else { " " }, &flag]);
        }
        let next_directive = |from| lines(script).find(|(at, line)| *at > from && !line.starts_with("--  "));
        let end = |from| next_directive(from).map_or(script.len(), |(at, _)| at);
        let (start, end) = match Outline::of(script).advise {
            Some(marker) => (marker.offset, end(marker.offset)),
            None if script.starts_with("-- @title") && end(0) < script.len() => (end(0), end(0)),
            None => (0, 0),
        };
        format!("{}{directive}\n{}", &script[..start], &script[end..])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wish_is_read_as_it_was_written() {
        let file = |name: &str| Weighted { name: name.into(), weight: 2.5 };
        let wish = Wish {
            workload: ["it's a@b.csv", "a\nb", "plain.log"].map(file).into(),
            rtt: Some("2 ms".into()),
            ..Wish::default()
        };
        let script = wish.written_in(&Wish { shards: Some(8), ..wish.clone() }.written_in("-- @title T\nSELECT 1;"));
        assert!(script.starts_with("-- @title T\n-- @advise ") && script.ends_with("'2 ms'\nSELECT 1;"), "{script}");
        assert_eq!(Wish::of(&Outline::of(&script)), Ok(wish));
        assert_eq!(Wish::of(&Outline::of("-- @advise --shards many")), Err("--shards cannot be many".into()));
    }
}
