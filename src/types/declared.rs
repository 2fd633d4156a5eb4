//! What a statement says of a type: an enum's labels, a record's fields, or only the name of a type that fanin lacks.
//!
//! A [`Type`] is copied everywhere, so it holds only a reference. Each distinct declaration is kept once, for as long as
//! the process lives.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::sync::{Mutex, PoisonError};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Error, Kind, Parameters, Result, Type};
use crate::bail;

const MOST_BYTES: usize = 64 << 20;
/// The text of a record doubles its quotes at each level.
const MAX_DEPTH: usize = 16;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Declaration {
    /// The catalog's id of the type, which stays the same when it is altered. It is 0 for a type that is not there.
    pub id: u32,
    pub name: String,
    /// An enum's labels in order, each after its sort key.
    pub labels: Vec<(String, String)>,
    pub fields: Vec<(String, Type)>,
}

#[derive(Clone, Copy, Debug)]
pub struct Declared(pub &'static Declaration);

impl Declaration {
    pub fn into_type(self, kind: Kind) -> Result<Type> {
        Ok(Type::Other(kind, Parameters::Declared(self.intern()?)))
    }

    fn intern(self) -> Result<Declared> {
        static KEPT: Mutex<(BTreeMap<Vec<u8>, Declared>, usize)> = Mutex::new((BTreeMap::new(), 0));
        if self.depth() > MAX_DEPTH {
            bail!(PROGRAM_LIMIT_EXCEEDED, "records can be nested at most {MAX_DEPTH} deep");
        }
        let key = postcard::to_stdvec(&self).map_err(|error| Error::internal(error.to_string()))?;
        let (kept, bytes) = &mut *KEPT.lock().unwrap_or_else(PoisonError::into_inner);
        if !kept.contains_key(&key) {
            if *bytes + key.len() > MOST_BYTES {
                bail!(PROGRAM_LIMIT_EXCEEDED, "too many different types have been declared");
            }
            *bytes += key.len();
        }
        Ok(*kept.entry(key).or_insert_with(|| Declared(Box::leak(Box::new(self)))))
    }

    fn depth(&self) -> usize {
        1 + self.fields.iter().filter_map(|(_, ty)| ty.declaration()).map(Declaration::depth).max().unwrap_or(0)
    }
}

impl Type {
    /// For an array, that of its elements.
    pub fn declaration(self) -> Option<&'static Declaration> {
        if let Parameters::Declared(declared) = self.parameters() { Some(declared.0) } else { None }
    }

    /// The type of a row that has no named type.
    pub fn record(fields: Vec<(String, Type)>) -> Result<Type> {
        Declaration { name: "record".into(), fields, ..Declaration::default() }.into_type(Kind::Record)
    }

    /// A type whose values fanin can only store and show.
    pub fn opaque(name: &str) -> Result<Type> {
        Declaration { name: name.into(), ..Declaration::default() }.into_type(Kind::Opaque)
    }

    /// `None` unless it is a record whose fields are known.
    pub fn fields(self) -> Option<&'static [(String, Type)]> {
        if let Type::Other(Kind::Record, Parameters::Declared(declared)) = self {
            Some(&declared.0.fields)
        } else {
            None
        }
    }

    /// The first that passes the test, among the type itself, its elements and its fields at any depth.
    pub fn find(self, test: &dyn Fn(Type) -> bool) -> Option<Type> {
        let own = self.element().unwrap_or(self);
        if test(own) { Some(own) } else { own.fields()?.iter().find_map(|(_, field)| field.find(test)) }
    }

    /// The same type, with the new version of one that has been altered wherever it holds that.
    pub fn with_version(self, altered: Type) -> Result<Type> {
        let new = match self.declaration() {
            Some(_) if self.parameters() == altered.parameters() => altered,
            Some(old) if self.find(&|part| part == altered).is_some() => {
                let fields = old.fields.iter().map(|(name, ty)| Ok((name.clone(), ty.with_version(altered)?)));
                Declaration { fields: fields.collect::<Result<_>>()?, ..old.clone() }.into_type(Kind::Record)?
            }
            _ => return Ok(self),
        };
        Ok(if self.element().is_some() { new.array() } else { new })
    }
}

impl PartialEq for Declared {
    fn eq(&self, Declared(other): &Declared) -> bool {
        self.0.id == other.id && (other.id != 0 || (&self.0.name, &self.0.fields) == (&other.name, &other.fields))
    }
}

impl Eq for Declared {}

impl Hash for Declared {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.id.hash(state);
    }
}

/// It travels whole, since the other end of a link has its own memory.
impl Serialize for Declared {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Declared {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Declared, D::Error> {
        thread_local!(static DEPTH: std::cell::Cell<usize> = const { std::cell::Cell::new(0) });
        let depth = DEPTH.replace(DEPTH.get() + 1);
        let read = if depth < MAX_DEPTH { Declaration::deserialize(deserializer).ok() } else { None };
        DEPTH.set(depth);
        read.and_then(|read| read.intern().ok()).ok_or_else(|| serde::de::Error::custom("a type cannot be read"))
    }
}
