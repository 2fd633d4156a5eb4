//! The 22 queries: `tpchgen`'s templates, filled with the standard's validation parameters.

/// How many queries there are.
pub const QUERIES: usize = 22;

/// The title, parameters and row limit of each.
const DETAILS: [(&str, &[&str], Option<u32>); QUERIES] = [
    ("Pricing Summary Report", &["90"], None),
    ("Minimum Cost Supplier", &["15", "BRASS", "EUROPE"], Some(100)),
    ("Shipping Priority", &["BUILDING", "1995-03-15"], Some(10)),
    ("Order Priority Checking", &["1993-07-01"], None),
    ("Local Supplier Volume", &["ASIA", "1994-01-01"], None),
    ("Forecasting Revenue Change", &["1994-01-01", "0.06", "24"], None),
    ("Volume Shipping", &["FRANCE", "GERMANY"], None),
    ("National Market Share", &["BRAZIL", "AMERICA", "ECONOMY ANODIZED STEEL"], None),
    ("Product Type Profit Measure", &["green"], None),
    ("Returned Item Reporting", &["1993-10-01"], Some(20)),
    ("Important Stock Identification", &["GERMANY", "0.0001"], None),
    ("Shipping Modes and Order Priority", &["MAIL", "SHIP", "1994-01-01"], None),
    ("Customer Distribution", &["special", "requests"], None),
    ("Promotion Effect", &["1995-09-01"], None),
    ("Top Supplier", &["1996-01-01"], None),
    (
        "Parts/Supplier Relationship",
        &["Brand#45", "MEDIUM POLISHED", "49", "14", "23", "45", "19", "3", "36", "9"],
        None,
    ),
    ("Small-Quantity-Order Revenue", &["Brand#23", "MED BOX"], None),
    ("Large Volume Customer", &["300"], Some(100)),
    ("Discounted Revenue", &["Brand#12", "Brand#23", "Brand#34", "1", "10", "20"], None),
    ("Potential Part Promotion", &["forest", "1994-01-01", "CANADA"], None),
    ("Suppliers Who Kept Orders Waiting", &["SAUDI ARABIA"], Some(100)),
    ("Global Sales Opportunity", &["13", "31", "23", "29", "30", "18", "17"], None),
];

/// A query, counted from 1, as one PostgreSQL statement under a comment such as `-- Q5: Local Supplier Volume`.
#[cfg_attr(target_arch = "wasm32", wasm_bindgen::prelude::wasm_bindgen)]
pub fn query(number: usize) -> Option<String> {
    let (title, parameters, limit) = DETAILS.get(number.checked_sub(1)?)?;
    let template = tpchgen::q_and_a::queries::query(number as i32)?;
    // PostgreSQL has no precision on an interval's leading field.
    let mut sql = one_statement(template).replace("day (3)", "day");
    // Backwards, so that :10 is not taken for :1.
    for (index, value) in parameters.iter().enumerate().rev() {
        sql = sql.replace(&format!(":{}", index + 1), value);
    }
    let limit = limit.map(|rows| format!("\nlimit {rows}")).unwrap_or_default();
    Some(format!("-- Q{number}: {title}\n{sql}{limit};\n"))
}

/// Turns a view that is created, read and dropped into a WITH clause, and leaves out the last semicolon.
fn one_statement(template: &str) -> String {
    match template.split(';').map(str::trim).collect::<Vec<_>>()[..] {
        [view, select, _drop, ""] => {
            let with = view.replacen("create view", "with", 1).replacen(") as", ") as (", 1);
            format!("{with}\n)\n{select}").replace(":s", "")
        }
        _ => template.trim().trim_end_matches(';').to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_query_is_one_statement_without_placeholders() {
        for number in 1..=QUERIES {
            let text = query(number).unwrap();
            let (_, sql) = text.split_once('\n').unwrap();
            assert!(!sql.contains(':') && sql.matches(';').count() == 1, "{text}");
        }
        assert_eq!((query(0), query(QUERIES + 1)), (None, None));
    }
}
