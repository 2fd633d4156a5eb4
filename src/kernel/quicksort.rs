//! The quicksort of Bentley and McIlroy ("Engineering a Sort Function", 1993), which is PostgreSQL's.
//!
//! SQL leaves the order of equal rows open, but people compare a small result with psql's, and `lag` or `first_value`
//! show that order. With the same algorithm, the same input gives the same order.

use std::cmp::Ordering;

pub fn quicksort(rows: &mut [u32], compare: &dyn Fn(u32, u32) -> Ordering) {
    if rows.len() < 7 {
        for next in 1..rows.len() {
            let place = rows[..next].partition_point(|row| compare(*row, rows[next]).is_le());
            rows[place..=next].rotate_right(1);
        }
        return;
    } else if rows.is_sorted_by(|a, b| compare(*a, *b).is_le()) {
        return;
    }
    rows.swap(0, pivot(rows, compare));
    // Rows that equal the pivot gather at both ends: before `first`, and after `last`.
    let (count, mut first, mut low, mut high, mut last) = (rows.len(), 1, 1, rows.len() - 1, rows.len() - 1);
    loop {
        while low <= high
            && let order @ (Ordering::Less | Ordering::Equal) = compare(rows[low], rows[0])
        {
            if order.is_eq() {
                rows.swap(first, low);
                first += 1;
            }
            low += 1;
        }
        while low <= high
            && let order @ (Ordering::Greater | Ordering::Equal) = compare(rows[high], rows[0])
        {
            if order.is_eq() {
                rows.swap(high, last);
                last -= 1;
            }
            high -= 1;
        }
        if low > high {
            break;
        }
        rows.swap(low, high);
        (low, high) = (low + 1, high - 1);
    }
    let (less, greater) = (low - first, last - high);
    let (from_start, from_end) = (first.min(less), greater.min(count - 1 - last));
    (0..from_start).for_each(|step| rows.swap(step, low - from_start + step));
    (0..from_end).for_each(|step| rows.swap(low + step, count - from_end + step));
    quicksort(&mut rows[..less], compare);
    quicksort(&mut rows[count - greater..], compare);
}

/// The place of the middle row, of the median of three, or of the median of three such medians.
fn pivot(rows: &[u32], compare: &dyn Fn(u32, u32) -> Ordering) -> usize {
    let median = |a: usize, b: usize, c: usize| {
        let order = |left: usize, right: usize| compare(rows[left], rows[right]);
        match order(a, b).is_lt() {
            true if order(b, c).is_lt() => b,
            true if order(a, c).is_lt() => c,
            true => a,
            false if order(b, c).is_gt() => b,
            false if order(a, c).is_lt() => a,
            false => c,
        }
    };
    let (middle, last, step) = (rows.len() / 2, rows.len() - 1, rows.len() / 8);
    match rows.len() {
        7 => middle,
        ..=40 => median(0, middle, last),
        _ => median(
            median(0, step, 2 * step),
            median(middle - step, middle, middle + step),
            median(last - 2 * step, last - step, last),
        ),
    }
}
