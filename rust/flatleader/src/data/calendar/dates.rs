//! The Gregorian calendar.

use crate::error::show;

/// The seconds in a day.
pub const DAY: f64 = 86_400.0;

/// `f64::floor` is a library call on the baseline instruction set.
#[inline]
pub(crate) fn floor(x: f64) -> i64 {
    let whole = x as i64;
    whole - i64::from(whole as f64 > x)
}

/// The day since 1970 on which a month since 1970 begins. Years are counted from March, so that
/// the leap day comes last.
pub(super) fn first_day(month: i64) -> i64 {
    let from_march = month + 1970 * 12 - 2;
    let (year, month) = (from_march.div_euclid(12), from_march.rem_euclid(12));
    let leap_days = year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
    365 * year + leap_days + (153 * month + 2) / 5 - 719_468
}

/// The month since 1970 that holds a time, with its first day and that of the next.
pub(super) fn month_of(time: f64) -> (i64, [i64; 2]) {
    let (day, mut month) = (floor(time / DAY), floor(time / (365.2425 / 12.0 * DAY)));
    loop {
        match [first_day(month), first_day(month + 1)] {
            [first, _] if day < first => month -= 1,
            [_, next] if day >= next => month += 1,
            days => return (month, days),
        }
    }
}

/// Months since 1970, with the fraction of the current one.
pub(super) fn months(time: f64) -> f64 {
    let (month, [first, next]) = month_of(time);
    month as f64 + (time / DAY - first as f64) / (next - first) as f64
}

/// A time as text, to the second. A small one is more likely a plain number than early 1970,
/// unless it is whole hours.
pub(super) fn show_time(time: f64) -> String {
    if time.abs() < DAY || (time.abs() < 1e7 && time % 3600.0 != 0.0) {
        return show(time);
    }
    let (month, [first, _]) = month_of(time);
    let seconds = floor(time) - first * DAY as i64;
    let (year, month, day) =
        (1970 + month.div_euclid(12), month.rem_euclid(12) + 1, seconds / 86_400 + 1);
    let (hour, minute, second) = (seconds / 3600 % 24, seconds / 60 % 60, seconds % 60);
    format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
}

#[test]
fn dates_are_those_of_the_gregorian_calendar() {
    // From `date -u -d @SECONDS`.
    assert_eq!(show_time(951_782_400.0), "2000-02-29 00:00:00");
    assert_eq!(show_time(4_107_542_399.0), "2100-02-28 23:59:59");
    assert_eq!(show_time(4_107_542_400.0), "2100-03-01 00:00:00");
    assert_eq!(show_time(-2_208_988_801.0), "1899-12-31 23:59:59");
}
