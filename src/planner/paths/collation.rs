//! Makes a real server treat text as fanin does, byte by byte, whatever its columns' types and collations.

use crate::catalog::Server;
use crate::expr::{Comparison, Expr};
use crate::types::Type;

const BYTEWISE: &str = " COLLATE \"C\")";

/// A database's own collation finds only the same bytes equal, and is the one that its indexes are likely to have.
const INDEXED: &str = " COLLATE \"default\")";

/// A column or a parameter, for a real server. A collation that is written out holds for all that is computed from it.
pub fn pinned(name: String, ty: Type) -> String {
    match ty {
        Type::Char(_) => format!("({name}::bpchar{BYTEWISE}"),
        _ if ty.is_text() => format!("({name}::text{BYTEWISE}"),
        _ => name,
    }
}

/// Whether a condition only tests columns for equality, so that they may be written [`for_index`].
pub fn is_lookup(condition: &Expr) -> bool {
    let is_bare = |operand: &Expr| matches!(operand.without_relabel(), Expr::Column(..) | Expr::Literal(..));
    matches!(condition, Expr::Compare(Comparison::Eq, ..) | Expr::InList(..))
        && condition.children().into_iter().all(is_bare)
}

pub fn for_index(pinned: String) -> String {
    pinned.strip_suffix(BYTEWISE).map(|name| format!("{name}{INDEXED}")).unwrap_or(pinned)
}

/// Whether a server would give the same answer. On a real one, text made from no text has the database's collation.
pub fn can_ship(server: &Server, expr: &Expr) -> bool {
    let is_pinned_text = |part: &&Expr| part.ty().is_text() && part.as_literal().is_none();
    let mut makes_text = |part: &Expr| {
        is_pinned_text(&part) && !matches!(part, Expr::Column(..)) && !part.children().iter().any(is_pinned_text)
    };
    expr.is_shippable() && !(server.is_real() && expr.contains(&mut makes_text))
}
