//! A CRC-32 of values, not of their text, so that laying the JSON out afresh does no harm.

use serde::Serialize;
use serde_json::Value;

#[derive(Default)]
pub struct Checksum(crc32fast::Hasher);

impl Checksum {
    pub fn add(&mut self, value: &impl Serialize) -> serde_json::Result<()> {
        serde_json::to_value(value).map(|value| self.add_value(&value))
    }

    pub fn add_floats(&mut self, floats: &[f64]) {
        for floats in floats.chunks(512) {
            let bytes: Vec<[u8; 8]> = floats.iter().map(|x| x.to_le_bytes()).collect();
            self.0.update(bytes.as_flattened());
        }
    }

    pub fn finish(self) -> u32 {
        self.0.finalize()
    }

    fn add_value(&mut self, value: &Value) {
        match value {
            Value::Null => self.0.update(&[2]),
            Value::Bool(flag) => self.0.update(&[u8::from(*flag)]),
            Value::Number(number) => match number.as_i128() {
                Some(large) if large.abs() > 1 << 53 => self.0.update(&large.to_le_bytes()),
                _ => self.0.update(&number.as_f64().unwrap_or_default().to_le_bytes()),
            },
            Value::String(text) => self.0.update(text.as_bytes()),
            Value::Array(values) => values.iter().for_each(|value| self.add_value(value)),
            Value::Object(fields) => {
                // Another crate in the build can make serde_json keep the order of the text.
                let mut fields: Vec<_> = fields.iter().collect();
                fields.sort_by_key(|&(name, _)| name);
                for (name, value) in fields {
                    self.0.update(name.as_bytes());
                    self.add_value(value);
                }
            }
        }
    }
}
