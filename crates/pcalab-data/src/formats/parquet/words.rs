//! A value as text, as the table's CSV would have it.

use parquet::basic::{LogicalType, TimeUnit};
use parquet::record::Field;
use parquet::schema::types::ColumnDescriptor;

use super::meaning::Meaning;

const SECONDS_A_DAY: i64 = 86_400;

/// The text of a `field` that is no string of bytes.
pub fn of_field(field: &Field) -> String {
    match *field {
        Field::Float16(number) => f64::from(number).to_string(),
        _ => field.to_string(),
    }
}

/// The text of `bytes` in a `column`. Those that are no text, as an image's are, give only their number.
pub fn of_bytes(bytes: &[u8], column: &ColumnDescriptor) -> String {
    if column.logical_type_ref() == Some(&LogicalType::Uuid) && bytes.len() == 16 {
        let digits = |group: &[u8]| group.iter().map(|byte| format!("{byte:02x}")).collect();
        let groups: [String; 5] = [0..4, 4..6, 6..8, 8..10, 10..16].map(|at| digits(&bytes[at]));
        return groups.join("-");
    }
    str::from_utf8(bytes).map_or_else(|_| format!("{} bytes", bytes.len()), String::from)
}

/// The text of a `count` in a `column`, if that is a time of some kind.
pub fn of_time(count: i64, column: &ColumnDescriptor, meaning: Option<&Meaning>) -> Option<String> {
    let places = |unit: &TimeUnit| match unit {
        TimeUnit::MILLIS => 3,
        TimeUnit::MICROS => 6,
        TimeUnit::NANOS => 9,
    };
    match (column.logical_type_ref(), meaning) {
        (Some(LogicalType::Timestamp(about)), _) => {
            let (days, clock) = days_and_clock(count, places(&about.unit));
            let zone = if about.is_adjusted_to_u_t_c { "+00:00" } else { "" };
            Some(format!("{} {clock}{zone}", date(days)?))
        }
        (Some(LogicalType::Time(about)), _) => Some(days_and_clock(count, places(&about.unit)).1),
        (None | Some(LogicalType::Integer(_)), Some(&Meaning::Durations(places))) => {
            let (days, clock) = days_and_clock(count, places);
            Some(format!("{days} days {}{clock}", if days < 0 { "+" } else { "" }))
        }
        (_, Some(Meaning::Periods(frequency))) => period(count, frequency),
        _ => None,
    }
}

/// The whole days and the rest, in a `count` of seconds with so many decimal `places`.
fn days_and_clock(count: i64, places: u32) -> (i64, String) {
    let unit = 10i64.pow(places);
    let (seconds, fraction) = (count.div_euclid(unit), count.rem_euclid(unit));
    let time = seconds.rem_euclid(SECONDS_A_DAY);
    let mut clock = format!("{:02}:{:02}:{:02}", time / 3600, time / 60 % 60, time % 60);
    if fraction > 0 {
        clock += &format!(".{fraction:0width$}", width = places as usize);
    }
    (seconds.div_euclid(SECONDS_A_DAY), clock)
}

fn date(days: i64) -> Option<String> {
    Some(Field::Date(days.try_into().ok()?).to_string())
}

fn period(count: i64, frequency: &str) -> Option<String> {
    let year_and_part = |parts: i64| (1970 + count.div_euclid(parts), 1 + count.rem_euclid(parts));
    match frequency.split('-').next()? {
        "D" => date(count),
        "M" => Some(year_and_part(12)).map(|(year, month)| format!("{year}-{month:02}")),
        "Q" => Some(year_and_part(4)).map(|(year, quarter)| format!("{year}Q{quarter}")),
        "Y" | "A" => Some(count.checked_add(1970)?.to_string()),
        _ => None,
    }
}
