//! Prints expressions, for EXPLAIN and for shards. The two differ mainly in how they write constants and casts.

use super::tree::{is_mixed_operand, is_relabel};
use super::{Coercion, ColumnId, Comparison, Expr, Function, quote_ident, quote_literal};
use crate::types::{Array, Type, Value};

impl Expr {
    /// As EXPLAIN prints it: `(t.a < 300000)`.
    pub fn explain(&self, name: &dyn Fn(ColumnId) -> String) -> String {
        Printer { name, is_remote: false }.print(self)
    }

    /// As postgres_fdw sends it: SQL that reads back, here or in PostgreSQL, as the same expression.
    pub fn remote_sql(&self, name: &dyn Fn(ColumnId) -> String) -> String {
        Printer { name, is_remote: true }.print(self)
    }
}

struct Printer<'a> {
    name: &'a dyn Fn(ColumnId) -> String,
    is_remote: bool,
}

/// In a cast, a bare `character` would mean `character(1)`.
fn type_name(ty: Type) -> String {
    if ty.element().unwrap_or(ty) == Type::Char(None) {
        ty.to_string().replace("character", "bpchar")
    } else {
        ty.to_string()
    }
}

/// Whether it is written as a bare column.
fn is_column(expr: &Expr) -> bool {
    match expr {
        Expr::Cast(inner, ty, Coercion::Implicit) if ty.is_text() && is_relabel(inner.ty(), *ty) => is_column(inner),
        _ => matches!(expr, Expr::Column(..)),
    }
}

impl Printer<'_> {
    fn print(&self, expr: &Expr) -> String {
        match expr {
            Expr::Column(id, _) => (self.name)(*id),
            Expr::Cast(inner, ty, Coercion::Implicit)
                if self.is_remote && ty.is_text() && is_relabel(inner.ty(), *ty) =>
            {
                self.print(inner)
            }
            Expr::Literal(value, ty) => self.literal(value, *ty),
            Expr::Compare(Comparison::NotDistinctFrom, left, right) => {
                format!("(NOT {})", self.infix(left, Comparison::DistinctFrom.symbol(), right, true))
            }
            Expr::Compare(comparison, left, right) => self.infix(left, comparison.symbol(), right, true),
            Expr::And(parts) => format!("({})", self.list(parts, " AND ")),
            Expr::Or(parts) => format!("({})", self.list(parts, " OR ")),
            Expr::Not(inner) => match &**inner {
                Expr::IsNull(operand) => format!("({} IS NOT NULL)", self.print(operand)),
                Expr::InList(operand, list) => self.in_list(operand, list, true),
                _ => format!("(NOT {})", self.print(inner)),
            },
            Expr::IsNull(operand) => format!("({} IS NULL)", self.print(operand)),
            Expr::InList(operand, list) => self.in_list(operand, list, false),
            Expr::Case { branches, otherwise, .. } => {
                let when = |(condition, result): &(_, _)| {
                    format!(" WHEN {} THEN {}", self.print(condition), self.print(result))
                };
                let case =
                    format!("CASE{} ELSE {} END", branches.iter().map(when).collect::<String>(), self.print(otherwise));
                if self.is_remote { format!("({case})") } else { case }
            }
            Expr::Coalesce(parts, _) => format!("COALESCE({})", self.list(parts, ", ")),
            Expr::Cast(inner, ty, _) if self.is_remote => format!("{}::{}", self.print(inner), type_name(*ty)),
            Expr::Cast(inner, ty, _) => format!("({})::{}", self.print(inner), type_name(*ty)),
            Expr::Call(function, arguments, _) => self.call(*function, arguments),
        }
    }

    fn list(&self, parts: &[Expr], separator: &str) -> String {
        parts.iter().map(|part| self.print(part)).collect::<Vec<_>>().join(separator)
    }

    fn call(&self, function: Function, arguments: &[Expr]) -> String {
        let name = function.name();
        let is_operator = !name.starts_with(|c: char| c.is_ascii_alphabetic());
        match (name, arguments) {
            (_, [left, right]) if is_operator => self.infix(left, name, right, function.mixes_widths()),
            (_, [operand]) if is_operator => format!("({name} {})", self.print(operand)),
            (_, [operand]) if name.starts_with("IS ") => format!("({} {name})", self.print(operand)),
            ("ARRAY", members) => format!("ARRAY[{}]", self.list(members, ", ")),
            ("SUBSCRIPT", [array @ Expr::Column(..), rest @ ..]) => {
                format!("{}[{}]", self.print(array), self.list(rest, "]["))
            }
            ("SUBSCRIPT", [array, rest @ ..]) => format!("({})[{}]", self.print(array), self.list(rest, "][")),
            ("SLICE", [array, ends @ ..]) => {
                let end = |end: &Expr| {
                    if let Expr::Literal(Value::Int(i64::MIN | i64::MAX), _) = end {
                        String::new()
                    } else {
                        self.print(end)
                    }
                };
                format!(
                    "({}){}",
                    self.print(array),
                    ends.chunks(2).map(|pair| format!("[{}:{}]", end(&pair[0]), end(&pair[1]))).collect::<String>()
                )
            }
            ("JSON SUBSCRIPT", [json, rest @ ..]) => format!("({})[{}]", self.print(json), self.list(rest, "][")),
            ("RECORD", fields) => format!("ROW({})", self.list(fields, ", ")),
            ("FIELD", [record, Expr::Literal(position, _)]) => {
                let field = record.ty().fields().and_then(|fields| fields.get(position.int() as usize));
                format!("({}).{}", self.print(record), quote_ident(field.map_or("", |field| &field.0)))
            }
            ("NEXTVAL" | "CURRVAL" | "SETVAL", [Expr::Literal(sequence, _), _, rest @ ..]) => {
                let rest: String = rest.iter().map(|argument| format!(", {}", self.print(argument))).collect();
                format!("{}({}::regclass{rest})", name.to_ascii_lowercase(), quote_literal(sequence.text()))
            }
            ("DOMAIN", [value, _, Expr::Literal(domain, _), _]) => {
                format!("({})::{}", self.print(value), domain.text())
            }
            ("UPPER" | "LOWER" | "INITCAP", [text]) => {
                format!("{}({} COLLATE pg_c_utf8)", name.to_ascii_lowercase(), self.print(text))
            }
            ("ANY", [value, array, Expr::Literal(symbol, _)]) => {
                format!("({} {} ANY ({}))", self.print(value), symbol.text(), self.print(array))
            }
            ("ROW", [comparison]) => self.print(comparison),
            ("WIN1252", [text]) => format!("convert_to({}, 'WIN1252')", self.print(text)),
            ("COLLATE", [text, Expr::Literal(name, _)]) => {
                format!("({} COLLATE {})", self.print(text), quote_ident(name.text()))
            }
            ("current_date" | "current_timestamp" | "localtime" | "localtimestamp", []) => name.to_ascii_uppercase(),
            ("nullif" | "greatest" | "least", _) => {
                format!("{}({})", name.to_ascii_uppercase(), self.list(arguments, ", "))
            }
            ("extract", [Expr::Literal(Value::Text(unit), _), source])
                if unit.bytes().all(|b| b.is_ascii_alphabetic()) =>
            {
                format!("EXTRACT({unit} FROM {})", self.print(source))
            }
            ("substring", [text, rest @ ..]) => {
                format!("SUBSTRING({} FROM {})", self.print(text), self.list(rest, " FOR "))
            }
            _ => format!("{}({})", quote_ident(name), self.list(arguments, ", ")),
        }
    }

    /// `mixes_widths` says that PostgreSQL has this operator for operands of different widths.
    fn infix(&self, left: &Expr, symbol: &str, right: &Expr, mixes_widths: bool) -> String {
        let operand = |operand: &Expr, other: &Expr| {
            let other_keeps_type = other.ty().base() == operand.ty().base() && !is_mixed_operand(other);
            match operand {
                Expr::Cast(inner, ..) if mixes_widths && other_keeps_type && is_mixed_operand(operand) => {
                    self.print(inner)
                }
                Expr::Cast(inner, ty, Coercion::Implicit) if self.is_remote && is_relabel(inner.ty(), *ty) => {
                    self.print(inner)
                }
                // Such a constant was almost surely written as an `integer`.
                Expr::Literal(value @ Value::Int(int), ty)
                    if mixes_widths
                        && other_keeps_type
                        && other.as_literal().is_none()
                        && i32::try_from(*int).is_ok()
                        && (*ty == Type::Int8
                            || *ty == Type::Int2 && matches!(symbol, "=" | "<>" | "<" | "<=" | ">" | ">=")) =>
                {
                    self.literal(value, Type::Int4)
                }
                // A remote column may have another type than its local twin, such as an enum for text.
                Expr::Literal(value, ty)
                    if self.is_remote
                        && other_keeps_type
                        && is_column(other)
                        && (ty.is_text() || ty.is_datetime() && mixes_widths) =>
                {
                    value.to_text(*ty).map_or_else(|| self.print(operand), |text| quote_literal(&text))
                }
                _ => self.print(operand),
            }
        };
        format!("({} {symbol} {})", operand(left, right), operand(right, left))
    }

    fn literal(&self, value: &Value, ty: Type) -> String {
        let label = if ty == Type::Unknown { String::new() } else { format!("::{}", type_name(ty)) };
        let Some(text) = value.to_text(ty) else { return format!("NULL{label}") };
        let needs_label = !(ty == Type::Int4 || ty == Type::Numeric(None) && text.contains('.'));
        let is_negative = text.starts_with('-');
        match value {
            Value::Bool(value) => value.to_string(),
            _ if ty.is_number() && !needs_label && !is_negative => text,
            // A number is quoted where a bare one would not keep its range or the sign of its zero, or would be a name.
            Value::Float(_) | Value::Numeric(_)
                if self.is_remote && (text.contains(['e', 'n', 'N']) || text == "-0") =>
            {
                format!("'{text}'{label}")
            }
            _ if self.is_remote && ty.is_number() => {
                let label = if needs_label { &label } else { "" };
                if is_negative { format!("({text}){label}") } else { format!("{text}{label}") }
            }
            _ if self.is_remote => quote_literal(&text) + &label,
            _ => format!("'{}'{label}", text.replace('\'', "''")),
        }
    }

    fn in_list(&self, operand: &Expr, list: &[Value], is_negated: bool) -> String {
        let is_untyped = operand.ty().is_text() && is_column(operand);
        let (ty, operand) = (operand.ty().base(), self.print(operand));
        if self.is_remote && list.is_empty() {
            return is_negated.to_string();
        }
        if self.is_remote {
            let items: Vec<String> =
                list.iter().map(|value| self.literal(value, if is_untyped { Type::Unknown } else { ty })).collect();
            return format!("({operand} {}IN ({}))", if is_negated { "NOT " } else { "" }, items.join(", "));
        }
        let array = Array { dimensions: vec![(1, list.len())], elements: list.to_vec() }.store(ty.array());
        format!("({operand} {} ({}))", if is_negated { "<> ALL" } else { "= ANY" }, self.literal(&array, ty.array()))
    }
}
