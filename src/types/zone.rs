//! Time zones: how far local time is from UTC at each moment. Offsets are seconds east of Greenwich.

use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use tz::TimeZone;

use super::calendar::MICROS_PER_SECOND;
use super::datetime::{is_finite, timestamp_of};
pub use super::zone_names::provide;
use super::{Error, Result, Type};

const SECONDS_PER_DAY: i64 = 86_400;

/// The default is UTC.
#[derive(Clone, Debug, Default)]
pub struct Zone {
    /// The offset, unless there are rules.
    fixed: i64,
    details: Option<Arc<Details>>,
}

#[derive(Debug)]
struct Details {
    name: String,
    /// With rules, it picks the one of their offsets that goes by this abbreviation, if there is one.
    abbreviation: String,
    rules: Option<Arc<TimeZone>>,
}

impl Zone {
    pub fn fixed(seconds: i64) -> Zone {
        Zone { fixed: seconds, details: None }
    }

    pub(super) fn new(name: &str, abbreviation: &str, fixed: i64, rules: Option<Arc<TimeZone>>) -> Zone {
        Zone { fixed, details: Some(Details { name: name.into(), abbreviation: abbreviation.into(), rules }.into()) }
    }

    /// The name that SHOW gives.
    pub fn name(&self) -> &str {
        self.details.as_ref().map_or("UTC", |details| &details.name)
    }

    fn rules(&self) -> Option<&Arc<TimeZone>> {
        self.details.as_ref()?.rules.as_ref()
    }

    pub fn is_fixed(&self) -> bool {
        self.rules().is_none_or(|rules| TimeZone::as_ref(rules).local_time_types().len() == 1)
    }

    /// Whether local time is always that of UTC.
    pub fn is_utc(&self) -> bool {
        self.fixed == 0 && self.rules().is_none()
    }

    /// What an abbreviation stands for in this zone, or the zone itself if it has no such abbreviation.
    pub(super) fn narrowed(&self, abbreviation: &str) -> Zone {
        Zone::new(self.name(), abbreviation, self.fixed, self.rules().cloned())
    }

    pub(super) fn is_narrowed(&self) -> bool {
        self.details.as_ref().is_some_and(|details| !details.abbreviation.is_empty())
    }

    pub(super) fn has_abbreviation(&self, word: &str) -> bool {
        match self.rules() {
            Some(rules) => TimeZone::as_ref(rules)
                .local_time_types()
                .iter()
                .any(|kind| kind.time_zone_designation().eq_ignore_ascii_case(word)),
            None => self.abbreviation(0).eq_ignore_ascii_case(word),
        }
    }

    /// Such as `CEST`.
    pub fn abbreviation(&self, moment: i64) -> &str {
        match self.rules() {
            Some(rules) => rules
                .find_local_time_type(moment.div_euclid(MICROS_PER_SECOND))
                .map_or("", |kind| kind.time_zone_designation()),
            None => self.details.as_ref().map_or("UTC", |details| &details.abbreviation),
        }
    }

    /// The offset at a moment.
    #[inline]
    pub fn offset(&self, moment: i64) -> i64 {
        if self.details.is_none() {
            return self.fixed;
        }
        let second = moment.div_euclid(MICROS_PER_SECOND);
        self.abbreviated_offset(second).unwrap_or_else(|| self.general_offset(second))
    }

    fn general_offset(&self, second: i64) -> i64 {
        self.rules()
            .and_then(|rules| rules.find_local_time_type(second).ok())
            .map_or(self.fixed, |kind| kind.ut_offset().into())
    }

    /// What the abbreviation last meant by that time, or else what it first meant.
    fn abbreviated_offset(&self, second: i64) -> Option<i64> {
        let word = Some(&self.details.as_ref()?.abbreviation).filter(|word| !word.is_empty())?;
        let rules = TimeZone::as_ref(self.rules()?);
        let (changes, kinds) = (rules.transitions(), rules.local_time_types());
        let past = &changes[..changes.partition_point(|change| change.unix_leap_time() <= second)];
        let mut candidates =
            past.iter().rev().chain(changes).map(|change| &kinds[change.local_time_type_index()]).chain(kinds);
        candidates
            .find(|kind| kind.time_zone_designation().eq_ignore_ascii_case(word))
            .map(|kind| kind.ut_offset().into())
    }

    /// The offset for a time on the clock. One that is skipped has the offset before the change, and one that comes
    /// twice has the offset after it.
    fn local_offset(&self, local: i64) -> i64 {
        if self.rules().is_none() {
            return self.fixed;
        }
        let second = local.div_euclid(MICROS_PER_SECOND);
        let after = self.general_offset(second + SECONDS_PER_DAY);
        let offset = if self.general_offset(second - after) == after {
            after
        } else {
            self.general_offset(second - SECONDS_PER_DAY)
        };
        self.abbreviated_offset(second - offset).unwrap_or(offset)
    }

    /// The time on the clock at a moment. It may lie a few hours before the first timestamp.
    #[inline]
    pub fn to_local(&self, moment: i64) -> Result<i64> {
        if !is_finite(moment) {
            return Ok(moment);
        }
        let local = moment.checked_add(self.offset(moment) * MICROS_PER_SECOND);
        local.filter(|local| is_finite(*local)).ok_or_else(|| Error::out_of_range(Type::Timestamp))
    }

    /// The moment at which the clock shows this time.
    pub fn to_utc(&self, local: i64) -> Result<i64> {
        if !is_finite(local) {
            return Ok(local);
        }
        timestamp_of(0, local.saturating_sub(self.local_offset(local) * MICROS_PER_SECOND))
    }
}

/// Appends `+05`, `+05:30` or `+05:30:15`, whichever is the shortest.
pub fn write_offset(offset: i64, out: &mut String) {
    out.push(if offset < 0 { '-' } else { '+' });
    super::datetime::write_time((offset * MICROS_PER_SECOND).unsigned_abs(), out);
    for _ in 0..2 {
        out.truncate(out.strip_suffix(":00").unwrap_or(out).len());
    }
}

impl PartialEq for Zone {
    fn eq(&self, other: &Zone) -> bool {
        (self.name(), self.fixed) == (other.name(), other.fixed)
    }
}

/// A session's zone travels as its name.
impl Serialize for Zone {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.name().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Zone {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Zone, D::Error> {
        Zone::of_setting(&String::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}
