//! PREPARE and EXECUTE. A prepared statement is bound and planned afresh each time, so it never goes stale.

use std::rc::Rc;

use fanin_syntax::ast::{self, Name, Statement, TypeName};

use super::explain::ExplainOptions;
use super::query::Source;
use super::task::Task;
use crate::bail;
use crate::expr::{Coercion, Evaluator, Expr, can_coerce, coerce};
use crate::sql::{Parameter, ddl};
use crate::types::{Error, Result, SqlState, Type, Value};

const MAX_PARAMETERS: usize = 65_535;

pub struct Prepared {
    statement: Rc<Statement>,
    /// `Unknown` where none was declared: the argument is then read as a quoted literal would be in its place.
    types: Vec<Type>,
}

fn unknown_statement(name: &Name) -> Error {
    let message = format!("prepared statement \"{}\" does not exist", name.text);
    Error::new(SqlState::INVALID_SQL_STATEMENT_NAME, message).at(name.span)
}

impl Task<'_> {
    pub(super) async fn prepare(
        &mut self,
        name: &Name,
        declared: &[TypeName],
        count: usize,
        statement: &Rc<Statement>,
    ) -> Result<()> {
        if self.session.prepared.contains_key(&name.text) {
            bail!(DUPLICATE_PREPARED_STATEMENT, "prepared statement \"{}\" already exists", name.text);
        }
        let mut types: Vec<_> =
            declared.iter().map(|ty| self.context(&[]).resolve_type(ty).map(Type::base)).collect::<Result<_>>()?;
        types.resize(types.len().max(count.min(MAX_PARAMETERS)), Type::Unknown);
        let nulls: Vec<_> = types.iter().map(|ty| Parameter::Known(Expr::null(*ty))).collect();
        self.run_writes_within(Source { parameters: &nulls, ..Source::default() }, statement, false).await?;
        let context = self.context(&nulls);
        match &**statement {
            Statement::Query(query) => drop(context.bind(query)?),
            Statement::Write(write) => drop(context.bind_write(write, None)?),
            _ => {}
        }
        let prepared = Prepared { statement: statement.clone(), types };
        self.session.prepared.insert(name.text.clone(), Rc::new(prepared));
        Ok(())
    }

    pub(super) fn deallocate(&mut self, name: Option<&Name>) -> Result<()> {
        match name {
            Some(name) => drop(self.session.prepared.remove(&name.text).ok_or_else(|| unknown_statement(name))?),
            None => self.session.prepared.clear(),
        }
        Ok(())
    }

    pub(super) async fn execute_prepared(
        &mut self,
        name: &Name,
        arguments: &[ast::Expr],
        explain: Option<ExplainOptions>,
    ) -> Result<()> {
        let prepared = self.session.prepared.get(&name.text).ok_or_else(|| unknown_statement(name))?.clone();
        if arguments.len() != prepared.types.len() {
            let message = format!("wrong number of parameters for prepared statement \"{}\"", name.text);
            let detail = format!("Expected {} parameters but got {}.", prepared.types.len(), arguments.len());
            return Err(Error::new(SqlState::SYNTAX_ERROR, message).with_detail(detail));
        }
        let generic = self.session.settings().force_generic_plan;
        let (mut parameters, mut values) = (Vec::new(), Vec::new());
        for (number, (argument, &declared)) in (1..).zip(arguments.iter().zip(&prepared.types)) {
            let argument = ddl::argument(self.session.context(&[]), argument)?;
            let given = argument.ty();
            let ty = if declared == Type::Unknown { given } else { declared };
            if !can_coerce(given, ty, Coercion::Assignment) {
                bail!(
                    DATATYPE_MISMATCH,
                    "parameter ${number} of type {given} cannot be coerced to the expected type {ty}"
                );
            }
            let value = match argument {
                Expr::Literal(value, Type::Unknown) if ty == Type::Unknown => value,
                _ => Evaluator::scalar(&coerce(argument, ty, Coercion::Assignment)?, &self.environment)?,
            };
            parameters.push(match declared {
                _ if generic && ty != Type::Unknown => Parameter::Generic(ty),
                Type::Unknown => {
                    Parameter::Known(Expr::Literal(value.to_text(ty).map_or(Value::Null, Value::Text), declared))
                }
                _ => Parameter::Known(Expr::Literal(value.clone(), ty)),
            });
            values.push(value);
        }
        if explain.is_none() {
            self.record.command = prepared.statement.command();
        }
        let source = Source { is_prepared: true, parameters: &parameters, values: &values };
        // A place in the prepared text would mean nothing in this statement's.
        self.run_from(source, &prepared.statement, explain).await.map_err(|mut error| {
            error.position = None;
            error
        })
    }
}
