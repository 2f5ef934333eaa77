use std::path::Path;

/// One record of a vector file: its `name = value` lines, in order.
#[derive(Clone, Debug)]
pub struct Record(Vec<(String, String)>);

/// The bytes of `vectors/<name>`.
pub fn vector_file(name: &str) -> Vec<u8> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../vectors");
    std::fs::read(folder.join(name)).unwrap()
}

/// Every record of `vectors/<name>.txt`.
pub fn records(name: &str) -> Vec<Record> {
    let text = String::from_utf8(vector_file(&format!("{name}.txt"))).unwrap();
    let mut records = vec![Record(Vec::new())];
    for line in text.lines().filter(|line| !line.starts_with('#')) {
        if line.is_empty() {
            records.push(Record(Vec::new()));
        } else {
            let (field, value) = line.split_once(" =").unwrap();
            let value = value.strip_prefix(' ').unwrap_or(value);
            records
                .last_mut()
                .unwrap()
                .0
                .push((field.into(), value.into()));
        }
    }
    records.retain(|record| !record.0.is_empty());
    assert!(!records.is_empty(), "{name} has no records");
    records
}

impl Record {
    /// Each field's name and value.
    pub fn fields(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0
            .iter()
            .map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// A field that only some records have.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.fields()
            .find(|field| field.0 == name)
            .map(|field| field.1)
    }

    /// A field as text.
    pub fn text(&self, name: &str) -> &str {
        self.get(name)
            .unwrap_or_else(|| panic!("no field {name} in {self:?}"))
    }

    /// A field that is parsed from its text, such as a decimal number.
    pub fn parsed<T: std::str::FromStr<Err: std::fmt::Debug>>(&self, name: &str) -> T {
        self.text(name).parse().unwrap()
    }

    /// A field in hex.
    pub fn bytes(&self, name: &str) -> Vec<u8> {
        hex::decode(self.text(name)).unwrap()
    }

    /// A field in hex, of a known length.
    pub fn array<const N: usize>(&self, name: &str) -> [u8; N] {
        self.bytes(name).try_into().unwrap()
    }
}
