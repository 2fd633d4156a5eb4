//! A script, as a list of commands in which `\if` has become jumps.

use fanin_syntax::psql::{self, Item, Variables};

use crate::Result;
use crate::expression::{Expression, is_name_part};

#[derive(Debug)]
pub struct Script {
    /// Each with its line.
    pub(crate) commands: Vec<(u32, Command)>,
}

#[derive(Debug)]
pub(crate) enum Command {
    Sql(String, Option<Capture>),
    Set(String, Expression),
    /// With the microseconds in its unit.
    Sleep(Expression, i64),
    /// Goes to this place, unless there is a condition and it holds.
    Jump(Option<Expression>, usize),
}

/// `\gset` or `\aset`.
#[derive(Debug)]
pub struct Capture {
    pub prefix: String,
    pub wants_one_row: bool,
}

/// What is wrong with a script, when it is read or when it runs.
#[derive(Debug, PartialEq)]
pub struct Flaw {
    pub line: u32,
    pub message: String,
}

/// An `\if` that has yet to end.
struct Branching {
    line: u32,
    /// The jump to its next branch. There is none after `\else`.
    to_next: Option<usize>,
    to_end: Vec<usize>,
}

#[derive(Default)]
struct Reader {
    commands: Vec<(u32, Command)>,
    open: Vec<Branching>,
}

impl Script {
    pub fn read(text: &str) -> std::result::Result<Script, Flaw> {
        let (mut source, mut reader) = (psql::Script::new(text), Reader::default());
        loop {
            let item = source.next(&Variables::new());
            let item = item.map_err(|error| Flaw { line: source.line(source.offset()), message: error.message })?;
            let buffer = source.take_buffer();
            if !buffer.sql.is_empty() {
                reader.commands.push((source.line(buffer.locate(0)), Command::Sql(buffer.sql, None)));
            }
            match item {
                Item::End => break,
                Item::Statement => {}
                Item::Command { name, offset } => {
                    let mut arguments = source.rest_of_line().trim_end().to_owned();
                    while arguments.ends_with('\\') {
                        arguments.pop();
                        arguments.extend([" ", source.rest_of_line().trim_end()]);
                    }
                    let line = source.line(offset);
                    reader
                        .command(line, &name.to_ascii_lowercase(), arguments.trim())
                        .map_err(|message| Flaw { line, message })?;
                }
            }
        }
        match reader.open.pop() {
            Some(Branching { line, .. }) => Err(Flaw { line, message: "\\if without matching \\endif".into() }),
            None if reader.commands.is_empty() => Err(Flaw { line: 1, message: "the script has no commands".into() }),
            None => Ok(Script { commands: reader.commands }),
        }
    }
}

impl Reader {
    fn command(&mut self, line: u32, name: &str, arguments: &str) -> Result<()> {
        let command = match name {
            "set" => {
                let (variable, expression) = arguments.split_once(char::is_whitespace).unwrap_or((arguments, ""));
                check_name(variable)?;
                Command::Set(variable.into(), Expression::read(expression)?)
            }
            "sleep" => sleep(arguments)?,
            "gset" | "aset" => {
                let Some((_, Command::Sql(_, capture @ None))) = self.commands.last_mut() else {
                    return Err(format!("\\{name} must follow an SQL command"));
                };
                *capture = Some(Capture { prefix: arguments.into(), wants_one_row: name == "gset" });
                return check_name(&format!("{arguments}x"));
            }
            "if" | "elif" | "else" | "endif" => return self.branch(line, name, arguments),
            "shell" | "setshell" | "startpipeline" | "syncpipeline" | "endpipeline" => {
                return Err(format!("\\{name} is not supported"));
            }
            _ if name.starts_with(';') => return Err("joining statements with \\; is not supported".into()),
            _ => return Err(format!("invalid command \\{name}")),
        };
        self.commands.push((line, command));
        Ok(())
    }

    fn branch(&mut self, line: u32, name: &str, arguments: &str) -> Result<()> {
        let condition = matches!(name, "if" | "elif").then(|| Expression::read(arguments)).transpose()?;
        if condition.is_none() && !arguments.is_empty() {
            return Err(format!("\\{name} takes no argument"));
        }
        let mut branching = match name {
            "if" => Branching { line, to_next: None, to_end: Vec::new() },
            _ => self.open.pop().ok_or_else(|| format!("\\{name} without matching \\if"))?,
        };
        if matches!(name, "elif" | "else") {
            branching.to_next.ok_or_else(|| format!("\\{name} after \\else"))?;
            branching.to_end.push(self.jump(line, None));
        }
        branching.to_next.take().into_iter().for_each(|jump| self.land(jump));
        if name == "endif" {
            branching.to_end.into_iter().for_each(|jump| self.land(jump));
        } else {
            branching.to_next = condition.map(|condition| self.jump(line, Some(condition)));
            self.open.push(branching);
        }
        Ok(())
    }

    fn jump(&mut self, line: u32, condition: Option<Expression>) -> usize {
        self.commands.push((line, Command::Jump(condition, 0)));
        self.commands.len() - 1
    }

    /// Makes a jump lead to whatever comes next.
    fn land(&mut self, jump: usize) {
        let next = self.commands.len();
        if let (_, Command::Jump(_, target)) = &mut self.commands[jump] {
            *target = next;
        }
    }
}

pub(crate) fn check_name(name: &str) -> Result<()> {
    let is_valid = name.chars().all(is_name_part) && name.starts_with(|c: char| !c.is_ascii_digit());
    if is_valid { Ok(()) } else { Err(format!("invalid variable name: \"{name}\"")) }
}

/// From `10ms`, `10 ms` or `:pause ms`.
fn sleep(arguments: &str) -> Result<Command> {
    let is_part = |c: char| if arguments.starts_with(':') { !c.is_whitespace() } else { c.is_ascii_digit() };
    let (length, unit) = arguments.split_at(arguments.find(|c| !is_part(c)).unwrap_or(arguments.len()));
    let microseconds = match unit.trim().to_ascii_lowercase().as_str() {
        "us" => 1,
        "ms" => 1000,
        "s" | "" => 1_000_000,
        _ => return Err("\\sleep takes a whole number or a variable, and then us, ms or s".into()),
    };
    Ok(Command::Sleep(Expression::read(length)?, microseconds))
}
