//! Loading a policy.
//!
//! Everything that can be wrong with a policy is found here, at load, and reported together.

mod header;

use std::sync::Arc;

use serde_json::Value;

pub(crate) use header::{Mode, Version};

use super::parts::Settings;
use crate::base::envelope::Signing;
use crate::base::error::{Error, Problem};
use crate::base::limits::POLICY_BYTES;
use crate::facts::Redactor;
use crate::input::{self, FromPreset, Preset, canonical};
use crate::text::{Known, SHORTEST_KNOWN};

/// A checked and compiled policy. Cloning it is cheap.
///
/// ```
/// let policy = curbline::Policy::from_json(r#"{"allowTools": ["bash", "mcp__github__*"]}"#)?;
/// # Ok::<(), curbline::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Policy {
    pub(crate) settings: Arc<Settings>,
    pub(crate) signing: Option<Arc<Signing>>,
    known: Option<Arc<Known>>,
}

impl Default for Policy {
    /// The `default` preset.
    fn default() -> Self {
        Self {
            settings: Arc::new(Settings::from_preset(Preset::Default)),
            signing: None,
            known: None,
        }
    }
}

impl Policy {
    /// Loads a policy from JSON text, which may have a byte order mark, comments and trailing commas.
    ///
    /// # Errors
    /// `invalid_json`, `too_large`, or every problem that [`Self::from_value`] finds.
    pub fn from_json(text: &str) -> Result<Self, Error> {
        if text.len() > POLICY_BYTES {
            return Err(too_large(canonical::Excess::Size {
                bytes: text.len(),
                limit: POLICY_BYTES,
            }));
        }
        let text = input::plain_json(text);
        let value = input::parse(&text, "policy")?;
        input::check_no_key_twice(&text)?;
        Self::from_value(value)
    }

    /// Loads a policy from a JSON object.
    ///
    /// # Errors
    /// Every unknown key, wrong value, bad pattern and failed example, each with its path.
    pub fn from_value(mut value: Value) -> Result<Self, Error> {
        if let Some(excess) = canonical::value_excess(&value, POLICY_BYTES) {
            canonical::discard(value);
            return Err(too_large(excess));
        }
        // Editors find the JSON Schema by this key.
        value.as_object_mut().map(|keys| keys.remove("$schema"));
        // A bad preset is reported below, with the other problems.
        let preset = value.get("preset").and_then(|name| input::read(name.clone(), "").ok());
        let mut settings = Settings::from_preset(preset.unwrap_or_default());
        input::read_over(&mut settings, value, "")?;
        Ok(Self { settings: Arc::new(settings), signing: None, known: None })
    }

    /// The same policy, signing the states that it writes and accepting only signed ones.
    ///
    /// # Errors
    /// `invalid_key` when a key is empty.
    pub fn signed_with(&self, signing: Signing) -> Result<Self, Error> {
        if signing.keys().any(<[u8]>::is_empty) {
            let problem = Problem::new("invalid_key", "a signing key is empty");
            return Err(problem.at("key").help("use at least 32 random bytes").into());
        }
        Ok(Self { signing: Some(Arc::new(signing)), ..self.clone() })
    }

    /// The same policy, also masking these values: as they are, URL-encoded, JSON-escaped and in
    /// base64. They enter no state, event or verdict, and `Debug` does not show them.
    ///
    /// ```
    /// use curbline::{Call, Policy, ToolResult, record};
    ///
    /// let policy = Policy::default().with_secrets(["open sesame"])?;
    /// let result = ToolResult::completed("GET /cave?say=open%20sesame");
    /// let output = record(&policy, None, &Call::new("logs", serde_json::json!({})), &result)?.output;
    /// assert_eq!(output, "GET /cave?say=[curbline:redacted]");
    /// # Ok::<(), curbline::Error>(())
    /// ```
    ///
    /// # Errors
    /// `invalid_value` for a value of fewer than 4 bytes, which would be masked all over the output.
    pub fn with_secrets(
        &self,
        values: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self, Error> {
        let mut known = self.known.as_deref().cloned().unwrap_or_default();
        for (index, value) in values.into_iter().enumerate() {
            if value.as_ref().trim().len() < SHORTEST_KNOWN {
                let message = format!(
                    "a secret needs at least {SHORTEST_KNOWN} bytes to be told from other text"
                );
                return Err(Problem::new("invalid_value", message)
                    .at(format!("secrets[{index}]"))
                    .into());
            }
            known.add(value.as_ref());
        }
        Ok(Self { known: Some(Arc::new(known)), ..self.clone() })
    }

    pub(crate) fn redactor(&self) -> Redactor<'_> {
        Redactor { settings: Some(&self.settings.output.secrets), known: self.known.as_deref() }
    }

    /// Whether the model is shown masks in place of secrets.
    pub(crate) fn masks_output(&self) -> bool {
        let output = &self.settings.output;
        output.redact && (self.settings.mode != Mode::Shadow || output.redact_in_shadow)
    }
}

fn too_large(excess: canonical::Excess) -> Error {
    Problem::new("too_large", format!("the policy is {excess}")).into()
}
