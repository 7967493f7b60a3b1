//! The devices in the output of `clinfo --json`.

use serde_json::{Map, Value};

use super::{Fact, Facts, Refusal};

pub fn devices(bytes: &[u8]) -> Result<Vec<Facts>, Refusal> {
    // PowerShell saves a program's output as UTF-16.
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    // Drivers print warnings before it, and a message may go on after it.
    let start = text.find("\"platforms\"").and_then(|key| text[..key].rfind('{'));
    let start = start.ok_or_else(|| Refusal::NotClinfo("it lists no platforms".to_owned()))?;
    let mut values = serde_json::Deserializer::from_str(&text[start..]).into_iter::<Value>();
    let root = values.next().unwrap_or(Ok(Value::Null));
    let root = root.map_err(|error| Refusal::NotClinfo(error.to_string()))?;

    let mut found = Vec::new();
    for (platform, devices) in list(&root["platforms"]).iter().zip(list(&root["devices"])) {
        for device in list(&devices["online"]) {
            let answers = [platform, device].into_iter().filter_map(Value::as_object).flatten();
            let answers = answers.filter_map(|(query, value)| Some((query.clone(), fact(value)?)));
            found.push(Facts { answers: answers.collect(), formats: None });
        }
    }
    Ok(found)
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn fact(value: &Value) -> Option<Fact> {
    Some(match value {
        // A query that has failed.
        Value::String(text) if text.starts_with('<') && text.contains(": error ") => return None,
        Value::String(text) => Fact::Text(text.clone()),
        Value::Bool(flag) => Fact::Number((*flag).into()),
        Value::Number(number) => Fact::Number(number.as_u64()?),
        Value::Array(items) => {
            Fact::Numbers(items.iter().map(Value::as_u64).collect::<Option<_>>()?)
        }
        Value::Object(fields) => {
            raw(fields).map_or_else(|| Fact::Text(names(fields)), Fact::Number)
        }
        Value::Null => return None,
    })
}

/// The number of a bit field or a version. Some releases put spaces around its key.
fn raw(fields: &Map<String, Value>) -> Option<u64> {
    fields.iter().find(|(key, _)| key.trim() == "raw")?.1.as_u64()
}

fn names(fields: &Map<String, Value>) -> String {
    fields.keys().map(String::as_str).collect::<Vec<_>>().join(" ")
}
