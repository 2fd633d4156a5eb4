//! JSON's values, with keys in their order, numbers as they were spelt, and the line on which each object began.

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Null,
    Flag(bool),
    Number(String),
    Text(String),
    List(Vec<Value>),
    Object(Object),
}

#[derive(Clone, Debug, Default)]
pub struct Object {
    pub line: u32,
    pub fields: Vec<(String, Value)>,
}

impl PartialEq for Object {
    fn eq(&self, other: &Object) -> bool {
        self.fields == other.fields
    }
}

impl Value {
    /// `None` unless the text is a finite number as JSON spells it.
    pub fn number(text: &str) -> Option<Value> {
        let is_number = text.trim() == text && serde_json::from_str::<f64>(text).is_ok();
        is_number.then(|| Value::Number(text.to_owned()))
    }

    /// A value from a format without types. The key tells a filter that reads `true` from a flag.
    pub fn untyped(key: &str, text: &str) -> Value {
        const TEXTUAL: [&str; 9] = ["Name", "Cond", "Filter", "SQL", "Text", "Alias", "Schema", "Relation", "Order By"];
        if !key.contains("Removed") && TEXTUAL.iter().any(|ending| key.ends_with(ending)) {
            return text.into();
        }
        Value::literal(text).unwrap_or_else(|| text.into())
    }

    /// A flag or a number.
    pub fn literal(text: &str) -> Option<Value> {
        let flag = [("true", true), ("false", false)].into_iter().find(|flag| text.eq_ignore_ascii_case(flag.0));
        flag.map(|flag| Value::Flag(flag.1)).or_else(|| Value::number(text))
    }

    pub fn as_object(&self) -> Option<&Object> {
        if let Value::Object(object) = self { Some(object) } else { None }
    }

    /// On one line, as the text format has it.
    pub fn plain(&self) -> String {
        match self {
            Value::Null => "null".into(),
            Value::Flag(flag) => flag.to_string(),
            Value::Number(text) | Value::Text(text) => text.clone(),
            Value::List(items) => items.iter().map(Value::plain).collect::<Vec<_>>().join(", "),
            Value::Object(object) => {
                let pairs = object.fields.iter().map(|(key, value)| format!("{key}={}", value.plain()));
                pairs.collect::<Vec<_>>().join(" ")
            }
        }
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Value {
        Value::Text(text.to_owned())
    }
}

impl Object {
    pub fn at(line: u32) -> Object {
        Object { line, fields: Vec::new() }
    }

    pub fn get(&self, key: &str) -> Option<&Value> {
        self.fields.iter().find(|field| field.0 == key).map(|field| &field.1)
    }

    pub fn has(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    /// Empty if there is no such text.
    pub fn text(&self, key: &str) -> &str {
        if let Some(Value::Text(text)) = self.get(key) { text } else { "" }
    }

    /// No count or time is negative, and the upper bound keeps their products finite.
    pub fn number(&self, key: &str) -> Option<f64> {
        let (Value::Number(text) | Value::Text(text)) = self.get(key)? else { return None };
        text.parse().ok().filter(|number: &f64| number.is_finite()).map(|number| number.clamp(0.0, 1e18))
    }

    pub fn flag(&self, key: &str) -> bool {
        self.get(key) == Some(&Value::Flag(true))
    }

    pub fn list(&self, key: &str) -> &[Value] {
        if let Some(Value::List(items)) = self.get(key) { items } else { &[] }
    }

    pub fn objects(&self, key: &str) -> impl Iterator<Item = &Object> {
        self.list(key).iter().filter_map(Value::as_object)
    }

    pub fn push(&mut self, key: &str, value: impl Into<Value>) {
        self.fields.push((key.to_owned(), value.into()));
    }

    /// Adds a field. A key that comes again makes a list, so that JSON's readers lose neither value.
    pub fn add(&mut self, key: &str, value: Value) {
        match (self.fields.iter_mut().find(|field| field.0 == key), value) {
            (None, value) => self.push(key, value),
            (Some((_, old)), value) if *old == value => {}
            (Some(_), Value::List(more)) => self.list_mut(key).extend(more),
            (Some(_), value) => self.list_mut(key).push(value),
        }
    }

    pub fn take(&mut self, key: &str) -> Option<Value> {
        let at = self.fields.iter().position(|field| field.0 == key)?;
        Some(self.fields.remove(at).1)
    }

    /// The list under a key, made if need be.
    pub fn list_mut(&mut self, key: &str) -> &mut Vec<Value> {
        let at = self.fields.iter().position(|field| field.0 == key).unwrap_or_else(|| {
            self.push(key, Value::List(Vec::new()));
            self.fields.len() - 1
        });
        let value = &mut self.fields[at].1;
        if !matches!(value, Value::List(_)) {
            *value = Value::List(vec![std::mem::replace(value, Value::Null)]);
        }
        let Value::List(items) = value else { unreachable!("it was just made a list") };
        items
    }

    /// The object under a key, made if need be.
    pub fn object_mut(&mut self, key: &str) -> &mut Object {
        let found = self.fields.iter().position(|field| field.0 == key && field.1.as_object().is_some());
        let at = found.unwrap_or_else(|| {
            self.push(key, Value::Object(Object::at(self.line)));
            self.fields.len() - 1
        });
        let Value::Object(object) = &mut self.fields[at].1 else { unreachable!("only an object is found") };
        object
    }
}
