//! Enums. A value is stored as its label, after a sort key that stays the same when other labels are added.

use super::{Declaration, Definition, Result, Storage, Type, Value, hash, key};
use crate::bail;

pub const ENUM: Definition = Definition {
    name: "anyenum",
    storage: Storage::KeyedText,
    width: Some(4),
    input: |text, ty, _| match labels(ty).iter().find(|(_, label)| label == text) {
        Some((key, label)) => Ok(key::keyed(key.clone(), label)),
        None => bail!(INVALID_TEXT_REPRESENTATION, "invalid input value for enum {ty}: \"{text}\""),
    },
    output: |value, _, _, out| out.push_str(key::split(value.text()).1),
    // PostgreSQL hashes the label's OID, which differs from one database to the next.
    hash: |value, _| hash::of_bytes(key::split(value.text()).1.as_bytes()),
    ..Definition::PLAIN
};

fn labels(ty: Type) -> &'static [(String, String)] {
    ty.declaration().map_or(&[], |declaration| &declaration.labels)
}

impl Type {
    /// All the values of an enum, in order.
    pub fn enum_values(self) -> impl DoubleEndedIterator<Item = Value> {
        labels(self).iter().map(|(key, label)| key::keyed(key.clone(), label))
    }
}

impl Declaration {
    /// Puts a label at this place among the others.
    pub fn add_label(&mut self, place: usize, label: &str) -> Result<()> {
        if label.len() > fanin_syntax::MAX_NAME_BYTES {
            bail!(INVALID_NAME, "invalid enum label \"{label}\"");
        } else if self.labels.iter().any(|(_, known)| known == label) {
            bail!(DUPLICATE_OBJECT, "enum label \"{label}\" already exists");
        }
        let key_at = |place: usize| self.labels.get(place).map(|(key, _)| key.as_str());
        let key = match (key_at(place.wrapping_sub(1)).unwrap_or(""), key_at(place)) {
            (_, None) => format!("{:05x}m", self.labels.len()),
            // Every key ends in m, so there is room just before it and just after it.
            (before, Some(after)) if after.starts_with(before) => format!("{}am", &after[..after.len() - 1]),
            (before, _) => format!("{before}m"),
        };
        self.labels.insert(place, (key, label.into()));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_keep_the_order_of_labels_wherever_they_are_added() {
        let (mut declaration, mut random) = (Declaration::default(), fanin_model::Random(1));
        for count in 0..500 {
            declaration.add_label(random.draw() as usize % (count + 1), &count.to_string()).unwrap();
        }
        assert!(declaration.labels.is_sorted_by(|a, b| a.0 < b.0));
    }
}
