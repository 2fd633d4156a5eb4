//! WITH. Each query is bound once; afterwards it replaces its only reader, or is computed once for several.

use fanin_syntax::Span;
use fanin_syntax::ast::{self, Body};

use super::{At, Binder, Relation, tree};
use crate::bail;
use crate::plan::logical::{Branch, Logical};
use crate::types::{Error, Result, SqlState, Type};

const INVALID_RECURSION: SqlState = SqlState(*b"42P19");

pub struct Cte {
    name: String,
    number: u32,
    fields: Vec<(String, Type)>,
    state: State,
}

enum State {
    /// A recursive query whose first term is being bound, and which may not read itself yet.
    Seeding,
    /// A recursive query whose second term is being bound, with how often that has read it.
    Stepping(usize),
    Defined {
        definition: Branch,
        may_inline: bool,
    },
}

fn invalid_recursion(message: String) -> Error {
    Error::new(INVALID_RECURSION, message)
}

impl Binder<'_> {
    pub(super) fn define_ctes(&mut self, with: &ast::With) -> Result<()> {
        let first = self.ctes.len();
        for cte in &with.queries {
            self.define_cte(cte, with.recursive, first).at(cte.name.span)?;
        }
        Ok(())
    }

    fn define_cte(&mut self, written: &ast::Cte, recursive: bool, siblings: usize) -> Result<()> {
        let (name, number) = (written.name.text.clone(), self.next_cte);
        if self.ctes[siblings..].iter().any(|sibling| sibling.name == name) {
            bail!(DUPLICATE_ALIAS, "WITH query name \"{name}\" specified more than once");
        }
        self.next_cte += 1;
        let mut relation = if recursive {
            self.ctes.push(Cte { name: name.clone(), number, fields: Vec::new(), state: State::Seeding });
            let relation = self.recursive_query(written, self.ctes.len() - 1)?;
            self.ctes.pop();
            relation
        } else {
            self.query(&written.query)?
        };
        let fields = self.cte_fields(written, &relation)?;
        let mut may_inline = !written.materialized;
        tree::walk_expressions(&mut relation.plan, &mut |expr| may_inline &= !expr.is_volatile());
        tree::walk(&mut relation.plan, &mut |node| may_inline &= !matches!(node, Logical::RecursiveUnion { .. }));
        self.ctes.push(Cte {
            name,
            number,
            fields,
            state: State::Defined { definition: relation.into_branch(), may_inline },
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

    fn recursive_query(&mut self, written: &ast::Cte, own: usize) -> Result<Relation> {
        let query = &written.query;
        let Body::SetOperations(first, operations) = &query.body else { return self.query(query) };
        let Some((last, earlier)) = operations.split_last().filter(|(last, _)| *last.operator == "UNION") else {
            return self.query(query);
        };
        if !query.order.is_empty() || !query.limit.span.is_empty() {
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

    fn recursive_union(
        &mut self,
        own: usize,
        all: bool,
        [seed, mut step]: [Relation; 2],
        place: Span,
    ) -> Result<Relation> {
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
        check_step(&mut step.plan, cte, name)?;
        let (seed, step) = (Box::new(self.conform(seed, &types)?), Box::new(self.conform(step, &types)?));
        let ids = self.new_columns(&fields)?;
        let plan = self.written(Logical::RecursiveUnion { cte, all, columns: ids.clone(), seed, step }, [place]);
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
            State::Defined { .. } => {}
        }
        let (cte, fields, working) = (found.number, found.fields.clone(), matches!(found.state, State::Stepping(_)));
        let (name, alias, ids) = (name.into(), alias.into(), self.new_columns(&fields)?);
        let columns = ids.clone();
        let plan = match working {
            true => Logical::WorkTableScan { cte, name, alias, columns },
            false => Logical::CteScan { cte, name, alias, columns },
        };
        Ok(Some(Relation::new(plan, fields.into_iter().map(|(name, _)| name), &ids)))
    }

    /// Puts the WITH queries after the first `outer` into a plan, last first, since each may read those before it.
    pub(super) fn place_ctes(&mut self, mut plan: Logical, outer: usize) -> Result<Logical> {
        for Cte { name, number, state, .. } in self.ctes.split_off(outer).into_iter().rev() {
            let State::Defined { definition, may_inline } = state else { continue };
            let mut reads = 0;
            tree::walk(&mut plan, &mut |node| {
                reads += usize::from(matches!(node, Logical::CteScan { cte, .. } if *cte == number))
            });
            if reads == 1 && may_inline {
                let mut definition = Some(definition);
                tree::walk(&mut plan, &mut |node| {
                    if let Logical::CteScan { cte, columns, .. } = node
                        && let Some(definition) = definition.take_if(|_| *cte == number)
                    {
                        let values = definition.columns.iter().map(|id| self.columns.reference(*id));
                        *node = tree::compute(definition.plan, columns.iter().copied().zip(values).collect());
                    }
                });
            } else if reads > 0 {
                plan = Logical::With { cte: number, name, definition: Box::new(definition), body: Box::new(plan) };
            }
            tree::check_height(&mut plan)?;
        }
        Ok(plan)
    }
}

/// Refuses a recursive term in which more rows of the last round could mean fewer of the next.
fn check_step(step: &mut Logical, number: u32, name: &str) -> Result<()> {
    let reads = |plan: &mut Logical| {
        let mut found = false;
        tree::walk(plan, &mut |node| found |= matches!(node, Logical::WorkTableScan { cte, .. } if *cte == number));
        found
    };
    let mut problem = None;
    tree::walk(step, &mut |node| {
        use crate::plan::logical::JoinKind::{Full, Left};
        let (misplaced, place) = match node {
            Logical::Subquery { subquery, .. } => (reads(subquery), "a subquery"),
            Logical::Join { kind: Left, right, .. } => (reads(right), "an outer join"),
            Logical::Join { kind: Full, left, right, .. } => (reads(left) || reads(right), "an outer join"),
            Logical::Aggregate { input, aggregates, .. } => (!aggregates.is_empty() && reads(input), "an aggregate"),
            Logical::SetOp { operation: crate::plan::SetOperation::Except, right, .. } => {
                (reads(&mut right.plan), "EXCEPT")
            }
            _ => return,
        };
        problem = problem.or(misplaced.then_some(place));
    });
    problem.map_or(Ok(()), |place| {
        Err(invalid_recursion(format!("recursive reference to query \"{name}\" must not appear within {place}")))
    })
}
