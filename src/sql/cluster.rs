//! Calls of the functions that lay out a cluster. They only leave a request, which the session then carries out.

use fanin_syntax::ast::{self, Call, ExprKind as Syntax};

use super::Binder;
use super::expr::text;
use crate::bail;
use crate::expr::{Coercion, Expr, coerce, syntax_call};
use crate::types::{Result, Type};

/// Each with how many arguments it needs, and its parameters. A `*` stands for the options of a server.
const FUNCTIONS: [(&str, usize, &str); 14] = [
    ("create_servers", 1, "count *"),
    ("alter_servers", 0, "*"),
    ("citus_add_node", 2, "nodename nodeport"),
    ("master_add_node", 2, "nodename nodeport"),
    (
        "create_distributed_table",
        2,
        "table_name distribution_column distribution_type colocate_with shard_count split_points",
    ),
    ("create_reference_table", 1, "table_name"),
    ("undistribute_table", 1, "table_name cascade_via_foreign_keys"),
    (
        "alter_distributed_table",
        1,
        "table_name distribution_column shard_count colocate_with cascade_to_colocated split_points",
    ),
    ("isolate_tenant_to_new_shard", 2, "table_name tenant_id cascade_option shard_transfer_mode server"),
    ("rebalance_table_shards", 0, "relation"),
    ("citus_rebalance_start", 0, ""),
    ("recover_prepared_transactions", 0, ""),
    ("citus_set_coordinator_host", 1, "host port"),
    ("truncate_local_data_after_distributing_table", 1, "table_name"),
];

impl Binder<'_> {
    /// `None` if the call is of some other function.
    pub(super) fn cluster_call(&mut self, call: &Call) -> Result<Option<Expr>> {
        let Some((function, needed, parameters)) = FUNCTIONS.iter().find(|(name, ..)| *name == call.name.text) else {
            return Ok(None);
        };
        let parameters: Vec<&str> = parameters.split_whitespace().collect();
        let (mut names, mut arguments) = (Vec::new(), vec![text(function)]);
        for (position, written) in call.arguments.iter().enumerate() {
            let (name, value) = match (&written.value, parameters.get(position)) {
                (Syntax::Named(name, value), _) => (name.text.as_str(), &**value),
                (_, Some(name)) if *name != "*" => (*name, written),
                _ => bail!(UNDEFINED_FUNCTION, "too many arguments without names for function {function}"),
            };
            if !parameters.contains(&name) && !parameters.contains(&"*") {
                bail!(UNDEFINED_FUNCTION, "function {function} has no parameter \"{name}\"");
            } else if names.contains(&name) {
                bail!(SYNTAX_ERROR, "argument name \"{name}\" used more than once");
            }
            names.push(name);
            arguments
                .extend([text(name), coerce(self.expr(without_regclass(value))?, Type::Text, Coercion::Explicit)?]);
        }
        match parameters[..*needed].iter().find(|name| !names.contains(name)) {
            Some(missing) => bail!(UNDEFINED_FUNCTION, "function {function} needs the argument \"{missing}\""),
            None => Ok(Some(syntax_call("CLUSTER", arguments, Type::Text))),
        }
    }
}

fn without_regclass(written: &ast::Expr) -> &ast::Expr {
    match &written.value {
        Syntax::Cast(inner, ty) if ty.name.text == "regclass" => inner,
        _ => written,
    }
}
