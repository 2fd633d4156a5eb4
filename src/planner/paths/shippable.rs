//! Which expressions a shard may be sent. The rules are those of postgres_fdw's `deparse.c`, unless they are bold.

use crate::expr::{Coercion, ColumnId, Expr, Volatility};
use crate::types::{Category, Kind, Type};

/// Why an expression stays here, and what to write instead. It completes a sentence after "because".
pub type Obstacle = String;

const NOT_BUILT_IN: &str = "postgres_fdw sends no work on rows, or on types that are not built in";

pub struct Rules<'a> {
    /// Whether to send all that gives the same answer on the shard, as `pipelined` does.
    pub is_bold: bool,
    /// A simulated shard has fanin's collation, but a real server has its own.
    pub is_real: bool,
    /// Whether a column is the shard's, and not a parameter.
    pub is_remote: &'a dyn Fn(ColumnId) -> bool,
}

impl Rules<'_> {
    pub fn obstacle(&self, expr: &Expr) -> Option<Obstacle> {
        self.has_remote_collation(expr).err()
    }

    /// The same for a key of ORDER BY.
    pub fn sort_obstacle(&self, key: &Expr) -> Option<Obstacle> {
        match self.has_remote_collation(key) {
            Ok(_) if !self.is_bold && key.ty().declaration().is_some() => Some(NOT_BUILT_IN.into()),
            Ok(false) if self.is_real && key.ty().is_text() => Some(no_collation("the order")),
            outcome => outcome.err(),
        }
    }

    /// The same for the arguments of an aggregate.
    pub fn call_obstacle(&self, name: &str, arguments: &[&Expr]) -> Option<Obstacle> {
        self.operands(name, arguments).err()
    }

    /// Whether the expression is text whose collation comes from a remote column.
    fn has_remote_collation(&self, expr: &Expr) -> Result<bool, Obstacle> {
        let children = expr.children();
        let is_inherited = match expr {
            _ if expr.reads_formats() => return Err(may_differ("a cast to or from text")),
            _ if self.is_real && expr.ty().element().is_some_and(Type::is_text) => {
                return Err("a real server may compare an array's text in another collation".into());
            }
            _ if expr.ty().declaration().is_some() && !matches!(expr, Expr::Column(..))
                || children.iter().any(|child| child.ty().declaration().is_some()) =>
            {
                return Err(NOT_BUILT_IN.into());
            }
            Expr::Column(id, _) => (self.is_remote)(*id),
            Expr::Compare(comparison, ..) => self.operands(comparison.symbol(), &children)?,
            Expr::IsNull(operand) => self.has_remote_collation(&without_collation(operand))?,
            Expr::InList(..) => self.operands("IN", &children)?,
            Expr::Coalesce(..) => self.if_bold("COALESCE", "Write it with CASE, or with IS NULL and OR", &children)?,
            Expr::Cast(inner, to, how) => self.cast(inner, *to, *how)?,
            Expr::Call(function, ..) => match (function.name(), function.volatility()) {
                ("COLLATE", _) => return Err("postgres_fdw never sends COLLATE".into()),
                (name @ ("UPPER" | "LOWER" | "INITCAP"), _) if self.is_real => {
                    return Err(no_collation(&name.to_ascii_lowercase()));
                }
                (name, _) if name.starts_with("SET ") || name == "JSON ASSIGN" => {
                    return Err("an assignment cannot be written in a query".into());
                }
                ("ROW", _) => self.if_bold("a comparison of rows", "Compare the columns one by one", &children)?,
                (name @ ("nullif" | "greatest" | "least"), _) => {
                    self.if_bold(&name.to_ascii_uppercase(), "Write it with CASE", &children)?
                }
                (name, _) if name.starts_with("IS ") => {
                    self.if_bold(name, "Write it with IS NOT DISTINCT FROM", &children)?
                }
                (name, Volatility::Volatile) => return Err(format!("{name} is volatile")),
                (name, Volatility::Stable) => return Err(may_differ(name)),
                // The name of a unit is text, but no collation changes what it means.
                ("date_trunc" | "date_part" | "extract", _) if self.is_bold => self.any_remote_collation(&children)?,
                (name, Volatility::Immutable) => self.operands(name, &children)?,
            },
            _ => self.any_remote_collation(&children)?,
        };
        Ok(is_inherited && expr.ty().is_text())
    }

    fn any_remote_collation(&self, parts: &[&Expr]) -> Result<bool, Obstacle> {
        parts.iter().try_fold(false, |found, part| Ok(self.has_remote_collation(part)? || found))
    }

    /// A function of text is sent only if a remote column decides its collation.
    fn operands(&self, name: &str, operands: &[&Expr]) -> Result<bool, Obstacle> {
        let is_remote = self.any_remote_collation(operands)?;
        let needs_one = (self.is_real || !self.is_bold) && operands.iter().any(|operand| operand.ty().is_text());
        if needs_one && !is_remote { Err(no_collation(name)) } else { Ok(is_remote) }
    }

    fn if_bold(&self, what: &str, advice: &str, operands: &[&Expr]) -> Result<bool, Obstacle> {
        match self.is_bold {
            true => self.operands(what, operands),
            false => Err(format!("postgres_fdw never sends {what}. {advice}")),
        }
    }

    fn cast(&self, inner: &Expr, to: Type, how: Coercion) -> Result<bool, Obstacle> {
        let ends = [inner.ty(), to];
        let what = format!("a cast from {} to {}", inner.ty().base(), to.base());
        let goes_through_text = inner.ty().is_text() != to.is_text() && inner.ty() != Type::Bool;
        let has_style = goes_through_text
            && ends
                .iter()
                .any(|ty| ty.kind().definition().category == Category::DateTime || ty.kind() == Kind::Interval);
        if has_style || inner.ty().base() != to.base() && ends.iter().any(|ty| ty.kind() == Kind::TimestampTz) {
            return Err(may_differ(&what));
        }
        // SQL has no way to write a cast that refuses to truncate.
        if how != Coercion::Explicit && to.is_text() && to != to.base() || inner.ty() == Type::Unknown {
            return Err(format!("{what} cannot be written out"));
        }
        match goes_through_text {
            true => self.if_bold(&what, "Compare the column in its own type", &[inner]),
            false if to.is_text() && to != to.base() => self.operands(&what, &[inner]),
            false => self.has_remote_collation(inner),
        }
    }
}

/// No collation makes a value NULL.
fn without_collation(expr: &Expr) -> Expr {
    match expr {
        Expr::Call(function, operands, _) if function.name() == "COLLATE" => without_collation(&operands[0]),
        Expr::Cast(inner, to, how) if to.is_text() => Expr::Cast(without_collation(inner).into(), *to, *how),
        _ => expr.clone(),
    }
}

fn may_differ(what: &str) -> Obstacle {
    format!(
        "{what} depends on the session, such as its time or time zone. Compute a constant of the column's own type first"
    )
}

fn no_collation(what: &str) -> Obstacle {
    format!(
        "{what} takes text that comes from no column of the shard, so the shard might use another collation. \
        Compare a plain column with constants instead, such as a range of dates"
    )
}
