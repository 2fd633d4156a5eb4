//! What can be told of an expression from its syntax alone: where it starts, and what its column is called.

use sqlparser::ast::{self, Expr as Syntax};

use super::{Binder, Position, name_parts, place};
use crate::sql::parse::{position, resolve_type};

pub fn without_parentheses(mut expr: &Syntax) -> &Syntax {
    while let Syntax::Nested(inner) = expr {
        expr = inner;
    }
    expr
}

/// Whether an expression is just this word, unquoted.
pub fn is_word(expr: &Syntax, word: &str) -> bool {
    matches!(without_parentheses(expr), Syntax::Identifier(name) if name.quote_style.is_none() && name.value == word)
}

/// The place of an expression's first token that has one.
pub fn start(mut expr: &Syntax) -> Position {
    loop {
        expr = match expr {
            Syntax::Identifier(name) | Syntax::Prefixed { prefix: name, .. } => return place(name),
            Syntax::CompoundIdentifier(parts) => return parts.first().map_or((0, 0), place),
            Syntax::Value(value) | Syntax::TypedString(ast::TypedString { value, .. }) => {
                return position(value.span.start);
            }
            Syntax::Function(ast::Function { name, .. }) | Syntax::QualifiedWildcard(name, _) => {
                return name_parts(name).first().map_or((0, 0), |first| place(first));
            }
            Syntax::Case { case_token, .. } => return position(case_token.0.span.start),
            Syntax::Subquery(subquery) | Syntax::Exists { subquery, .. } => return query_start(&subquery.body),
            Syntax::Tuple(items) | Syntax::Array(ast::Array { elem: items, .. }) if !items.is_empty() => &items[0],
            Syntax::Nested(expr)
            | Syntax::IsNull(expr)
            | Syntax::IsNotNull(expr)
            | Syntax::IsTrue(expr)
            | Syntax::IsNotTrue(expr)
            | Syntax::IsFalse(expr)
            | Syntax::IsNotFalse(expr)
            | Syntax::IsUnknown(expr)
            | Syntax::IsNotUnknown(expr)
            | Syntax::IsDistinctFrom(expr, _)
            | Syntax::IsNotDistinctFrom(expr, _)
            | Syntax::BinaryOp { left: expr, .. }
            | Syntax::AnyOp { left: expr, .. }
            | Syntax::AllOp { left: expr, .. }
            | Syntax::In { expr, .. }
            | Syntax::Between { expr, .. }
            | Syntax::Like { expr, .. }
            | Syntax::ILike { expr, .. }
            | Syntax::SimilarTo { expr, .. }
            | Syntax::Cast { expr, .. }
            | Syntax::Collate { expr, .. }
            | Syntax::Position { expr, .. }
            | Syntax::Substring { expr, .. }
            | Syntax::Trim { expr, .. }
            | Syntax::Overlay { expr, .. }
            | Syntax::AtTimeZone { timestamp: expr, .. }
            | Syntax::CompoundFieldAccess { root: expr, .. }
            | Syntax::Interval(ast::Interval { value: expr, .. }) => expr,
            _ => return (0, 0),
        }
    }
}

pub fn query_start(mut body: &ast::SetExpr) -> Position {
    loop {
        body = match body {
            ast::SetExpr::Select(select) => return position(select.select_token.0.span.start),
            ast::SetExpr::Values(values) => {
                return values.rows.first().map_or((0, 0), |row| position(row.opening_token.0.span.start));
            }
            ast::SetExpr::Query(query) => &query.body,
            ast::SetExpr::SetOperation { left, .. } => left,
            _ => return (0, 0),
        }
    }
}

pub fn trim_function(side: &Option<ast::TrimWhereField>) -> &'static str {
    match side {
        Some(ast::TrimWhereField::Leading) => "ltrim",
        Some(ast::TrimWhereField::Trailing) => "rtrim",
        _ => "btrim",
    }
}

impl Binder<'_> {
    /// The heading of the expression that was just bound. A cast or CASE names it only if nothing within does.
    pub(super) fn heading(&self, mut expr: &Syntax) -> String {
        let type_name = |written| resolve_type(written).map_or("regclass", |ty| ty.internal_name());
        let mut fallback = None;
        let name = loop {
            match expr {
                Syntax::Nested(inner) | Syntax::Collate { expr: inner, .. } => expr = inner,
                Syntax::CompoundFieldAccess { root, .. } => expr = root,
                Syntax::Cast { expr: inner, data_type, .. } => {
                    fallback.get_or_insert(type_name(data_type));
                    expr = inner;
                }
                Syntax::Case { else_result, .. } => {
                    fallback.get_or_insert("case");
                    let Some(otherwise) = else_result else { break None };
                    expr = otherwise;
                }
                Syntax::TypedString(literal) => break fallback.or(Some(type_name(&literal.data_type))),
                Syntax::Interval(_) => break fallback.or(Some("interval")),
                Syntax::Identifier(name) => break Some(&name.value),
                Syntax::CompoundIdentifier(parts) => break parts.last().map(|name| name.value.as_str()),
                Syntax::Function(call) => break name_parts(&call.name).last().map(|name| name.value.as_str()),
                Syntax::Subquery(_) => break Some(&self.subquery_heading),
                Syntax::Exists { .. } => break Some("exists"),
                Syntax::Array(_) => break Some("array"),
                Syntax::Position { .. } => break Some("position"),
                Syntax::Substring { .. } => break Some("substring"),
                Syntax::Overlay { .. } => break Some("overlay"),
                Syntax::AtTimeZone { .. } => break Some("timezone"),
                Syntax::Trim { trim_where, .. } => break Some(trim_function(trim_where)),
                _ => break None,
            }
        };
        name.or(fallback).unwrap_or("?column?").into()
    }
}
