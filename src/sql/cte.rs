//! WITH. Each query is bound once; afterwards it replaces its only reader, or is computed once for several.

use fanin_syntax::Span;
use fanin_syntax::ast::{self, Body, Statement};

use super::{Binder, Relation, WRITTEN_ROWS, check_height};
use crate::expr::Expr;
use crate::plan::logical::{Combination, CteScan, Join, Node, Op};
use crate::plan::{JoinKind, SetOperation};
use crate::types::{Error, Result, SqlState, Type};
use crate::{bail, catalog};

const INVALID_RECURSION: SqlState = SqlState(*b"42P19");

#[derive(Clone)]
pub struct Cte {
    name: String,
    number: u32,
    fields: Vec<(String, Type)>,
    state: State,
}

#[derive(Clone)]
enum State {
    /// A recursive query whose first term is being bound, and which may not read itself yet.
    Seeding,
    /// A recursive query whose second term is being bound, with how often that has read it.
    Stepping(usize),
    /// A write without RETURNING.
    WithoutRows,
    Defined {
        definition: Box<Relation>,
        may_inline: bool,
    },
}

/// The writes in a statement's own WITH clause, each with that clause and its place there.
pub fn writes_within(statement: &Statement) -> Vec<(&ast::Write, &ast::With, usize)> {
    let with = match statement {
        Statement::Query(query) => &query.with,
        Statement::CreateTableAs { query, materialized: false, .. } => &query.with,
        Statement::Write(write) => &write.with,
        _ => return Vec::new(),
    };
    with.queries
        .iter()
        .enumerate()
        .filter_map(
            |(place, cte)| {
                if let Statement::Write(write) = &cte.statement { Some((&**write, with, place)) } else { None }
            },
        )
        .collect()
}

fn invalid_recursion(message: String) -> Error {
    Error::new(INVALID_RECURSION, message)
}

impl Binder<'_> {
    pub(super) fn define_ctes(&mut self, with: &ast::With) -> Result<()> {
        self.define_some_ctes(with, with.queries.iter().collect())
    }

    /// Those that a write in the clause can read: the queries before it, and the writes that have been run.
    pub(super) fn define_ctes_around(&mut self, with: &ast::With, place: usize) -> Result<()> {
        let is_visible = |(at, cte): &(usize, &ast::Cte)| match cte.statement {
            Statement::Write(_) => self.context.catalog.relation(WRITTEN_ROWS, &cte.name.text).is_some(),
            _ => *at < place,
        };
        self.define_some_ctes(with, with.queries.iter().enumerate().filter(is_visible).map(|(_, cte)| cte).collect())
    }

    /// Under RECURSIVE, one that reads a later one is bound after that.
    fn define_some_ctes(&mut self, with: &ast::With, mut left: Vec<&ast::Cte>) -> Result<()> {
        let (first, count, mut waiting) = (self.ctes.len(), left.len(), 0);
        left.reverse();
        while let Some(cte) = left.pop() {
            let before = (self.ctes.len(), self.levels.len(), self.depth);
            let Err(error) = self.define_cte(cte, with.recursive, first) else {
                waiting = 0;
                continue;
            };
            let is_read = |later: &&ast::Cte| {
                error.state == SqlState::UNDEFINED_TABLE
                    && error.message == format!("relation \"{}\" does not exist", later.name.text)
            };
            let Some(later) = left.iter().position(is_read).filter(|_| with.recursive) else {
                return Err(error.at(cte.name.span));
            };
            waiting += 1;
            if waiting > count {
                bail!(FEATURE_NOT_SUPPORTED, "mutual recursion between WITH items is not implemented");
            }
            self.ctes.truncate(before.0);
            self.levels.truncate(before.1);
            self.depth = before.2;
            let later = left.remove(later);
            left.extend([cte, later]);
        }
        Ok(())
    }

    /// The session has run the write already, and left what it returned in a table.
    fn written_rows(&mut self, written: &ast::Cte) -> Result<Relation> {
        let is_outermost = self.levels.len() == 1 && self.used_at.is_none() && self.depth <= super::query::QUERY_DEPTH;
        let Some(catalog::Relation::Table(table)) =
            self.context.catalog.relation(WRITTEN_ROWS, &written.name.text).filter(|_| is_outermost)
        else {
            bail!(FEATURE_NOT_SUPPORTED, "WITH clause containing a data-modifying statement must be at the top level")
        };
        let mut source = self.table(table, &table.name, None)?;
        self.relation_of(source.plan, source.items.remove(0).columns)
    }

    fn define_cte(&mut self, written: &ast::Cte, recursive: bool, siblings: usize) -> Result<()> {
        let (name, number) = (written.name.text.clone(), self.next_cte);
        if self.ctes[siblings..].iter().any(|sibling| sibling.name == name) {
            bail!(DUPLICATE_ALIAS, "WITH query name \"{name}\" specified more than once");
        }
        self.next_cte += 1;
        let relation = match &written.statement {
            Statement::Query(query) if recursive => {
                self.ctes.push(Cte { name: name.clone(), number, fields: Vec::new(), state: State::Seeding });
                let relation = self.recursive_query(written, query, self.ctes.len() - 1)?;
                self.ctes.pop();
                relation
            }
            Statement::Query(query) => self.query(query)?,
            Statement::Write(write) if write.returning.is_empty() => {
                self.written_rows(written)?;
                self.ctes.push(Cte { name, number, fields: Vec::new(), state: State::WithoutRows });
                return Ok(());
            }
            _ => self.written_rows(written)?,
        };
        let fields = self.cte_fields(written, &relation)?;
        let is_recursive = |node: &&Node| matches!(node.op, Op::Combine { how: Combination::Recursive { .. }, .. });
        let may_inline = !written.materialized
            && !relation.plan.any_expression(&Expr::is_volatile)
            && !relation.plan.descendants().iter().any(is_recursive);
        self.ctes.push(Cte {
            name,
            number,
            fields,
            state: State::Defined { definition: Box::new(relation), may_inline },
        });
        Ok(())
    }

    fn cte_fields(&self, cte: &ast::Cte, relation: &Relation) -> Result<Vec<(String, Type)>> {
        let mut fields = self.fields(relation);
        let (name, available, specified) = (&cte.name.text, fields.len(), cte.columns.len());
        if specified > available {
            bail!(
                INVALID_COLUMN_REFERENCE,
                "WITH query \"{name}\" has {available} columns available but {specified} columns specified"
            );
        }
        fields.iter_mut().zip(&cte.columns).for_each(|(field, alias)| field.0.clone_from(&alias.text));
        Ok(fields)
    }

    fn recursive_query(&mut self, written: &ast::Cte, query: &ast::Query, own: usize) -> Result<Relation> {
        let Body::SetOperations(first, operations) = &query.body else { return self.query(query) };
        let Some((last, earlier)) = operations.split_last().filter(|(last, _)| *last.operator == "UNION") else {
            return self.query(query);
        };
        if !query.order.is_empty() || !query.limit.span.is_empty() || query.locking.is_some() {
            return self.query(query).map_err(|error| match error.state {
                INVALID_RECURSION => Error::unsupported("ORDER BY, LIMIT or OFFSET in a recursive query"),
                _ => error,
            });
        }
        self.define_ctes(&query.with)?;
        self.descend(1)?;
        let seed = self.set_operations(first, earlier)?;
        let fields = self.cte_fields(written, &seed)?;
        (self.ctes[own].fields, self.ctes[own].state) = (fields.clone(), State::Stepping(0));
        let step = self.query(&last.right)?;
        self.depth -= 1;
        let (all, place) = (last.all, last.operator.span);
        let Relation { plan, output } = if matches!(self.ctes[own].state, State::Stepping(0)) {
            let types = self.match_types("UNION", &self.branch_types(&seed), &step)?;
            self.combine(None, all, vec![seed, step], &types, &[place])?
        } else {
            self.recursive_union(own, all, [seed, step], place)?
        };
        Ok(Relation { plan: self.place_ctes(plan, own + 1)?, output })
    }

    fn recursive_union(&mut self, own: usize, all: bool, [seed, step]: [Relation; 2], place: Span) -> Result<Relation> {
        let Cte { name, number, fields, .. } = &self.ctes[own];
        let (cte, fields, types) = (*number, fields.clone(), fields.iter().map(|field| field.1).collect::<Vec<_>>());
        let overall = self.match_types("UNION", &types, &step)?;
        if let Some(column) = (0..types.len()).find(|column| types[*column] != overall[*column]) {
            let (number, first, overall) = (column + 1, types[column], overall[column]);
            let message = format!(
                "recursive query \"{name}\" column {number} has type {first} in non-recursive term but type {overall} overall"
            );
            return Err(Error::new(SqlState::DATATYPE_MISMATCH, message)
                .with_hint("Cast the output of the non-recursive term to the correct type."));
        }
        check_step(&step.plan, cte, name)?;
        let branches = vec![self.conform(seed, &types)?, self.conform(step, &types)?];
        let ids = self.new_columns(&fields)?;
        let plan = self.written(Node::combine(Combination::Recursive { cte, all }, ids.clone(), branches), [place]);
        Ok(Relation::new(plan, fields.into_iter().map(|(name, _)| name), &ids))
    }

    /// Reads the WITH query of this name, if there is one.
    pub(super) fn scan_cte(&mut self, name: &str, alias: &str) -> Result<Option<Relation>> {
        let Some(found) = self.ctes.iter_mut().rfind(|cte| cte.name == name) else { return Ok(None) };
        let reference = format!("recursive reference to query \"{name}\" must not appear");
        match &mut found.state {
            State::Seeding => return Err(invalid_recursion(format!("{reference} outside the second term of a UNION"))),
            State::Stepping(1..) => return Err(invalid_recursion(format!("{reference} more than once"))),
            State::Stepping(reads) => *reads += 1,
            State::WithoutRows => {
                bail!(FEATURE_NOT_SUPPORTED, "WITH query \"{name}\" does not have a RETURNING clause")
            }
            State::Defined { .. } => {}
        }
        let (cte, fields, working) = (found.number, found.fields.clone(), matches!(found.state, State::Stepping(_)));
        let (name, alias, ids) = (name.into(), alias.into(), self.new_columns(&fields)?);
        let plan = Node::leaf(Op::CteScan(CteScan { cte, name, alias, columns: ids.clone(), work_table: working }));
        Ok(Some(Relation::new(plan, fields.into_iter().map(|(name, _)| name), &ids)))
    }

    /// Puts the WITH queries after the first `outer` into a plan, last first, since each may read those before it.
    pub(super) fn place_ctes(&mut self, mut plan: Node, outer: usize) -> Result<Node> {
        for Cte { name, number, state, .. } in self.ctes.split_off(outer).into_iter().rev() {
            let State::Defined { mut definition, may_inline } = state else { continue };
            definition.mark_level(&name);
            let reads = scans_of(&plan, number, false);
            let mut output = definition.output.iter().map(|column| (column.id, self.columns.reference(column.id)));
            if reads == 1 && may_inline {
                let mut inlined = Some(definition.plan);
                plan.walk_mut(&mut |node| {
                    if let Op::CteScan(scan) = &node.op
                        && let Some(query) = inlined.take_if(|_| scan.cte == number && !scan.work_table)
                    {
                        let columns = scan.columns.iter().zip(&mut output).map(|(id, (_, value))| (*id, value));
                        let query = query.compute(columns.collect());
                        *node = Node { places: query.places.or(node.places.take()), ..query };
                    }
                });
            } else if reads > 0 {
                plan = Node::new(Op::With { cte: number, name, output: output.collect() }, vec![definition.plan, plan]);
            }
            check_height(&plan)?;
        }
        Ok(plan)
    }
}

/// How often a plan reads a CTE, or its work table.
fn scans_of(plan: &Node, cte: u32, work_table: bool) -> usize {
    let reads =
        |node: &&&Node| matches!(&node.op, Op::CteScan(scan) if (scan.cte, scan.work_table) == (cte, work_table));
    plan.descendants().iter().filter(reads).count()
}

/// Refuses a recursive term in which more rows of the last round could mean fewer of the next.
fn check_step(step: &Node, number: u32, name: &str) -> Result<()> {
    let problem = step.descendants().into_iter().rev().find_map(|node| {
        let (inputs, place) = match &node.op {
            Op::Subquery(_) => (&node.inputs[1..], "a subquery"),
            Op::Join(Join { kind: JoinKind::Left, .. }) => (&node.inputs[1..], "an outer join"),
            Op::Join(Join { kind: JoinKind::Full, .. }) => (&node.inputs[..], "an outer join"),
            Op::Aggregate(grouping) | Op::GroupingSets { grouping, .. } if !grouping.calls.is_empty() => {
                (&node.inputs[..], "an aggregate")
            }
            Op::Combine { how: Combination::SetOp { operation: SetOperation::Except, .. }, .. } => {
                (&node.inputs[1..], "EXCEPT")
            }
            _ => return None,
        };
        inputs.iter().any(|input| scans_of(input, number, true) > 0).then_some(place)
    });
    problem.map_or(Ok(()), |place| {
        Err(invalid_recursion(format!("recursive reference to query \"{name}\" must not appear within {place}")))
    })
}
