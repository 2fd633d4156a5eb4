//! Arrays of any other type. One is stored as its text, `{1,2,NULL}`, after a sort key.

use super::{Category, Definition, Error, Formats, Result, SqlState, Storage, Type, Value, integer, key, text};
use crate::bail;

pub const ARRAY: Definition = Definition {
    name: "array",
    category: Category::Array,
    storage: Storage::KeyedText,
    input: |text, ty, formats| Ok(Array::parse(text, element(ty), formats)?.store(ty)),
    output: |value, ty, formats, out| match Some(formats)
        .filter(|formats| **formats != Formats::default())
        .zip(Array::load(value, ty).ok())
    {
        Some((formats, array)) => array.write(element(ty), formats, out),
        None => out.push_str(key::split(value.text()).1),
    },
    hash: |value, ty| {
        let elements = Array::load(value, ty).map(|array| array.elements).unwrap_or_default();
        let hash = |value: &Value| value.hash(element(ty)).unwrap_or(0);
        elements.iter().fold(1, |all: u64, value| all.wrapping_mul(31).wrapping_add(hash(value)))
    },
    ..Definition::PLAIN
};

const MAX_DIMENSIONS: usize = 6;

fn element(array: Type) -> Type {
    array.element().expect("the type is an array")
}

#[derive(Clone, Debug, Default)]
pub struct Array {
    /// The first subscript and the length of each, outermost first. An empty array has none.
    pub dimensions: Vec<(i32, usize)>,
    /// The last subscript changes fastest.
    pub elements: Vec<Value>,
}

impl Array {
    /// An array whose subscripts start at 1.
    pub fn new(lengths: impl IntoIterator<Item = usize>, elements: Vec<Value>) -> Result<Array> {
        Array::shaped(lengths.into_iter().map(|length| (1, length)).collect(), elements)
    }

    pub fn shaped(dimensions: Vec<(i32, usize)>, elements: Vec<Value>) -> Result<Array> {
        if dimensions.len() > MAX_DIMENSIONS {
            bail!(PROGRAM_LIMIT_EXCEEDED, "number of array dimensions exceeds the maximum allowed ({MAX_DIMENSIONS})");
        } else if let Some((first, _)) =
            dimensions.iter().find(|(first, length)| i64::from(*first) + *length as i64 > i32::MAX.into())
        {
            bail!(PROGRAM_LIMIT_EXCEEDED, "array lower bound is too large: {first}");
        }
        Ok(if elements.is_empty() { Array::default() } else { Array { dimensions, elements } })
    }

    /// Joins arrays of one shape into an array with one more dimension.
    pub fn stack(members: Vec<Array>) -> Result<Array> {
        let inner = &members[0].dimensions;
        if members.iter().any(|member| member.dimensions != *inner) {
            bail!(
                ARRAY_SUBSCRIPT_ERROR,
                "multidimensional arrays must have array expressions with matching dimensions"
            );
        }
        Array::shaped(
            [&[(1, members.len())], &inner[..]].concat(),
            members.into_iter().flat_map(|member| member.elements).collect(),
        )
    }

    /// Refuses to make this many copies of a value, where the count is the user's to choose.
    pub fn check_size(copies: u64, value: &Value) -> Result<()> {
        let bytes = 32 + if let Value::Text(text) = value { text.len() as u64 } else { 0 };
        if copies.saturating_mul(bytes) > 128 << 20 {
            bail!(PROGRAM_LIMIT_EXCEEDED, "array size exceeds the maximum allowed");
        }
        Ok(())
    }

    /// The elements for each subscript of the first dimension.
    pub fn items(&self) -> std::slice::Chunks<'_, Value> {
        self.elements.chunks(self.dimensions.iter().skip(1).map(|(_, length)| length).product())
    }

    /// `[1:2][0:3]`.
    pub fn bounds(&self) -> String {
        self.dimensions
            .iter()
            .map(|&(first, length)| format!("[{first}:{}]", i64::from(first) + length as i64 - 1))
            .collect()
    }

    /// Reads a stored value of the array type `ty`.
    pub fn load(stored: &Value, ty: Type) -> Result<Array> {
        Array::load_text(stored.text(), ty)
    }

    pub fn load_text(stored: &str, ty: Type) -> Result<Array> {
        let mut array = Array::default();
        array.reload(stored, element(ty).base()).map(|()| array)
    }

    /// The same in place of this array, whose memory it uses again. `element` has no numbers in brackets.
    pub fn reload(&mut self, stored: &str, element: Type) -> Result<()> {
        let text = key::split(stored).1;
        self.dimensions.clear();
        self.elements.clear();
        if !(element.is_integer() && read_integers(text, |number| self.elements.push(Value::Int(number)))) {
            self.elements.clear();
            // Most arrays have one dimension and no quotes, and since this text is canonical, commas then divide it.
            let is_plain = |list: &&str| *list != "}" && !list.bytes().any(|byte| byte == b'"' || byte == b'{');
            let formats = Formats::default();
            let Some(mut rest) = text.strip_prefix('{').filter(is_plain) else {
                return Array::parse(text, element, &formats).map(|array| *self = array);
            };
            while !rest.is_empty() {
                let end = text::find_byte(rest.as_bytes(), b',').unwrap_or(rest.len() - 1);
                let item = &rest[..end];
                self.elements.push(if item == "NULL" { Value::Null } else { Value::read(item, element, &formats)? });
                rest = &rest[end + 1..];
            }
        }
        self.dimensions.push((1, self.elements.len()));
        Ok(())
    }

    /// Appends the elements of a stored array of integers, if they are one list without NULLs. Tells whether they are.
    pub fn load_integers(stored: &str, numbers: &mut Vec<i64>) -> bool {
        let before = numbers.len();
        let is_list = read_integers(key::split(stored).1, |number| numbers.push(number));
        numbers.truncate(if is_list { numbers.len() } else { before });
        is_list
    }

    /// PostgreSQL orders arrays by their elements, and only then by their shapes.
    pub fn store(&self, ty: Type) -> Value {
        let (mut stored, element) = (String::with_capacity(24 + 16 * self.elements.len()), element(ty));
        self.elements.iter().for_each(|value| key::push(value, element, &mut stored));
        stored.push('1');
        key::push_integer(self.dimensions.len() as i128, &mut stored);
        self.dimensions.iter().for_each(|&(_, length)| key::push_integer(length as i128, &mut stored));
        self.dimensions.iter().for_each(|&(first, _)| key::push_integer(first.into(), &mut stored));
        stored.push('\0');
        self.write(element, &Formats::default(), &mut stored);
        Value::Text(stored)
    }

    /// The place of the element with these subscripts, if there is one.
    pub fn place(&self, subscripts: &[i64]) -> Option<usize> {
        let step = |place: usize, (&(first, length), subscript): (&(i32, usize), &i64)| {
            usize::try_from(subscript - i64::from(first)).ok().filter(|at| *at < length).map(|at| place * length + at)
        };
        let place = self.dimensions.iter().zip(subscripts).try_fold(0, step)?;
        (subscripts.len() == self.dimensions.len()).then_some(place)
    }

    pub fn write(&self, element: Type, formats: &Formats, out: &mut String) {
        if self.dimensions.iter().any(|(first, _)| *first != 1) {
            out.push_str(&self.bounds());
            out.push('=');
        }
        // How many of the innermost dimensions start again at a place.
        let turns = |place: usize| {
            if let [(_, length)] = self.dimensions[..] {
                return usize::from(place == 0 || place == length);
            }
            let sizes = self
                .dimensions
                .iter()
                .rev()
                .scan(1, |size, (_, length)| Some(*size * length).inspect(|next| *size = *next));
            sizes.take_while(|size| place.is_multiple_of(*size)).count()
        };
        for (place, value) in self.elements.iter().enumerate() {
            if place > 0 {
                out.push(',');
            }
            (0..turns(place)).for_each(|_| out.push('{'));
            match value {
                Value::Null => out.push_str("NULL"),
                Value::Int(number) if element.is_integer() => integer::write(*number, out),
                _ => write_element(value, element, formats, out),
            }
            (0..turns(place + 1)).for_each(|_| out.push('}'));
        }
        if self.elements.is_empty() {
            out.push_str("{}");
        }
    }

    pub fn parse(input: &str, element: Type, formats: &Formats) -> Result<Array> {
        let malformed =
            || Error::new(SqlState::INVALID_TEXT_REPRESENTATION, format!("malformed array literal: \"{input}\""));
        let (bounds, mut rest) = input.split_at(input.find('{').ok_or_else(malformed)?);
        let mut texts = Vec::new();
        let lengths =
            read_level(&mut rest, &mut texts, 0).filter(|_| text::trim_space(rest).is_empty()).ok_or_else(malformed)?;
        let read = |text: Option<String>| text.map_or(Ok(Value::Null), |text| Value::read(&text, element, formats));
        let mut array = Array::new(lengths, texts.into_iter().map(read).collect::<Result<_>>()?)?;
        if !text::trim_space(bounds).is_empty() {
            let declared = read_bounds(bounds).ok_or_else(malformed)?;
            if declared.iter().any(|(first, last)| last < first) {
                bail!(ARRAY_SUBSCRIPT_ERROR, "upper bound cannot be less than lower bound");
            }
            let declared: Vec<_> =
                declared.iter().map(|&(first, last)| (first, last.abs_diff(first) as usize + 1)).collect();
            let fits = declared.iter().map(|it| it.1).eq(array.dimensions.iter().map(|it| it.1));
            array.dimensions = fits.then_some(declared).ok_or_else(malformed)?;
        }
        Ok(array)
    }
}

/// Appends a value's text, in quotes if it could otherwise be misread.
fn write_element(value: &Value, ty: Type, formats: &Formats, out: &mut String) {
    let start = out.len();
    value.write(ty, formats, out);
    let is_special = |byte: u8| is_space(byte.into()) || matches!(byte, b'{' | b'}' | b',' | b'"' | b'\\');
    if out.len() == start || out[start..].eq_ignore_ascii_case("null") || out[start..].bytes().any(is_special) {
        let text = out.split_off(start);
        out.extend(["\"", &text.replace('\\', "\\\\").replace('"', "\\\""), "\""]);
    }
}

/// Reads the canonical text of a list of integers, such as `{1,-2}`. It stops at anything else, and tells if it did not.
#[inline(always)]
fn read_integers(text: &str, mut take: impl FnMut(i64)) -> bool {
    let [b'{', list @ ..] = text.as_bytes() else { return false };
    let (mut number, mut sign) = (0i64, 1);
    for &byte in list {
        match byte {
            b'0'..=b'9' => number = number.wrapping_mul(10).wrapping_add((byte - b'0').into()),
            b',' | b'}' if list.len() > 1 => {
                take(number.wrapping_mul(sign));
                (number, sign) = (0, 1);
            }
            b'-' => sign = -1,
            _ => return false,
        }
    }
    true
}

fn is_space(c: char) -> bool {
    matches!(c, ' ' | '\t'..='\r')
}

/// `[0:2][3]=`, as the first and the last subscript of each dimension.
fn read_bounds(written: &str) -> Option<Vec<(i32, i32)>> {
    let bounds = |part: &str| {
        let part = text::trim_space(part).strip_prefix('[')?;
        let (first, last) = part.split_once(':').unwrap_or(("1", part));
        first.parse().ok().zip(last.parse().ok().filter(|last| *last < i32::MAX))
    };
    text::trim_space(text::trim_space(written).strip_suffix('=')?).strip_suffix(']')?.split(']').map(bounds).collect()
}

/// Reads one pair of braces, and gives the lengths of its dimensions. All that it holds must have one shape.
fn read_level(rest: &mut &str, texts: &mut Vec<Option<String>>, depth: usize) -> Option<Vec<usize>> {
    fn eat(rest: &mut &str, c: char) -> bool {
        *rest = rest.trim_start_matches(is_space);
        rest.strip_prefix(c).inspect(|after| *rest = after).is_some()
    }
    let (mut length, mut inner) = (0, None);
    (eat(rest, '{') && depth <= MAX_DIMENSIONS).then_some(())?;
    while !eat(rest, '}') {
        (length == 0 || eat(rest, ',')).then_some(())?;
        *rest = rest.trim_start_matches(is_space);
        let shape = if rest.starts_with('{') {
            read_level(rest, texts, depth + 1)?
        } else {
            read_element(rest).map(|text| texts.push(text)).map(|()| Vec::new())?
        };
        (*inner.get_or_insert_with(|| shape.clone()) == shape).then_some(())?;
        length += 1;
    }
    Some([vec![length], inner.unwrap_or_default()].concat())
}

/// An element's text, or `None` for NULL. Spaces around it count only in quotes or after a backslash.
fn read_element(rest: &mut &str) -> Option<Option<String>> {
    let (is_quoted, mut text, mut kept) = (rest.starts_with('"'), String::new(), 0);
    let mut characters = rest[usize::from(is_quoted)..].chars();
    loop {
        *rest = characters.as_str();
        match characters.next()? {
            '\\' => {
                text.push(characters.next()?);
                kept = text.len();
            }
            '"' if is_quoted => return Some(Some(text)).inspect(|_| *rest = characters.as_str()),
            '"' | '{' if !is_quoted => return None,
            ',' | '}' if !is_quoted => break,
            c => text.push(c),
        }
    }
    text.truncate(text.trim_end_matches(is_space).len().max(kept));
    (!text.is_empty()).then(|| (kept > 0 || !text.eq_ignore_ascii_case("null")).then_some(text))
}
