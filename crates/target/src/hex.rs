//! Numbers and bytes in JSON files. They are written in hexadecimal, and numbers are also read in decimal.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

pub use ::hex::{FromHex, serde as bytes};

/// A number that is written as a string such as `"0x1f"`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Hex<T>(pub T);

impl<T: Copy + Into<u64>> Serialize for Hex<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.into() {
            small @ ..=64 => serializer.serialize_u64(small),
            large => serializer.collect_str(&format_args!("{large:#x}")),
        }
    }
}

impl<'de, T: TryFrom<u64>> Deserialize<'de> for Hex<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let number = deserializer.deserialize_any(NumberVisitor)?;
        let too_large = |_| de::Error::custom(format!("{number:#x} does not fit in {} bits", 8 * size_of::<T>()));
        T::try_from(number).map(Self).map_err(too_large)
    }
}

struct NumberVisitor;

impl de::Visitor<'_> for NumberVisitor {
    type Value = u64;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("a whole number, or a string such as \"0x1f\"")
    }

    fn visit_u64<E>(self, number: u64) -> Result<u64, E> {
        Ok(number)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<u64, E> {
        let digits = text.strip_prefix("0x").or_else(|| text.strip_prefix("0X"));
        let number = digits.map_or_else(|| text.parse(), |digits| u64::from_str_radix(digits, 16));
        number.map_err(|_| E::invalid_value(de::Unexpected::Str(text), &self))
    }
}

/// Writes and reads a field as a [`Hex`], for `#[serde(with)]`.
#[allow(missing_docs)]
pub mod number {
    use super::*;

    pub fn serialize<T: Copy + Into<u64>, S: Serializer>(number: &T, serializer: S) -> Result<S::Ok, S::Error> {
        Hex(*number).serialize(serializer)
    }

    pub fn deserialize<'de, T: TryFrom<u64>, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
        Hex::deserialize(deserializer).map(|Hex(number)| number)
    }
}

/// Writes and reads a list of words as [`Hex`]es, for `#[serde(with)]`.
#[allow(missing_docs)]
pub mod words {
    use super::*;

    pub fn serialize<S: Serializer>(words: &[u32], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(words.iter().copied().map(Hex))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u32>, D::Error> {
        Ok(Vec::deserialize(deserializer)?.into_iter().map(|Hex(word)| word).collect())
    }
}
