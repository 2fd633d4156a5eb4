//! What a statement would cost on a layout, from its plan on one machine. It only decides which layouts are run.
//!
//! The cost is the coordinator's work plus the busiest shard's. A table that stays on the coordinator is charged a
//! request too, or the cheapest way to shard would be not to.

use super::access::Access;
use super::spread::Spreads;
use crate::layout::Place;
use crate::schema::{Column, Schema};
use crate::{Cluster, Protocol};

/// About what the coordinator pays to ask one shard, and to take in one row.
const REQUEST_MS: f64 = 0.25;
const ROW_MS: f64 = 0.0005;

pub struct Estimator<'a> {
    pub schema: &'a Schema,
    pub spreads: &'a Spreads,
    pub cluster: &'a Cluster,
}

/// Scans whose rows meet on the same shards.
pub struct Piece {
    pub scans: Vec<usize>,
    /// Whether the statement says which shard.
    pub is_pinned: bool,
}

/// Whether equal keys of the two tables are on one shard.
pub fn are_colocated(schema: &Schema, places: &[Place], a: Column, b: Column) -> bool {
    let pair = (places[a.table], places[b.table]);
    schema.have_one_type(a, b)
        && [(Place::Hashed(a), Place::Hashed(b)), (Place::Ranged(a), Place::Ranged(b))].contains(&pair)
}

/// Of the distributed tables alone.
pub fn pieces(access: &Access, schema: &Schema, places: &[Place]) -> Vec<Piece> {
    let key = |scan: usize| places[access.scans[scan].table].key();
    let meet = |a: usize, b: usize| {
        let Some((ours, theirs)) = key(a).zip(key(b)) else { return false };
        let is_joined = access.joins.iter().any(|ends| ends.contains(&(a, ours)) && ends.contains(&(b, theirs)));
        let constant = access.scans[a].constant(ours);
        are_colocated(schema, places, ours, theirs)
            && (is_joined || constant.is_some() && constant == access.scans[b].constant(theirs))
    };
    let mut pieces = Vec::<Piece>::new();
    for (at, scan) in access.scans.iter().enumerate() {
        let Some(key) = key(at) else { continue };
        let is_bounded = places[scan.table] == Place::Ranged(key) && scan.bounded.contains(&key);
        let mut piece =
            Piece { scans: vec![at], is_pinned: scan.is_insert || is_bounded || scan.constant(key).is_some() };
        for other in pieces.extract_if(.., |other| other.scans.iter().any(|other| meet(at, *other))) {
            piece.scans.extend(other.scans);
            piece.is_pinned |= other.is_pinned;
        }
        pieces.push(piece);
    }
    pieces
}

impl Estimator<'_> {
    pub fn fullest(&self, place: Place) -> f64 {
        let shards = f64::from(self.cluster.shards);
        place.key().map_or(1.0, |key| self.spreads.of(key).fullest(shards))
    }

    /// `scale` is how much longer the statement takes on average than it did in this run.
    pub fn cost(&self, access: &Access, scale: f64, places: &[Place]) -> f64 {
        let (shards, is_pipelined) = (f64::from(self.cluster.shards), self.cluster.protocol == Protocol::Pipelined);
        let pieces = pieces(access, self.schema, places);
        let (mut requests, mut work, mut busiest, mut rows) = (0.0, 0.0, 0.0_f64, Vec::new());
        for piece in &pieces {
            let scans = || piece.scans.iter().map(|at| &access.scans[*at]);
            let largest =
                scans().map(|scan| scan.table).max_by(|a, b| self.schema.rows(*a).total_cmp(&self.schema.rows(*b)));
            let fullest = largest.map_or(1.0, |table| self.fullest(places[table]));
            // A sequential scan of one shard reads only that shard's part of the table.
            work += scans()
                .map(|scan| scan.work_ms * fullest * if piece.is_pinned && scan.is_sequential { fullest } else { 1.0 })
                .sum::<f64>();
            requests += if piece.is_pinned { 1.0 } else { shards };
            busiest = busiest.max(fullest);
            // Only `pipelined` sends a join's keys to the shards, to have fewer rows back.
            let sent = |scan: &super::access::Scan| {
                let is_filtered = scan.is_insert || scan.equal.len() + scan.listed.len() + scan.bounded.len() > 0;
                if is_pipelined || is_filtered { scan.rows } else { self.schema.rows(scan.table) }
            };
            rows.push(scans().map(sent).fold(0.0, f64::max));
        }
        let unspread = || access.scans.iter().filter(|scan| places[scan.table].key().is_none());
        let is_whole = pieces.len() == 1 && unspread().all(|scan| places[scan.table] == Place::Reference);
        let rest = access.other_ms + unspread().map(|scan| scan.work_ms).sum::<f64>();
        let stays = is_pipelined && unspread().next().is_none();
        let moved = rows.iter().sum::<f64>() - if stays { rows.iter().copied().fold(0.0, f64::max) } else { 0.0 };
        work += if is_whole { rest * busiest } else { rest + moved * ROW_MS };
        // Every copy is written, and then committed in two phases.
        let copied = access.written_tables.iter().filter(|table| places[**table] == Place::Reference).count();
        (requests.max(1.0) + 2.0 * shards * copied as f64) * REQUEST_MS + scale * work
    }
}
