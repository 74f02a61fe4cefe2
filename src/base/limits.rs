//! Caps on input. Each is far above real use; `docs/limits.md` lists them.

const KIB: usize = 1024;
const MIB: usize = 1024 * KIB;

/// A call's arguments, as JSON text.
pub(crate) const ARGS_BYTES: usize = 4 * MIB;
/// Nesting of any JSON input.
pub(crate) const DEPTH: usize = 64;
/// Objects in one JSON input. Parsed, the smallest takes 600 bytes: a hundred times its text.
pub(crate) const OBJECTS: usize = 50_000;
/// Values and keys in a result that is read as JSON. Parsed, each takes up to a hundred bytes.
pub(crate) const RESULT_VALUES: usize = 500_000;
/// Of a longer output, only the first and the last half of this many bytes are read.
pub(crate) const OUTPUT_BYTES: usize = 8 * MIB;
/// A policy, as JSON text.
pub(crate) const POLICY_BYTES: usize = 256 * KIB;
/// The files and packs of one policy, itself included.
pub(crate) const POLICY_FILES: usize = 32;
/// Rules in one policy, with those that it inherits.
pub(crate) const RULES: usize = 2000;
/// A rule's id.
pub(crate) const RULE_ID_BYTES: usize = 100;
/// Findings that a host brings with one call.
pub(crate) const HOST_FINDINGS: usize = 64;
/// One regular expression, as text.
pub(crate) const PATTERN_BYTES: usize = 4 * KIB;
/// Regular expressions in one policy.
pub(crate) const PATTERNS: usize = 200;
/// One regular expression, compiled.
pub(crate) const COMPILED_PATTERN_BYTES: usize = 2 * MIB;
/// A stop payload, as JSON text.
pub(crate) const STOP_BYTES: usize = MIB;
/// A command's evidence, as JSON text.
pub(crate) const EVIDENCE_BYTES: usize = 64 * KIB;
/// A state blob.
pub(crate) const STATE_BYTES: usize = 120 * KIB;
/// The largest integer that JavaScript holds exactly.
pub(crate) const SAFE_INTEGER: u64 = (1 << 53) - 1;

/// A count as it is reported: never more than every host can hold.
pub(crate) fn safe(count: u64) -> u64 {
    count.min(SAFE_INTEGER)
}
