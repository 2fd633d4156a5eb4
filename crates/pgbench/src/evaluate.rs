//! The values of expressions.

use fanin_model::Random;

use crate::expression::Expression;
use crate::value::Value::{self, Bool, Double, Int, Null};
use crate::{Result, State, distribution};

const OUT_OF_RANGE: &str = "bigint out of range";

impl State {
    pub(crate) fn evaluate(&mut self, expression: &Expression) -> Result<Value> {
        let (name, arguments) = match expression {
            Expression::Constant(value) => return Ok(value.clone()),
            Expression::Variable(name) => {
                let value = self.variables.get(name).ok_or_else(|| format!("undefined variable \"{name}\""))?;
                return value.typed().ok_or_else(|| format!("malformed variable \"{name}\" value: \"{value}\""));
            }
            Expression::Call(name, arguments) => (*name, arguments),
        };
        match name {
            "case" => {
                let mut rest = &arguments[..];
                while rest.len() > 1 && !self.evaluate(&rest[0])?.is_true() {
                    rest = &rest[2..];
                }
                self.evaluate(&rest[usize::from(rest.len() > 1)])
            }
            "and" | "or" => match self.evaluate(&arguments[0])? {
                first if first == Null || first.bool()? == (name == "or") => Ok(first),
                _ => {
                    self.evaluate(&arguments[1]).and_then(|it| if it == Null { Ok(Null) } else { it.bool().map(Bool) })
                }
            },
            _ => match &arguments.iter().map(|it| self.evaluate(it)).collect::<Result<Vec<_>>>()?[..] {
                [tested, wanted] if name == "is" => Ok(Bool(tested == wanted)),
                values if values.contains(&Null) => Ok(Null),
                values => call(name, values, &mut Random(self.random.draw())),
            },
        }
    }
}

fn call(name: &str, values: &[Value], random: &mut Random) -> Result<Value> {
    let (int, double) = (|at: usize| values[at].int(), |at: usize| values[at].double());
    let are_ints = !values.iter().any(|value| matches!(value, Double(_)));
    let checked = |result: Option<i64>| result.map(Int).ok_or(OUT_OF_RANGE);
    let order =
        || Ok::<_, String>(if are_ints { Some(int(0)?.cmp(&int(1)?)) } else { double(0)?.partial_cmp(&double(1)?) });
    Ok(match name {
        "+" if are_ints => checked(int(0)?.checked_add(int(1)?))?,
        "-" if are_ints => checked(int(0)?.checked_sub(int(1)?))?,
        "*" if are_ints => checked(int(0)?.checked_mul(int(1)?))?,
        "/" | "%" | "mod" if (are_ints || name != "/") && int(1)? == 0 => return Err("division by zero".into()),
        "/" if are_ints => checked(int(0)?.checked_div(int(1)?))?,
        "%" | "mod" => Int(int(0)?.checked_rem(int(1)?).unwrap_or(0)),
        "+" => Double(double(0)? + double(1)?),
        "-" => Double(double(0)? - double(1)?),
        "*" => Double(double(0)? * double(1)?),
        "/" => Double(double(0)? / double(1)?),
        "<>" | "!=" => Bool(order()?.is_none_or(|order| order.is_ne())),
        "=" | "<" | "<=" | ">" | ">=" => {
            Bool(order()?.is_some_and(|it| name.contains(["<", "=", ">"][(it as i8 + 1) as usize])))
        }
        "&" => Int(int(0)? & int(1)?),
        "|" => Int(int(0)? | int(1)?),
        "#" => Int(int(0)? ^ int(1)?),
        "<<" => Int(int(0)?.wrapping_shl(int(1)? as u32)),
        ">>" => Int(int(0)?.wrapping_shr(int(1)? as u32)),
        "not" => Bool(!values[0].bool()?),
        "abs" if are_ints => Int(int(0)?.wrapping_abs()),
        "abs" => Double(double(0)?.abs()),
        "debug" => values[0].clone(),
        "double" => Double(double(0)?),
        "int" => Int(int(0)?),
        "exp" => Double(libm::exp(double(0)?)),
        "ln" => Double(libm::log(double(0)?)),
        "sqrt" => Double(libm::sqrt(double(0)?)),
        "pow" | "power" => Double(libm::pow(double(0)?, double(1)?)),
        "pi" => Double(std::f64::consts::PI),
        "greatest" | "least" => {
            let mut best = &values[0];
            for value in values {
                let pair = [value.clone(), best.clone()];
                if call(if name == "least" { "<" } else { ">" }, &pair, random)?.is_true() {
                    best = value;
                }
            }
            if are_ints { best.clone() } else { Double(best.double()?) }
        }
        "hash" | "hash_murmur2" => Int(distribution::murmur2(int(0)? as u64, int(1)? as u64) as i64),
        "hash_fnv1a" => Int(distribution::fnv1a(int(0)? as u64, int(1)? as u64) as i64),
        "permute" if int(1)? <= 0 => return Err("permute size parameter must be greater than zero".into()),
        "permute" => {
            Int(distribution::permute(int(0)?.rem_euclid(int(1)?) as u64, int(1)? as u64, int(2)? as u64) as i64)
        }
        _ if int(0)? > int(1)? => return Err("empty range given to random".into()),
        _ => {
            let count =
                int(1)?.checked_sub(int(0)?).and_then(|it| it.checked_add(1)).ok_or("random range is too large")?;
            let parameter = values.get(2).map_or(Ok(0.0), Value::double)?;
            Int(int(0)? + distribution::draw(name, count as u64, parameter, random)? as i64)
        }
    })
}
