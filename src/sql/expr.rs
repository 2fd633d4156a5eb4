//! Expressions. Their types and operators are `crate::expr`'s business; this file maps syntax onto it.

use fanin_syntax::Span;
use fanin_syntax::ast::{self, ExprKind as Syntax, TypeName};

use super::record::{anonymous, conform, field};
use super::{At, Binder, Clause, Parameter};
use crate::bail;
use crate::catalog::{Domain, ObjectId};
use crate::expr::{Coercion, Expr, can_coerce, coerce, common_type, function, marked, number, operator, syntax_call};
use crate::types::{Error, Kind, Result, Type, Value};

pub fn untyped(text: &str) -> Expr {
    Expr::Literal(Value::Text(text.into()), Type::Unknown)
}

pub fn text(text: &str) -> Expr {
    Expr::Literal(Value::Text(text.into()), Type::Text)
}

pub fn integer(value: usize) -> Expr {
    Expr::Literal(Value::Int(value as i64), Type::Int4)
}

pub fn not(condition: Expr) -> Expr {
    Expr::Not(Box::new(condition))
}

pub fn negate_if(negated: bool, condition: Expr) -> Expr {
    if negated { not(condition) } else { condition }
}

/// A literal that nothing has given a type is text.
pub fn typed(expr: Expr) -> Result<Expr> {
    if expr.ty() == Type::Unknown { coerce(expr, Type::Text, Coercion::Implicit) } else { Ok(expr) }
}

/// Casts the argument of a construct such as WHERE or LIMIT to the type that it must have.
pub fn argument_of(construct: &str, expr: Expr, ty: Type) -> Result<Expr> {
    if !can_coerce(expr.ty(), ty, Coercion::Assignment) {
        bail!(DATATYPE_MISMATCH, "argument of {construct} must be type {ty}, not type {}", expr.ty().base());
    }
    coerce(expr, ty, Coercion::Assignment)
}

/// Brings the branches of CASE, VALUES or the like to one type.
pub fn unify(construct: &str, branches: Vec<Expr>) -> Result<(Vec<Expr>, Type)> {
    let ty = common_type(construct, &branches.iter().map(Expr::ty).collect::<Vec<_>>())?;
    Ok((branches.into_iter().map(|branch| coerce(branch, ty, Coercion::Implicit)).collect::<Result<_>>()?, ty))
}

/// What some domains ask of a value, each with the name of its check. NOT NULL has none.
pub fn domain_tests<'d>(domains: &[(&str, &'d Domain)], value: &Expr) -> Vec<(Option<&'d str>, Expr)> {
    let present =
        domains.iter().any(|(_, domain)| domain.not_null).then(|| (None, not(Expr::IsNull(Box::new(value.clone())))));
    let of_value = |condition: &Expr| {
        condition.clone().replace(&mut |part| matches!(part, Expr::Column(..)).then(|| value.clone()))
    };
    let checks = domains
        .iter()
        .flat_map(|(_, domain)| &domain.checks)
        .map(|check| (Some(check.name.as_str()), of_value(&check.condition)));
    present.into_iter().chain(checks).collect()
}

/// The name, if the expression is a column's name and nothing more.
pub fn bare_name(syntax: &ast::Expr) -> Option<&str> {
    if let Syntax::Column(parts) = &syntax.value { (parts.len() == 1).then(|| &*parts[0].text) } else { None }
}

/// Points an error at an operator, or at its operand if that is a string that cannot be read.
pub fn at_operator(result: Result<Expr>, operator: Span, operands: [&ast::Expr; 2]) -> Result<Expr> {
    let is_unreadable = result.as_ref().is_err_and(|error| error.state.0.starts_with(b"22"));
    let literal = operands.into_iter().rfind(|operand| is_unreadable && matches!(operand.value, Syntax::String(_)));
    result.at(literal.map_or(operator, |literal| literal.span))
}

/// The operands of a chain of AND or of OR, with those of the same chains in brackets within it.
pub fn links(syntax: &ast::Expr, is_and: bool) -> Vec<&ast::Expr> {
    match (&syntax.value, is_and) {
        (Syntax::And(operands), true) | (Syntax::Or(operands), false) => {
            operands.iter().flat_map(|operand| links(operand, is_and)).collect()
        }
        _ => vec![syntax],
    }
}

impl Binder<'_> {
    pub(super) fn expr(&mut self, syntax: &ast::Expr) -> Result<Expr> {
        self.descend(1)?;
        let bound = self.operation(syntax);
        self.depth -= 1;
        bound.at(syntax.span)
    }

    pub(super) fn exprs(&mut self, list: &[ast::Expr]) -> Result<Vec<Expr>> {
        list.iter().map(|syntax| self.expr(syntax)).collect()
    }

    pub(super) fn boolean(&mut self, syntax: &ast::Expr, construct: &str) -> Result<Expr> {
        argument_of(construct, self.expr(syntax)?, Type::Bool).at(syntax.span)
    }

    /// Only dispatches, so that its stack frame stays small.
    fn operation(&mut self, syntax: &ast::Expr) -> Result<Expr> {
        match &syntax.value {
            Syntax::Column(parts) => self.resolve(parts),
            Syntax::Number(digits) => number(digits),
            Syntax::String(text) => Ok(untyped(text)),
            Syntax::Bool(truth) => Ok(Expr::boolean(*truth)),
            Syntax::Null => Ok(Expr::null(Type::Unknown)),
            Syntax::Parameter(number) => self.parameter(*number),
            Syntax::Keyword(name) => self.keyword(name),
            Syntax::Prefix(symbol, operand) => operator(&symbol.text, vec![self.expr(operand)?]),
            Syntax::Infix(left, symbol, right) => self.infix(left, symbol, right),
            Syntax::Quantified { left, operator, all, right } => self.quantified(left, operator, *all, right),
            Syntax::And(_) => self.chain(syntax, true),
            Syntax::Or(_) => self.chain(syntax, false),
            Syntax::Not(operand) => self.boolean(operand, "NOT").map(not),
            Syntax::Is { operand, negated, test } => self.test(operand, *negated, test),
            Syntax::In { operand, keyword, list } => self.membership(operand, *keyword, list),
            Syntax::Between { operand, keyword, negated, symmetric, ends } => {
                self.between(operand, *keyword, *negated, *symmetric, ends)
            }
            Syntax::Cast(operand, ty) => self.cast(operand, ty),
            Syntax::Collate(operand, collation) => self.collate(operand, collation),
            Syntax::Case { operand, branches, otherwise } => {
                self.case(operand.as_deref(), branches, otherwise.as_deref())
            }
            Syntax::Call(call) => self.call(call, syntax.span),
            Syntax::Subquery(query) => self.scalar_subquery(query),
            Syntax::Exists(query) => self.exists(query),
            Syntax::Array(members) => self.array(members, None),
            Syntax::Subscripts(array, subscripts) => self.subscripts(array, subscripts),
            Syntax::ArrayOfRows(query) => self.array_subquery(query),
            Syntax::Row(members) => self.members(members).and_then(anonymous),
            Syntax::Star(qualifier) => self.whole_row(qualifier, syntax.span),
            Syntax::Field(whole, Some(name)) => self.expr(whole).and_then(|whole| field(&whole, name)),
            Syntax::Field(whole, None) => self.expr(whole),
            Syntax::Refused(error) => Err(error.clone().into()),
            Syntax::Named(..) | Syntax::Variadic(_) => {
                Err(Error::unsupported("a named or VARIADIC argument in this call"))
            }
            Syntax::Default => bail!(SYNTAX_ERROR, "DEFAULT is not allowed in this context"),
        }
    }

    /// The heading of the expression that was just bound. A cast or CASE names it only if nothing within does.
    pub(super) fn heading(&self, mut syntax: &ast::Expr) -> String {
        let mut fallback = None;
        let name = loop {
            syntax = match &syntax.value {
                Syntax::Collate(inner, _) | Syntax::Subscripts(inner, _) => inner,
                Syntax::Cast(inner, ty) => {
                    fallback.get_or_insert(ty.name.text.as_str());
                    inner
                }
                Syntax::Case { otherwise, .. } => {
                    fallback.get_or_insert("case");
                    let Some(otherwise) = otherwise else { break None };
                    otherwise
                }
                Syntax::Column(parts) => break parts.last().map(|name| name.text.as_str()),
                Syntax::Call(call) => break Some(&call.name.text),
                Syntax::Keyword(name) => break Some(name),
                Syntax::Subquery(_) => break Some(&self.subquery_heading),
                Syntax::Exists(_) => break Some("exists"),
                Syntax::Array(_) | Syntax::ArrayOfRows(_) => break Some("array"),
                Syntax::Row(_) => break Some("row"),
                Syntax::Field(_, Some(name)) => break Some(&name.text),
                Syntax::Star(parts) => break parts.last().map(|name| name.text.as_str()),
                _ => break None,
            }
        };
        name.or(fallback).unwrap_or("?column?").into()
    }

    /// Without servers, nothing would read the mark.
    pub(super) fn mark_for_shards(&self, mark: &str, expr: Expr) -> Result<Expr> {
        Ok(if self.context.catalog.has_servers() { marked(mark, typed(expr)?) } else { expr })
    }

    fn keyword(&mut self, name: &str) -> Result<Expr> {
        match name {
            "current_timestamp" => function("now", Vec::new()),
            "current_date" | "localtime" | "localtimestamp" | "current_schema" => {
                self.scalar_function(name, Vec::new())
            }
            "current_time" => Err(Error::unsupported("type timetz")),
            "system_user" => Ok(Expr::null(Type::Text)),
            _ => Ok(text("fanin")),
        }
    }

    fn parameter(&mut self, number: usize) -> Result<Expr> {
        if let Some((_, argument)) =
            self.frame.as_ref().and_then(|frame| frame.arguments.get(number.wrapping_sub(1))).cloned()
        {
            return self.copy(&argument);
        }
        match self.context.parameters.get(number.wrapping_sub(1)) {
            Some(Parameter::Known(value)) => Ok(value.clone()),
            Some(Parameter::Generic(ty)) => Ok(Expr::Column(self.parameters[number - 1], *ty)),
            None => bail!(UNDEFINED_PARAMETER, "there is no parameter ${number}"),
        }
    }

    fn chain(&mut self, syntax: &ast::Expr, is_and: bool) -> Result<Expr> {
        let (guards, mut operands) = (self.level().guards.len(), Vec::new());
        for link in links(syntax, is_and) {
            let operand = self.boolean(link, if is_and { "AND" } else { "OR" })?;
            self.guard(if is_and { "IS NOT FALSE" } else { "IS NOT TRUE" }, &operand)?;
            operands.push(operand);
        }
        self.level().guards.truncate(guards);
        Ok(if is_and { Expr::And(operands) } else { Expr::Or(operands) })
    }

    /// Notes that what is bound next is evaluated only where the condition passes this test.
    pub(super) fn guard(&mut self, test: &str, condition: &Expr) -> Result<()> {
        let guard = operator(test, vec![condition.clone()])?;
        self.level().guards.push(guard);
        Ok(())
    }

    fn cast(&mut self, operand: &ast::Expr, written: &TypeName) -> Result<Expr> {
        match &operand.value {
            Syntax::Column(parts) if written.name.text == "regclass" && parts[parts.len() - 1].text == "tableoid" => {
                return self.resolve_table_name(&parts[..parts.len() - 1], operand.span);
            }
            // The same as `tableoid::regclass` would give.
            Syntax::String(name) if written.name.text == "regclass" => {
                return Ok(self.relation_label(self.context.regclass(name)?));
            }
            _ => {}
        }
        let (ty, domain) = self.context.resolve_domain(written)?;
        let value = match &operand.value {
            Syntax::Array(members) if ty.element().is_some() => self.array(members, Some(ty))?,
            Syntax::Row(members) if ty.fields().is_some() => conform(self.members(members)?, ty, Coercion::Explicit)?,
            _ => self.expr(operand).and_then(|value| self.cast_value(value, ty).at(operand.span))?,
        };
        self.check_domain(value, domain)
    }

    /// Tests a value against the constraints of a domain.
    fn check_domain(&mut self, value: Expr, domain: Option<ObjectId>) -> Result<Expr> {
        let domains = self.context.catalog.domains(domain);
        let Some(&(name, _)) = domains.last() else { return Ok(value) };
        let value = self.once(value)?;
        let mut checked = value.clone();
        for (check, test) in domain_tests(&domains, &value) {
            let check = check.map_or(Expr::null(Type::Text), text);
            checked = syntax_call("DOMAIN", vec![checked, self.copy(&test)?, text(name), check], value.ty());
        }
        Ok(checked)
    }

    fn cast_value(&mut self, operand: Expr, ty: Type) -> Result<Expr> {
        let from = operand.ty();
        if ty == Type::of(Kind::Record) && from.fields().is_some() {
            return Ok(operand);
        } else if from != ty && operand.as_literal() != Some(&Value::Null) {
            // fanin could not tell whether a string is of a type that it lacks. And `inet` casts to text in its own way.
            ty.check_known().and(if from.to_string() == "inet" { from.check_known() } else { Ok(()) })?;
        }
        // On a real server, what is text here may have another type, so the cast may mean something.
        if ty.is_text()
            && operand.ty() == ty
            && operand.as_literal().is_none()
            && self.context.catalog.has_real_server()
        {
            return Ok(Expr::Cast(Box::new(operand), ty, Coercion::Explicit));
        }
        coerce(self.context.read_moment(operand, ty), ty, Coercion::Explicit)
    }

    fn case(
        &mut self,
        operand: Option<&ast::Expr>,
        branches: &[(ast::Expr, ast::Expr)],
        otherwise: Option<&ast::Expr>,
    ) -> Result<Expr> {
        let subject = match operand {
            Some(operand) => Some(self.expr(operand).and_then(typed).and_then(|subject| self.once(subject))?),
            None => None,
        };
        let (guards, clause) = (self.level().guards.len(), self.level().clause);
        let (mut conditions, mut results) = (Vec::new(), Vec::new());
        self.level().clause =
            Clause { name: if clause.series { "CASE" } else { clause.name }, series: false, ..clause };
        for (when, then) in branches {
            let condition = match &subject {
                Some(subject) => operator("=", vec![self.copy(subject)?, self.expr(when)?]).at(when.span)?,
                None => self.boolean(when, "CASE/WHEN")?,
            };
            self.level().guards.push(condition.clone());
            results.push(self.expr(then)?);
            self.level().guards.pop();
            self.guard("IS NOT TRUE", &condition)?;
            conditions.push(condition);
        }
        // PostgreSQL gives ELSE the first say in the type.
        results.insert(0, otherwise.map_or(Ok(Expr::null(Type::Unknown)), |otherwise| self.expr(otherwise))?);
        self.level().guards.truncate(guards);
        self.level().clause = clause;
        let (mut results, ty) = unify("CASE", results)?;
        let otherwise = Box::new(results.remove(0));
        Ok(Expr::Case { branches: conditions.into_iter().zip(results).collect(), otherwise, ty })
    }
}
