//! Rewrites that are always worth making, so that no cost is needed to choose them.

mod decorrelate;
mod implied;
mod inline;
mod outer_joins;
mod prepare;
mod pushdown;
mod shared_ctes;
mod sub_plans;
mod unnest;

pub use implied::restriction_within;
pub use prepare::{Origins, prepare};
pub use pushdown::push_down;
pub use shared_ctes::narrow_ctes;
pub use sub_plans::SubPlanner;

use crate::plan::logical::Columns;
use crate::plan::logical::{Block, Node};

/// With a `sub_planner`, only the subqueries that PostgreSQL would pull up become joins.
pub fn rewrite(
    block: &mut Block,
    columns: &mut Columns,
    stays_subplan: &dyn Fn(&Node) -> bool,
    mut sub_planner: Option<&mut SubPlanner>,
) {
    for (_, init_block) in &mut block.init_blocks {
        rewrite(init_block, columns, stays_subplan, sub_planner.as_deref_mut());
    }
    // Each step leaves computed columns behind that would hide conditions and joins from the next.
    inline::inline(block, columns);
    unnest::unnest(block, columns, stays_subplan, sub_planner);
    place_conditions(block, columns);
}

fn place_conditions(block: &mut Block, columns: &mut Columns) {
    inline::inline(block, columns);
    push_down(&mut block.root, Vec::new(), columns);
    inline::inline(block, columns);
}
