//! Roman numerals, for the `RN` of `to_char` and `to_number`.

const SYMBOLS: [(&str, i64); 13] = [
    ("M", 1000),
    ("CM", 900),
    ("D", 500),
    ("CD", 400),
    ("C", 100),
    ("XC", 90),
    ("L", 50),
    ("XL", 40),
    ("X", 10),
    ("IX", 9),
    ("V", 5),
    ("IV", 4),
    ("I", 1),
];

/// There are numerals for 1 to 3999.
pub(super) fn write(mut number: i64) -> Option<String> {
    (1..4000).contains(&number).then_some(())?;
    let mut numeral = String::new();
    for (symbol, value) in SYMBOLS {
        numeral += &symbol.repeat((number / value) as usize);
        number %= value;
    }
    Some(numeral)
}

/// Takes only the numeral that [`write`] gives for a number.
pub(super) fn read(numeral: &str) -> Option<i64> {
    let (mut rest, mut number) = (numeral, 0);
    for (symbol, value) in SYMBOLS {
        while let Some(after) = rest.strip_prefix(symbol) {
            (rest, number) = (after, number + value);
        }
    }
    (write(number)? == numeral).then_some(number)
}
