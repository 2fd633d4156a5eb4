//! CREATE and ALTER SEQUENCE, and the sequences of serial and identity columns.

use fanin_syntax::ast::{Name, QualifiedName, SequenceOptions};

use super::Definer;
use super::constraint::position_of;
use crate::bail;
use crate::catalog::{Generation, ObjectId, Relation, Sequence, Table};
use crate::sql::assign;
use crate::types::{Result, Type, integer};

impl Definer<'_> {
    pub(super) fn create_sequence(
        &mut self,
        name: &QualifiedName,
        options: &SequenceOptions,
        if_not_exists: bool,
    ) -> Result<()> {
        let Some(schema) = self.place_for(name, if_not_exists)? else { return Ok(()) };
        self.new_sequence(schema, name.text.clone(), Type::Int8, options).map(drop)
    }

    fn new_sequence(&mut self, schema: String, name: String, ty: Type, options: &SequenceOptions) -> Result<Sequence> {
        let blank = Sequence {
            id: self.catalog.new_id(),
            schema,
            name,
            ty,
            start: 1,
            increment: 1,
            min: 1,
            max: 1,
            cycles: false,
            state: Default::default(),
        };
        self.configure(blank, options, true)
    }

    pub(super) fn alter_sequence(
        &mut self,
        name: &QualifiedName,
        options: &SequenceOptions,
        if_exists: bool,
    ) -> Result<()> {
        match self.context().relation(name) {
            Some(Relation::Sequence(sequence)) => self.configure(sequence.clone(), options, false).map(drop),
            Some(_) => bail!(WRONG_OBJECT_TYPE, "\"{}\" is not a sequence", name.text),
            None => self.missing("relation", name, if_exists, crate::types::SqlState::UNDEFINED_TABLE),
        }
    }

    fn configure(&mut self, mut sequence: Sequence, options: &SequenceOptions, is_new: bool) -> Result<Sequence> {
        let old_range = integer::range(sequence.ty);
        sequence.ty = options.ty.as_ref().map_or(Ok(sequence.ty), |ty| self.context().resolve_type(ty))?;
        (sequence.increment, sequence.cycles) =
            (options.increment.unwrap_or(sequence.increment), options.cycle.unwrap_or(sequence.cycles));
        let ((least, greatest), rises) = (integer::range(sequence.ty), sequence.increment > 0);
        // A limit that was its type's own follows the type.
        let limit = |given: Option<Option<i64>>, old: i64, of_old_type: i64, of_type: i64, default: i64| match given {
            None if !is_new => {
                if old == of_old_type {
                    of_type
                } else {
                    old
                }
            }
            _ => given.flatten().unwrap_or(default),
        };
        sequence.min = limit(options.min, sequence.min, old_range.0, least, if rises { 1 } else { least });
        sequence.max = limit(options.max, sequence.max, old_range.1, greatest, if rises { greatest } else { -1 });
        sequence.start = options.start.unwrap_or(if !is_new {
            sequence.start
        } else if rises {
            sequence.min
        } else {
            sequence.max
        });
        if let Some(at) = options.restart.or(is_new.then_some(None)) {
            sequence = sequence.restarted(at.unwrap_or(sequence.start));
        }
        let Sequence { id, min, max, ty, .. } = sequence;
        if !ty.is_integer() {
            bail!(INVALID_PARAMETER_VALUE, "sequence or identity column type must be smallint, integer, or bigint");
        } else if sequence.increment == 0 {
            bail!(INVALID_PARAMETER_VALUE, "INCREMENT must not be zero");
        } else if min >= max || min < least || max > greatest {
            bail!(
                INVALID_PARAMETER_VALUE,
                "MINVALUE ({min}) must be less than MAXVALUE ({max}), and both must be in range for type {ty}"
            );
        } else if let Some(value) =
            [sequence.start, sequence.state.get().0].into_iter().find(|value| !(min..=max).contains(value))
        {
            bail!(
                INVALID_PARAMETER_VALUE,
                "START or RESTART value ({value}) must be between MINVALUE ({min}) and MAXVALUE ({max})"
            );
        }
        self.catalog.set_sequence(sequence.clone());
        if let Some(owner) = &options.owner {
            for table in self.catalog.dependents(id).collect::<Vec<_>>() {
                self.catalog.update(table, |table| {
                    table.columns.iter_mut().for_each(|column| _ = column.sequence.take_if(|own| *own == id))
                })?;
            }
            if let Some((table, column)) = owner {
                self.give_sequence(&*self.table(table)?, column, id)?;
            }
        }
        Ok(sequence)
    }

    fn give_sequence(&mut self, table: &Table, column: &Name, sequence: ObjectId) -> Result<()> {
        let position = position_of(table, column)?;
        self.catalog.update(table.id, |table| table.columns[position].sequence = Some(sequence))
    }

    /// Makes a column serial, or with a generation an identity column.
    pub(super) fn number_column(
        &mut self,
        table: &Table,
        column: &Name,
        generation: Option<Generation>,
        options: &SequenceOptions,
    ) -> Result<()> {
        let definition = &table.columns[position_of(table, column)?];
        if definition.default.is_some() {
            bail!(
                OBJECT_NOT_IN_PREREQUISITE_STATE,
                "column \"{}\" of relation \"{}\" already has a default value",
                column.text,
                table.name
            );
        }
        let name = options
            .name
            .as_ref()
            .map_or_else(|| self.relation_name(table, &[&column.text], "seq"), |name| name.text.clone());
        self.is_taken(&table.schema, &name, false)?;
        let sequence = self.new_sequence(table.schema.clone(), name, definition.ty, options)?;
        let default = assign(sequence.call("NEXTVAL", Vec::new()), definition)?;
        self.give_sequence(table, column, sequence.id)?;
        self.change_column(table.id, column, &|column| {
            (column.default, column.generation, column.not_null) = (Some(default.clone()), generation, true)
        })
    }

    pub(super) fn alter_identity(
        &mut self,
        table: &Table,
        column: &Name,
        always: Option<bool>,
        options: &SequenceOptions,
    ) -> Result<()> {
        let definition = &table.columns[position_of(table, column)?];
        let (Some(Generation::Identity { always: before }), Some(sequence)) =
            (definition.generation, definition.sequence)
        else {
            bail!(
                OBJECT_NOT_IN_PREREQUISITE_STATE,
                "column \"{}\" of relation \"{}\" is not an identity column",
                column.text,
                table.name
            )
        };
        self.configure(self.catalog.sequence(sequence)?.clone(), options, false)?;
        self.change_column(table.id, column, &|column| {
            column.generation = Some(Generation::Identity { always: always.unwrap_or(before) })
        })
    }
}
