//! CREATE and DROP of functions, procedures and aggregates.

use std::rc::Rc;

use super::Parser;
use crate::ast::{CreateFunction, Definition, FunctionParameter};
use crate::keywords::Class;
use crate::lexer::Kind;
use crate::{Error, Result};

/// Words that say how a function may be planned, or as whom it runs.
const ATTRIBUTES: [&str; 14] = [
    "immutable",
    "stable",
    "volatile",
    "leakproof",
    "not leakproof",
    "called on null input",
    "external",
    "security definer",
    "security invoker",
    "parallel safe",
    "parallel restricted",
    "parallel unsafe",
    "window",
    "language sql",
];

impl Parser<'_> {
    pub(super) fn create_function(&mut self, noun: &'static str, replace: bool) -> Result<Definition> {
        let mut function =
            Box::new(CreateFunction { name: self.qualified_name()?, replace, ..CreateFunction::default() });
        if noun == "aggregate" {
            function.lacking = Some("an aggregate that a script defines".into());
            return self.skip_until(&[";"]).map(|()| Definition::CreateFunction(noun, function.into()));
        }
        function.parameters = self.parameters()?;
        if self.eat("returns table") {
            let columns = self.bracketed_list(Self::parameter_declaration)?.into_iter();
            function.parameters.extend(columns.map(|column| FunctionParameter {
                is_input: false,
                is_output: true,
                ..column
            }));
            function.returns_set = true;
        } else if !self.sees("returns null") && self.eat("returns") {
            (function.returns_set, function.returns) = (self.eat("setof"), Some(self.type_name()?));
        }
        while !self.at_end() {
            self.function_option(&mut function)?;
        }
        if noun == "procedure" {
            function.lacking = Some("a procedure".into());
        }
        if let Some(refusal) = self.lacking.take() {
            function.lacking.get_or_insert(format!("a function in which {}", refusal.message));
        }
        Ok(Definition::CreateFunction(noun, function.into()))
    }

    fn function_option(&mut self, function: &mut CreateFunction) -> Result<()> {
        if self.eat_any(&ATTRIBUTES).is_some() {
            return Ok(());
        }
        let options = [
            "language",
            "strict",
            "returns null on null input",
            "cost",
            "rows",
            "support",
            "set",
            "as",
            "return",
            "begin atomic",
        ];
        match self.expect_any(&options)? {
            "language" => {
                function.lacking = match self.value()?.to_ascii_lowercase().as_str() {
                    "sql" => None,
                    "plpgsql" => Some("a PL/pgSQL function".into()),
                    other => Some(format!("a function in the language {other}")),
                }
                .or(function.lacking.take())
            }
            "cost" | "rows" => _ = self.number()?,
            "support" => _ = self.qualified_name()?,
            "set" => match self.set()? {
                setting if setting.name.text == "search_path" => function.search_path = Some(setting.values),
                _ => _ = function.lacking.get_or_insert("a function with settings of its own".into()),
            },
            "as" => function.body = self.list(Self::string)?.remove(0),
            "return" => {
                let start = self.token.span.start as usize;
                self.expr()?;
                function.body = format!("SELECT {}", &self.sql[start..self.previous.end as usize]);
            }
            "begin atomic" => function.body = self.atomic_body()?,
            _ => function.is_strict = true,
        }
        Ok(())
    }

    /// The statements up to the END that no CASE has opened.
    fn atomic_body(&mut self) -> Result<String> {
        let (prefix, start, mut open) =
            (if self.eat("return") { "SELECT " } else { "" }, self.token.span.start as usize, 1);
        while open > 0 {
            if self.token.kind == Kind::End {
                return Err(self.unexpected());
            }
            open += i32::from(self.sees("case")) - i32::from(self.sees("end"));
            self.advance();
        }
        Ok(format!("{prefix}{}", &self.sql[start..self.previous.start as usize]))
    }

    fn parameters(&mut self) -> Result<Vec<FunctionParameter>> {
        self.expect("(")?;
        if self.eat("* )") { Ok(Vec::new()) } else { self.list_until(")", Self::parameter_declaration) }
    }

    fn parameter_declaration(&mut self) -> Result<FunctionParameter> {
        const MODES: [&str; 5] = ["in out", "inout", "in", "out", "variadic"];
        let mode = self.eat_any(&MODES);
        let is_type = matches!(self.word(1), "," | ")" | "=" | "default" | "." | "[" | "(" | "array")
            || self.sees("double precision");
        let name = if self.sees_name_or(Class::FunctionName) && !is_type { self.label()?.text } else { String::new() };
        let (mode, mut ty) = (mode.or_else(|| self.eat_any(&MODES)).unwrap_or("in"), self.type_name()?);
        if self.eat("% type") {
            // The function is only kept, so any type will do.
            (ty.name.text, ty.name.schema) = ("anyelement".into(), None);
            self.refuse(Error::unsupported("%TYPE"));
        }
        let default = self.eat_any(&["default", "="]).map(|_| self.stored(Self::expr).map(Rc::new)).transpose()?;
        Ok(FunctionParameter {
            name,
            ty,
            is_input: mode != "out",
            is_output: mode.ends_with("out"),
            is_variadic: mode == "variadic",
            default,
        })
    }

    pub(super) fn drop_functions(&mut self, noun: &'static str) -> Result<Definition> {
        let if_exists = self.eat("if exists");
        let functions = self.list(|parser| {
            Ok((parser.qualified_name()?, parser.sees("(").then(|| parser.parameters()).transpose()?))
        })?;
        Ok(Definition::DropFunctions { noun, functions, if_exists, cascade: self.cascades() })
    }
}
