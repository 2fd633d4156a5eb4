//! The expressions of `\set` and `\if`, and their grammar.

use crate::Result;
use crate::value::Value;

/// It bounds the depth of the tree, and so that of the stack.
const MOST_TOKENS: usize = 500;

/// Each with how few and how many arguments it takes.
const FUNCTIONS: [(&str, usize, usize); 21] = [
    ("abs", 1, 1),
    ("debug", 1, 1),
    ("double", 1, 1),
    ("exp", 1, 1),
    ("greatest", 1, MOST_TOKENS),
    ("hash", 1, 2),
    ("hash_fnv1a", 1, 2),
    ("hash_murmur2", 1, 2),
    ("int", 1, 1),
    ("least", 1, MOST_TOKENS),
    ("ln", 1, 1),
    ("mod", 2, 2),
    ("permute", 2, 3),
    ("pi", 0, 0),
    ("pow", 2, 2),
    ("power", 2, 2),
    ("random", 2, 2),
    ("random_exponential", 3, 3),
    ("random_gaussian", 3, 3),
    ("random_zipfian", 3, 3),
    ("sqrt", 1, 1),
];

/// From the loosest to the tightest. The empty level is that of NOT.
const LEVELS: [&[&str]; 8] = [
    &["or"],
    &["and"],
    &[],
    &["is", "isnull", "notnull"],
    &["=", "<>", "!=", "<=", ">=", "<", ">"],
    &["|", "#", "&", "<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];
const NOT_LEVEL: usize = 2;
const BITWISE_LEVEL: usize = 5;

#[derive(Debug)]
pub enum Expression {
    Constant(Value),
    Variable(String),
    /// A function or an operator. CASE is a call on each condition and its result, and then on what ELSE gives.
    Call(&'static str, Vec<Expression>),
}

pub fn is_name_part(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || !c.is_ascii()
}

fn token_length(text: &str) -> usize {
    let word_from = |start: usize| text[start..].find(|c| !is_name_part(c)).map_or(text.len(), |end| start + end);
    match text.as_bytes() {
        [b'<', b'=' | b'>' | b'<', ..] | [b'>', b'=' | b'>', ..] | [b'!', b'=', ..] => 2,
        [b':', ..] => word_from(1),
        bytes @ [b'0'..=b'9' | b'.', ..] => {
            let is_part = |at: &usize| match bytes[*at] {
                b'+' | b'-' => matches!(bytes[*at - 1], b'e' | b'E'),
                byte => byte == b'.' || byte.is_ascii_alphanumeric(),
            };
            1 + (1..bytes.len()).take_while(is_part).count()
        }
        _ => word_from(0).max(1),
    }
}

impl Expression {
    pub fn read(text: &str) -> Result<Expression> {
        let (mut tokens, mut rest) = (Vec::new(), text.trim_start());
        while !rest.is_empty() {
            if tokens.len() == MOST_TOKENS {
                return Err(format!("an expression has more than {MOST_TOKENS} tokens"));
            }
            let (token, after) = rest.split_at(token_length(rest));
            tokens.push(token);
            rest = after.trim_start();
        }
        tokens.reverse();
        let mut parser = Parser(tokens);
        let expression = parser.at_level(0)?;
        if parser.0.is_empty() { Ok(expression) } else { Err(parser.unexpected()) }
    }
}

/// The tokens that are left, last first.
struct Parser<'a>(Vec<&'a str>);

impl Parser<'_> {
    fn eat(&mut self, wanted: &str) -> bool {
        self.0.pop_if(|token| token.eq_ignore_ascii_case(wanted)).is_some()
    }

    fn expect(&mut self, wanted: &str) -> Result<()> {
        if self.eat(wanted) { Ok(()) } else { Err(self.unexpected()) }
    }

    fn unexpected(&self) -> String {
        self.0
            .last()
            .map_or("syntax error at end of line".into(), |token| format!("syntax error at or near \"{token}\""))
    }

    /// An expression whose operators are all of this level or tighter.
    fn at_level(&mut self, least: usize) -> Result<Expression> {
        let mut left = self.operand()?;
        loop {
            let mut operators =
                (least..LEVELS.len()).flat_map(|level| LEVELS[level].iter().map(move |it| (level, *it)));
            left = match operators.find(|(_, operator)| self.eat(operator)) {
                None => return Ok(left),
                Some((_, test @ ("is" | "isnull" | "notnull"))) => self.test(test, left)?,
                Some((level, operator)) => Expression::Call(operator, vec![left, self.at_level(level + 1)?]),
            }
        }
    }

    fn test(&mut self, word: &str, tested: Expression) -> Result<Expression> {
        let is_negated = word == "notnull" || word == "is" && self.eat("not");
        let wanted = if word == "is" { self.keyword_constant().ok_or_else(|| self.unexpected())? } else { Value::Null };
        let test = Expression::Call("is", vec![tested, Expression::Constant(wanted)]);
        Ok(if is_negated { Expression::Call("not", vec![test]) } else { test })
    }

    fn keyword_constant(&mut self) -> Option<Value> {
        let constants = [("null", Value::Null), ("true", Value::Bool(true)), ("false", Value::Bool(false))];
        constants.into_iter().find(|(word, _)| self.eat(word)).map(|(_, value)| value)
    }

    fn operand(&mut self) -> Result<Expression> {
        if let Some(value) = self.keyword_constant() {
            return Ok(Expression::Constant(value));
        }
        let (unexpected, token) = (self.unexpected(), self.0.pop().unwrap_or_default());
        let int = |number| Expression::Constant(Value::Int(number));
        Ok(match token.to_ascii_lowercase().as_str() {
            "+" => self.operand()?,
            "-" if self.eat("9223372036854775808") => int(i64::MIN),
            "-" => Expression::Call("-", vec![int(0), self.operand()?]),
            "~" => Expression::Call("#", vec![int(!0), self.at_level(BITWISE_LEVEL + 1)?]),
            "not" => Expression::Call("not", vec![self.at_level(NOT_LEVEL)?]),
            "(" => self.at_level(0).and_then(|inner| self.expect(")").map(|()| inner))?,
            "case" => self.case()?,
            name if name.len() > 1 && name.starts_with(':') => Expression::Variable(token[1..].into()),
            digits if !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()) => {
                int(digits.parse().map_err(|_| format!("bigint constant overflow: {digits}"))?)
            }
            number if number.starts_with(|c: char| c == '.' || c.is_ascii_digit()) => {
                Expression::Constant(Value::Double(number.parse().map_err(|_| unexpected)?))
            }
            name if name.starts_with(is_name_part) && self.eat("(") => self.call(name)?,
            _ => return Err(unexpected),
        })
    }

    fn case(&mut self) -> Result<Expression> {
        let mut parts = Vec::new();
        while self.eat("when") {
            parts.push(self.at_level(0)?);
            self.expect("then")?;
            parts.push(self.at_level(0)?);
        }
        if parts.is_empty() {
            return Err(self.unexpected());
        }
        parts.push(if self.eat("else") { self.at_level(0)? } else { Expression::Constant(Value::Null) });
        self.expect("end").map(|()| Expression::Call("case", parts))
    }

    fn call(&mut self, name: &str) -> Result<Expression> {
        let known = FUNCTIONS.iter().find(|(known, ..)| *known == name);
        let (&(name, fewest, most), mut arguments) =
            (known.ok_or_else(|| format!("unexpected function name \"{name}\""))?, Vec::new());
        while !self.eat(")") {
            if !arguments.is_empty() {
                self.expect(",")?;
            }
            arguments.push(self.at_level(0)?);
        }
        if !(fewest..=most).contains(&arguments.len()) {
            return Err(format!("unexpected number of arguments for {name}"));
        }
        if arguments.len() < most && (name == "permute" || name.starts_with("hash")) {
            arguments.push(Expression::Variable("default_seed".into()));
        }
        Ok(Expression::Call(name, arguments))
    }
}
