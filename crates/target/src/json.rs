//! Reads the JSON files that users write.

use serde::de::DeserializeOwned;

/// Why a file is not the JSON that was expected.
#[derive(Debug, thiserror::Error)]
pub enum JsonError {
    /// It is not UTF-8.
    #[error("the file is not UTF-8 text; save it as UTF-8")]
    Encoding,
    /// It is malformed, or has a wrong key or value.
    #[error("{0}")]
    Syntax(serde_json::Error),
}

/// Reads UTF-8 text, with or without a byte-order mark.
pub fn read_json<T: DeserializeOwned>(contents: &[u8]) -> Result<T, JsonError> {
    let text = str::from_utf8(contents).map_err(|_| JsonError::Encoding)?;
    serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(JsonError::Syntax)
}
