//! The compiled policies.
//!
//! JavaScript has no reliable moment at which to free one, so a bounded number are kept. A `Policy`
//! in JavaScript keeps its source, and is loaded again when needed. The one that gives way is picked
//! as if at random: were it the least recently used, a server that goes round one policy more than
//! there is room for would never find any.

use std::cell::RefCell;

use super::{fault, heap};
use crate::base::error::Error;
use crate::base::hash;
use crate::{Membership, Policy, Signing, input};

const SLOTS: usize = 256;
/// These many are kept however large they are.
const SURE_SLOTS: usize = 64;

/// Slot 0 is the default policy, and slot `n` is `loaded[n - 1]`.
#[derive(Default)]
struct Cache {
    default: Option<Policy>,
    loaded: Vec<Policy>,
    /// Moves on with each eviction.
    dice: u64,
}

thread_local! {
    static CACHE: RefCell<Cache> = RefCell::default();
}

/// Compiles a policy and returns its slot, whose former holder is gone.
#[inline(never)]
pub(super) fn load(source: &str) -> Result<u32, Error> {
    let policy = compile(source)?;
    CACHE.with_borrow_mut(|Cache { loaded, dice, .. }| {
        if loaded.len() < SURE_SLOTS || (loaded.len() < SLOTS && heap::is_roomy()) {
            loaded.push(policy);
            return Ok(loaded.len() as u32);
        }
        *dice = hash::quick(dice.to_le_bytes());
        let index = dice.checked_rem(loaded.len() as u64).unwrap_or(0) as usize;
        loaded
            .get_mut(index)
            .map(|place| *place = policy)
            .ok_or_else(|| fault("no slot is free"))?;
        Ok((index as u32).saturating_add(1))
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
/// with commas between them. After a space may come a [`Membership`] as JSON.
pub(super) fn get(slot: u32, signing: &str) -> Result<Policy, Error> {
    let policy = CACHE.with_borrow_mut(|cache| {
        let Some(index) = slot.checked_sub(1) else {
            return Some(cache.default.get_or_insert_default().clone());
        };
        cache.loaded.get(index as usize).cloned()
    });
    let policy = policy.ok_or_else(|| fault("the policy is not loaded"))?;
    let (signing, membership) = signing.split_once(' ').unwrap_or((signing, ""));
    let policy = if membership.is_empty() { policy } else { for_run(&policy, membership)? };
    if signing.is_empty() {
        return Ok(policy);
    }
    let mut parts = signing.split(',').map(hash::from_hex);
    let run_id = String::from_utf8(parts.next().unwrap_or_default()).unwrap_or_default();
    let mut signing = Signing::new(parts.next().unwrap_or_default(), run_id);
    signing.previous_keys = parts.collect();
    policy.signed_with(signing)
}

#[inline(never)]
fn for_run(policy: &Policy, membership: &str) -> Result<Policy, Error> {
    policy.for_run(Membership::from_json(membership)?)
}
