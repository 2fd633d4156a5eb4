//! The Gregorian calendar, extended backwards. Days count from 1970-01-01, and the year before 1 is 0.

pub const MICROS_PER_SECOND: i64 = 1_000_000;
pub const MICROS_PER_MINUTE: i64 = 60 * MICROS_PER_SECOND;
pub const MICROS_PER_HOUR: i64 = 60 * MICROS_PER_MINUTE;
pub const MICROS_PER_DAY: i64 = 24 * MICROS_PER_HOUR;

/// The Julian day number of 1970-01-01.
pub const JULIAN_EPOCH: i64 = 2_440_588;

pub const MONTH_NAMES: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
pub const DAY_NAMES: [&str; 7] = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

const DAYS_PER_400_YEARS: i64 = 146_097;
/// From 0000-03-01 to 1970-01-01. Years that begin in March end with their leap day, which makes the sums simple.
const MARCH_EPOCH: i64 = 719_468;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CivilDate {
    pub year: i64,
    pub month: i64,
    pub day: i64,
}

impl CivilDate {
    pub fn new(year: i64, month: i64, day: i64) -> CivilDate {
        CivilDate { year, month, day }
    }

    #[inline]
    pub fn from_days(days: i64) -> CivilDate {
        let shifted = days + MARCH_EPOCH;
        let era = shifted.div_euclid(DAYS_PER_400_YEARS);
        let quarter_days = 4 * (shifted - era * DAYS_PER_400_YEARS) as u32 + 3;
        let century = quarter_days / DAYS_PER_400_YEARS as u32;
        let in_century = (quarter_days % DAYS_PER_400_YEARS as u32) | 3;
        let day_of_year = in_century % 1461 / 4;
        let months = (5 * day_of_year + 2) / 153;
        let next_year = months >= 10;
        CivilDate {
            year: era * 400 + i64::from(century * 100 + in_century / 1461) + i64::from(next_year),
            month: i64::from(if next_year { months - 9 } else { months + 3 }),
            day: i64::from(day_of_year - (153 * months + 2) / 5 + 1),
        }
    }

    pub fn days(self) -> i64 {
        let year = self.year - i64::from(self.month <= 2);
        let leap_days = year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
        year * 365 + leap_days + (153 * ((self.month + 9) % 12) + 2) / 5 + self.day - 1 - MARCH_EPOCH
    }

    pub fn is_valid(self) -> bool {
        (1..=12).contains(&self.month) && (1..=days_in_month(self.year, self.month)).contains(&self.day)
    }

    /// The same day of another month, or that month's last.
    pub fn add_months(self, months: i64) -> CivilDate {
        let months = self.year * 12 + self.month - 1 + months;
        let (year, month) = (months.div_euclid(12), months.rem_euclid(12) + 1);
        CivilDate { year, month, day: self.day.min(days_in_month(year, month)) }
    }

    pub fn day_of_year(self) -> i64 {
        self.days() - CivilDate::new(self.year, 1, 1).days() + 1
    }

    /// The year as people count it, before or after Christ.
    pub fn year_of_era(self) -> i64 {
        if self.year > 0 { self.year } else { 1 - self.year }
    }
}

pub fn days_in_month(year: i64, month: i64) -> i64 {
    match month {
        2 => 28 + i64::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)),
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    }
}

/// From 0 for Sunday.
pub fn weekday(days: i64) -> i64 {
    (days + 4).rem_euclid(7)
}

/// From 1 for Monday.
pub fn iso_weekday(days: i64) -> i64 {
    (days + 3).rem_euclid(7) + 1
}

/// The ISO year and week: those of the week's Thursday.
pub fn iso_week(days: i64) -> (i64, i64) {
    let thursday = CivilDate::from_days(days + 4 - iso_weekday(days));
    (thursday.year, (thursday.day_of_year() - 1) / 7 + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_day_follows_the_one_before() {
        assert_eq!(CivilDate::from_days(0), CivilDate::new(1970, 1, 1));
        for days in (-JULIAN_EPOCH..-JULIAN_EPOCH + 2000).chain(-750_000..200_000) {
            let date = CivilDate::from_days(days);
            let tomorrow = Some(CivilDate { day: date.day + 1, ..date }).filter(|next| next.is_valid());
            assert_eq!(CivilDate::from_days(days + 1), tomorrow.unwrap_or(CivilDate { day: 1, ..date }.add_months(1)));
            assert_eq!(date.days(), days);
        }
    }
}
