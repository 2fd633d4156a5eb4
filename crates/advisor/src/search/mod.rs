//! Proposes layouts: one for each kind of key that foreign keys, joins and filters point to.
//!
//! Every table that has the key is distributed by it. Each other table gets the place with the lowest estimate.

pub mod access;
pub mod estimate;
pub mod spread;

use std::collections::{BTreeMap, BTreeSet};

use self::access::Access;
use self::estimate::{Estimator, are_colocated};
use crate::Protocol;
use crate::layout::{Candidate, Place};
use crate::schema::{Column, Families, Schema, Sort};

/// The kinds of key that are tried, from the one that the most data has.
const MOST_FAMILIES: usize = 16;
/// One that has less data than this share of the first's is not tried.
const MINOR: f64 = 0.3;
/// A table with more of the data than this is what sharding is for, so it is neither copied nor left behind.
const BULK: f64 = 1.0 / 3.0;
/// A table leaves its first place only to gain this share of the cost.
const WORTHWHILE: f64 = 0.01;
/// What each lost constraint adds to the cost, and what a shard with all the data would.
const CONSTRAINT_PENALTY: f64 = 0.015;
const SKEW_PENALTY: f64 = 0.5;

/// A statement of the workload.
pub struct Use<'a> {
    pub access: &'a Access,
    /// How often it runs in the mean transaction.
    pub weight: f64,
    /// Its mean time, over its time in the run that `access` is of.
    pub scale: f64,
}

/// The columns that could be shard keys.
pub fn keys(schema: &Schema, uses: &[Use]) -> BTreeSet<Column> {
    let mut keys = BTreeSet::new();
    for Use { access, .. } in uses {
        keys.extend(access.joins.iter().flatten().map(|(_, column)| *column));
        for scan in access.scans.iter().filter(|scan| !scan.is_insert) {
            keys.extend(scan.equal.iter().map(|(column, _)| *column).chain(scan.listed.iter().copied()));
            keys.extend(scan.bounded.iter().filter(|column| schema.sort(**column) == Sort::Time));
        }
    }
    let all = || (0..schema.tables.len()).flat_map(|table| schema.columns(table));
    keys.extend(all().filter(|column| schema.is_in_key(*column)));
    // A table that is only written goes with those that have its kind of key.
    let families = schema.families();
    let known: BTreeSet<_> = keys.iter().map(|key| families.of(*key)).collect();
    keys.extend(all().filter(|column| known.contains(&families.of(*column))));
    let has_none = |table| schema.columns(table).all(|column| !keys.contains(&column));
    let keyless: Vec<_> = (0..schema.tables.len()).filter(|table| has_none(*table)).collect();
    keys.extend(keyless.into_iter().flat_map(|table| schema.columns(table).take(3)));
    keys.retain(|key| schema.tables[key.table].is_distributable && schema.sort(*key) != Sort::Other);
    keys
}

pub struct Search<'a> {
    pub estimator: Estimator<'a>,
    pub uses: &'a [Use<'a>],
    pub families: &'a Families,
    pub keys: &'a BTreeSet<Column>,
}

impl Search<'_> {
    /// The cheapest first.
    pub fn propose(&self) -> Vec<Candidate> {
        let schema = self.estimator.schema;
        let mut tables = BTreeMap::<_, BTreeSet<_>>::new();
        self.keys.iter().for_each(|key| _ = tables.entry(self.families.of(*key)).or_default().insert(key.table));
        let mut families: Vec<_> = tables
            .iter()
            .map(|(family, tables)| (*family, tables.iter().map(|it| schema.bytes(*it)).sum::<f64>()))
            .collect();
        families.sort_by(|a, b| b.1.total_cmp(&a.1));
        // A layout around a key that little of the data has would only be another one with a few tables moved.
        let least = families.first().map_or(0.0, |(_, bytes)| MINOR * bytes);
        families.retain(|(_, bytes)| *bytes >= least);
        let around = families.iter().filter_map(|(family, _)| self.around(*family)).take(MOST_FAMILIES);
        let mut proposals: Vec<_> = around.map(|candidate| (self.cost(&candidate.places), candidate)).collect();
        proposals.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut candidates = Vec::<Candidate>::new();
        for (_, candidate) in proposals {
            if candidates.iter().all(|known| known.places != candidate.places) {
                candidates.push(candidate);
            }
        }
        candidates
    }

    /// `None` if the family has too few values to give every shard some.
    fn around(&self, family: Column) -> Option<Candidate> {
        let Estimator { schema, spreads, cluster } = self.estimator;
        let in_family = |table| self.keys_of(table).filter(move |key| self.families.of(*key) == family);
        let core: Vec<_> = (0..schema.tables.len()).filter(|table| in_family(*table).next().is_some()).collect();
        let largest = *core.iter().max_by(|a, b| schema.bytes(**a).total_cmp(&schema.bytes(**b)))?;
        in_family(largest).find(|key| spreads.of(*key).reaches(cluster.shards.into()))?;
        let options = |table| match core.contains(&table) {
            true => in_family(table).map(|key| self.by(key)).collect(),
            false => self.options_without_the_key(table),
        };
        let places = self.climb((0..schema.tables.len()).map(options).collect());
        Some(Candidate { name: name(schema, &core, &places), places, core, ..Candidate::default() })
    }

    fn keys_of(&self, table: usize) -> impl Iterator<Item = Column> {
        self.keys.range(Column { table, at: 0 }..Column { table: table + 1, at: 0 }).copied()
    }

    /// Times are asked for by range, and anything else by value.
    fn by(&self, key: Column) -> Place {
        let schema = self.estimator.schema;
        if schema.sort(key) == Sort::Time && schema.rows(key.table) > 0.0 {
            Place::Ranged(key)
        } else {
            Place::Hashed(key)
        }
    }

    /// The first is the usual one.
    fn options_without_the_key(&self, table: usize) -> Vec<Place> {
        let Estimator { schema, spreads, cluster } = self.estimator;
        let own = self.keys_of(table).filter(|key| spreads.of(*key).reaches(cluster.shards.into()));
        let (mut own, summary): (Vec<_>, _) = (own.collect(), &schema.tables[table]);
        own.sort_by_key(|key| schema.sort(*key) == Sort::Time);
        let own = own.into_iter().map(|key| self.by(key));
        let is_read = self.uses.iter().any(|it| it.access.scans.iter().any(|scan| scan.table == table));
        let is_written = self.uses.iter().any(|it| it.access.written_tables.contains(&table));
        let is_referred_to =
            (0..schema.tables.len()).flat_map(|other| schema.foreign_keys(other)).any(|key| key[0].1.table == table);
        // postgres_fdw would never read a copy.
        let can_be_copied =
            cluster.protocol == Protocol::Pipelined && summary.is_distributable && summary.kind == "table";
        let options: Vec<_> = match () {
            () if self.share_of_data(table) > BULK => own.collect(),
            () if is_written => own.chain(can_be_copied.then_some(Place::Reference)).collect(),
            () if can_be_copied && (is_read || is_referred_to) => [Place::Reference].into_iter().chain(own).collect(),
            () => [Place::Local].into_iter().chain(own).collect(),
        };
        if options.is_empty() { vec![Place::Local] } else { options }
    }

    /// Moves one table at a time to a better option, until none has one.
    fn climb(&self, options: Vec<Vec<Place>>) -> Vec<Place> {
        let mut places: Vec<_> = options.iter().map(|options| options[0]).collect();
        let mut cost = self.cost(&places);
        let moves =
            || options.iter().enumerate().flat_map(|(table, options)| options.iter().map(move |place| (table, *place)));
        loop {
            let before = cost;
            for (table, place) in moves() {
                let left = std::mem::replace(&mut places[table], place);
                match (left != place).then(|| self.cost(&places)) {
                    Some(new) if new < cost * (1.0 - WORTHWHILE) => cost = new,
                    _ => places[table] = left,
                }
            }
            if cost == before {
                return places;
            }
        }
    }

    fn share_of_data(&self, table: usize) -> f64 {
        let schema = self.estimator.schema;
        schema.bytes(table) / (0..schema.tables.len()).map(|table| schema.bytes(table)).sum::<f64>().max(1.0)
    }

    fn cost(&self, places: &[Place]) -> f64 {
        let (estimator, schema) = (&self.estimator, self.estimator.schema);
        let work: f64 = self.uses.iter().map(|it| it.weight * estimator.cost(it.access, it.scale, places)).sum();
        let (mut lost, mut fullest, mut bytes) = (0, 0.0, 1.0);
        for (table, place) in places.iter().enumerate() {
            lost += schema
                .unique_keys(table)
                .filter(|unique| place.key().is_some_and(|key| !unique.contains(&key)))
                .count();
            let is_kept = |key: &[(Column, Column)]| match places[key[0].1.table] {
                Place::Local => place.key().is_none(),
                Place::Reference => true,
                _ => key.iter().any(|(own, its)| are_colocated(schema, places, *own, *its)),
            };
            lost += schema.foreign_keys(table).filter(|key| !is_kept(key)).count();
            (fullest, bytes) = (fullest + schema.bytes(table) * estimator.fullest(*place), bytes + schema.bytes(table));
        }
        work * (1.0 + SKEW_PENALTY * fullest / bytes)
            * (0..lost).fold(1.0, |factor, _| factor * (1.0 + CONSTRAINT_PENALTY))
    }

    /// The same with a server for the largest key alone, if that nearly fills one or more.
    pub fn with_largest_key_alone(&self, candidate: &Candidate) -> Option<Candidate> {
        let Estimator { schema, spreads, cluster } = self.estimator;
        let largest = candidate.core.iter().max_by(|a, b| schema.bytes(**a).total_cmp(&schema.bytes(**b)))?;
        let Place::Hashed(key) = candidate.places[*largest] else { return None };
        let [(value, share), .., (_, third)] = &spreads.of(key).largest[..] else { return None };
        let stands_out = value != "NULL" && share * f64::from(cluster.shards) > 0.8 && *share > 2.0 * third;
        let name = format!("{}, with `{value}` alone", candidate.name);
        (stands_out && candidate.isolated.is_none()).then(|| Candidate {
            name,
            isolated: Some(value.clone()),
            ..candidate.clone()
        })
    }

    /// The same with a copy of one table on every server.
    pub fn with_copy_of(&self, table: usize, candidate: &Candidate) -> Option<Candidate> {
        let mut changed = candidate.clone();
        changed.name += &format!(", with `{}` copied", self.estimator.schema.tables[table].sql);
        changed.places[table] = Place::Reference;
        changed.core.retain(|other| *other != table);
        (self.share_of_data(table) <= BULK && !changed.core.is_empty()).then_some(changed)
    }
}

/// After the commonest name of the key, and rather after a table's whole key than a part of one.
fn name(schema: &Schema, core: &[usize], places: &[Place]) -> String {
    let keys: Vec<_> = core.iter().filter_map(|table| places[*table].key()).collect();
    let written = |key: &Column| &schema.summary(*key).sql;
    let rank = |key: &&Column| {
        let count = keys.iter().filter(|other| written(other) == written(key)).count();
        (written(key) == "id", std::cmp::Reverse(count), !schema.unique_keys(key.table).any(|unique| unique == [**key]))
    };
    let Some(key) = keys.iter().min_by_key(rank) else { return String::new() };
    let table = if written(key) == "id" { format!("{}.", schema.tables[key.table].sql) } else { String::new() };
    let ranges = if places[key.table] == Place::Ranged(*key) { "ranges of " } else { "" };
    format!("By {ranges}`{table}{}`", written(key))
}
