//! Random reports must lose their summaries, and random data none of its rows.

use fanin_model::Random;

use crate::inspect;

fn money(cents: i64) -> String {
    format!("{}.{:02}", cents / 100, cents % 100)
}

/// Gives the file, and how many of its rows are data. No label means anything.
fn report(random: &mut Random, groups: usize) -> (String, u64) {
    let (has_subtotals, are_above) = (groups > 1 && random.percent(60), random.percent(25));
    let has_total = !has_subtotals || random.percent(70);
    let (mut lines, mut total, mut units, mut rows) = (Vec::new(), 0, 0, 0);
    for group in 0..groups {
        let (start, mut subtotal, mut subunits) = (lines.len(), 0, 0);
        for item in 0..random.below(6) + if group == 0 { 2 } else { 1 } {
            let (count, cents) = (1 + random.below(40) as i64, 1000 + random.below(900_000) as i64);
            lines.push(format!("area {group},item {item},{count},{}", money(cents)));
            (subtotal, subunits, rows) = (subtotal + cents, subunits + count, rows + 1);
        }
        if has_subtotals {
            let place = if are_above { start } else { lines.len() };
            lines.insert(place, format!("area {group} qux,,{subunits},{}", money(subtotal)));
        }
        (total, units) = (total + subtotal, units + subunits);
    }
    if has_total {
        let line = format!("{},,{units},{}", random.pick(&["", "zork", "合計"]), money(total));
        let is_first = random.percent(20);
        lines.insert(if is_first { 0 } else { lines.len() }, line);
        if !is_first && !are_above && random.percent(30) {
            lines.push(format!("blip,,,{}", money((2 * total + rows) / (2 * rows))));
        }
    }
    (format!("area,item,units,amount\n{}\n", lines.join("\n")), rows as u64)
}

#[test]
fn a_report_loses_its_summaries_whatever_they_are_called() {
    let mut asked = 0;
    for seed in 0..400 {
        let random = &mut Random(seed);
        // The longest are searched only if their ends give cause.
        let groups = if seed < 4 { 2500 } else { 1 + random.below(6) };
        let (file, rows) = report(random, groups);
        let found = inspect(&*file, &[]).or_else(|_| {
            asked += 1;
            inspect(&*file, &[("totals", "skip")])
        });
        assert_eq!(found.unwrap().row_count, rows, "seed {seed}:\n{file:.2000}");
    }
    assert!(asked < 20, "{asked} were asked about");
}

#[test]
fn rows_that_add_up_by_their_nature_are_kept() {
    let file = |header: &str, row: &dyn Fn(i64) -> String, rows: i64| {
        (format!("{header}\n{}\n", (0..rows).map(row).collect::<Vec<_>>().join("\n")), rows as u64)
    };
    let amount = |n: i64| money(10_007 + n * n * 7919 % 90_001);
    for rows in 4..40 {
        let series = [
            file("name,bytes", &|n| format!("run,{}", 1i64 << n), rows),
            file("id,name,n", &|n| format!("{},run,{}", n + 1, n + 1), rows),
            file("name,price,tax", &|_| "run,19.99,3.80".into(), rows),
            file("name,amount,balance", &|n| format!("run,12.25,{}", money(1225 * (n + 1))), rows),
        ];
        for (file, rows) in series {
            assert_eq!(inspect(&*file, &[]).unwrap().row_count, rows, "{file}");
        }
        // Each entry of a journal has two rows, and only the first has its number.
        let entry = |n: i64| if n % 2 == 0 { format!("J{n},rent") } else { ",bank".into() };
        let (journal, rows) = file("entry,account,amount", &|n| format!("{},{}", entry(n), amount(n / 2)), 8 * rows);
        assert!(inspect(&*journal, &[]).map_or(true, |report| report.row_count == rows), "{journal}");
    }
}

#[test]
fn data_keeps_its_rows_even_if_its_numbers_are_small() {
    let mut asked = 0;
    for seed in 0..2000 {
        let random = &mut Random(seed);
        let (rows, most, gaps) = (2 + random.below(12), random.pick(&[2, 10, 100, 10_000]), random.pick(&[0, 10]));
        let (least, has_notes) = (random.pick(&[0, 0, most as i64 / 2]), random.percent(50));
        let mut file = format!("name,{}n\n", if has_notes { "note," } else { "" });
        for row in 0..rows {
            let note = if random.percent(gaps) { "," } else { "some," };
            file += &format!("name {row},{}{}\n", if has_notes { note } else { "" }, random.below(most) as i64 - least);
        }
        match inspect(&*file, &[]) {
            Ok(report) => assert_eq!(report.row_count, rows as u64, "seed {seed}:\n{file}"),
            Err(_) => asked += 1,
        }
    }
    assert!(asked < 20, "{asked} were asked about");
}
