//! A key whose type is known only at run time.

use compact_str::CompactString;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

/// Any key that Python can use. A `Keyed<Key>` reads any keyed state that Python has saved.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Key {
    /// A missing key, which is a key of its own.
    Missing,
    /// True or false.
    Bool(bool),
    /// A whole number, however it was stored.
    Integer(i64),
    /// The bits of a finite float that is no [`Integer`](Self::Integer).
    Float(u64),
    /// A string.
    Text(CompactString),
    /// The name of another type and a value's text, such as `("time", "2024-01-31")`.
    Other(Box<(String, String)>),
    /// One key from each of several columns.
    Row(Box<[Key]>),
}

impl From<f64> for Key {
    /// A column of integers often turns into floats when one is missing, so 1.0 is the key 1.
    fn from(x: f64) -> Self {
        const LIMIT: f64 = -(i64::MIN as f64);
        match x {
            _ if x.is_nan() => Self::Missing,
            _ if x.is_infinite() => Self::Other(Box::new(("float".into(), x.to_string()))),
            _ if x.fract() != 0.0 => Self::Float(x.to_bits()),
            _ if (-LIMIT..LIMIT).contains(&x) => Self::Integer(x as i64),
            _ => Self::Other(Box::new(("integer".into(), format!("{x:.0}")))),
        }
    }
}

impl From<i64> for Key {
    fn from(integer: i64) -> Self {
        Self::Integer(integer)
    }
}

impl From<&str> for Key {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl Serialize for Key {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Missing => to.serialize_unit(),
            Self::Bool(flag) => to.serialize_bool(*flag),
            Self::Integer(integer) => to.serialize_i64(*integer),
            Self::Float(bits) => to.serialize_f64(f64::from_bits(*bits)),
            Self::Text(text) => to.serialize_str(text),
            Self::Other(other) => to.collect_map([(&other.0, &other.1)]),
            Self::Row(keys) => to.collect_seq(keys),
        }
    }
}

impl<'de> Deserialize<'de> for Key {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Self::from_json(&Value::deserialize(from)?)
            .ok_or_else(|| D::Error::custom("a key that is an object must have one string in it"))
    }
}

impl Key {
    pub(crate) fn from_json(value: &Value) -> Option<Self> {
        Some(match value {
            Value::Null => Self::Missing,
            Value::Bool(flag) => Self::Bool(*flag),
            Value::Number(number) => match (number.as_i64(), number.as_u64()) {
                (Some(integer), _) => integer.into(),
                (_, Some(large)) => Self::Other(Box::new(("integer".into(), large.to_string()))),
                _ => number.as_f64()?.into(),
            },
            Value::String(text) => text.as_str().into(),
            Value::Array(keys) => {
                Self::Row(keys.iter().map(Self::from_json).collect::<Option<_>>()?)
            }
            Value::Object(fields) => {
                let (kind, text) = fields.iter().next().filter(|_| fields.len() == 1)?;
                Self::Other(Box::new((kind.clone(), text.as_str()?.into())))
            }
        })
    }
}
