//! The compiled policies.
//!
//! JavaScript has no reliable moment at which to free one, so a fixed number are kept and the least
//! recently used gives way. A `Policy` in JavaScript keeps its source, and is loaded again when needed.

use std::cell::RefCell;

use super::fault;
use crate::base::error::Error;
use crate::{Policy, Signing, input};

const SLOTS: usize = 64;

/// Slot 0 is the default policy, and slot `n` is `loaded[n - 1]`.
#[derive(Default)]
struct Cache {
    default: Option<Policy>,
    /// Each with the time of its last use.
    loaded: Vec<(u64, Policy)>,
    clock: u64,
}

thread_local! {
    static CACHE: RefCell<Cache> = RefCell::default();
}

/// Compiles a policy and returns its slot, whose former holder is gone.
#[inline(never)]
pub(super) fn load(source: &str) -> Result<u32, Error> {
    let policy = compile(source)?;
    CACHE.with_borrow_mut(|Cache { loaded, clock, .. }| {
        *clock = clock.saturating_add(1);
        let is_full = loaded.len() == SLOTS;
        let index = match loaded.iter_mut().enumerate().min_by_key(|(_, (used, _))| *used) {
            Some((index, oldest)) if is_full => {
                *oldest = (*clock, policy);
                index.saturating_add(1)
            }
            _ => {
                loaded.push((*clock, policy));
                loaded.len()
            }
        };
        Ok(index as u32)
    })
}

/// Before a policy's own text, a line that starts with NUL lists known secrets.
fn compile(source: &str) -> Result<Policy, Error> {
    match source.strip_prefix('\0').and_then(|rest| rest.split_once('\n')) {
        None => super::files::load(source, &mut Vec::new()),
        Some((secrets, source)) => {
            let secrets: Vec<String> =
                input::read(input::parse(secrets, "list of secrets")?, "secrets")?;
            super::files::load(source, &mut Vec::new())?.with_secrets(secrets)
        }
    }
}

/// The policy in a slot. `signing` is empty, or the run id, the key and the previous keys, in hex
/// with commas between them.
pub(super) fn get(slot: u32, signing: &str) -> Result<Policy, Error> {
    let policy = CACHE.with_borrow_mut(|cache| {
        let Some(index) = slot.checked_sub(1) else {
            return Some(cache.default.get_or_insert_default().clone());
        };
        let (used, policy) = cache.loaded.get_mut(index as usize)?;
        cache.clock = cache.clock.saturating_add(1);
        *used = cache.clock;
        Some(policy.clone())
    });
    let policy = policy.ok_or_else(|| fault("the policy is not loaded"))?;
    if signing.is_empty() {
        return Ok(policy);
    }
    let mut parts = signing.split(',').map(from_hex);
    let run_id = String::from_utf8(parts.next().unwrap_or_default()).unwrap_or_default();
    let mut signing = Signing::new(parts.next().unwrap_or_default(), run_id);
    signing.previous_keys = parts.collect();
    policy.signed_with(signing)
}

fn from_hex(text: &str) -> Vec<u8> {
    let digit = |byte: u8| char::from(byte).to_digit(16).unwrap_or(0) as u8;
    let (pairs, _) = text.as_bytes().as_chunks();
    pairs.iter().map(|&[high, low]| digit(high) << 4 | digit(low)).collect()
}
