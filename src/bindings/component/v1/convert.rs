//! Conversion between the crate's types and their twins in WIT.
//!
//! WIT's side is frozen. A field that the crate has gained since is left out, or has its default.

use std::borrow::Cow;

use serde_json::Value;

/// Like `Into`, but it also reaches inside `Option` and `Vec`.
pub(super) trait Convert<T> {
    fn convert(self) -> T;
}

macro_rules! by_into {
    ($($from:ty => $to:ty,)*) => {$(
        impl Convert<$to> for $from {
            fn convert(self) -> $to {
                self.into()
            }
        }
    )*};
}

by_into! {
    bool => bool,
    u32 => u32,
    u64 => u64,
    f64 => f64,
    String => String,
    &str => String,
    Cow<'_, str> => String,
}

impl Convert<String> for Value {
    fn convert(self) -> String {
        serde_json::to_string(&self).unwrap_or_default()
    }
}

impl Convert<Option<String>> for Value {
    fn convert(self) -> Option<String> {
        (!self.is_null()).then(|| self.convert())
    }
}

/// A state moves whole, not byte by byte.
impl Convert<Self> for Vec<u8> {
    fn convert(self) -> Self {
        self
    }
}

impl<A: Convert<B>, B> Convert<Vec<B>> for Vec<A> {
    fn convert(self) -> Vec<B> {
        self.into_iter().map(A::convert).collect()
    }
}

impl<A: Convert<B>, B> Convert<Option<B>> for Option<A> {
    fn convert(self) -> Option<B> {
        self.map(A::convert)
    }
}

/// Converts records field by field. `a: b` is for a keyword, which the two sides escape differently.
macro_rules! records {
    ($($from:path => $to:path { $($field:ident $(: $source:ident)?),* $(,)? $(; ..$rest:expr)? })*) => {$(
        impl Convert<$to> for $from {
            fn convert(self) -> $to {
                type To = $to;
                let Self { $($($source:)? $field,)* .. } = self;
                To { $($field: $field.convert(),)* $(..$rest)? }
            }
        }
    )*};
}

/// Converts enums case by case, in both directions.
macro_rules! enums {
    ($($wit:ident::$name:ident { $($case:ident),* $(,)? })*) => {$(
        impl Convert<crate::$name> for super::wit::$wit::$name {
            fn convert(self) -> crate::$name {
                match self { $(Self::$case => crate::$name::$case),* }
            }
        }

        impl Convert<super::wit::$wit::$name> for crate::$name {
            fn convert(self) -> super::wit::$wit::$name {
                match self { $(Self::$case => super::wit::$wit::$name::$case),* }
            }
        }
    )*};
}

pub(super) use records;

enums! {
    calls::ProgressMade { Unknown, Yes, No }
    calls::Status { Completed, Failed, Cancelled, Rejected }
    calls::ToolKind { Python, Text }
    calls::ToolOrigin { Base, Python, Text, Management, Unknown }
    commands::CloseGate { DocumentedRecovery, HumanGate, ExternalReview }
    commands::ScopeType { Global, Mission, WorkPackage, Component }
    reports::Exposure { Deferred, Always, Hidden }
    verdicts::AllowedAction {
        Continue, Retry, StrategyChange, Debug, SecondOpinion, ReadOnlyDiagnosis, HumanGate, None,
    }
    verdicts::Category { TransientRetryable, ContractRepairRequired, TerminalNoRetry }
    verdicts::Decision { Continue, Retry, Debug, SecondOpinion, Block, Escalate, CircuitBreak }
    verdicts::Effect { Allow, Warn, Ask, Refuse, Halt }
    verdicts::Severity { Info, Warning, High, Critical }
}
