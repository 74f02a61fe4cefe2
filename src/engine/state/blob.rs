//! The state as bytes.
//!
//! | Bytes | What |
//! |---|---|
//! | 4 | `CRBL` |
//! | 1 | format version |
//! | 1 | 1 when signed, else 0 |
//! | 8 | revision, little-endian |
//! | any | the state, in postcard's encoding |
//! | 32 | when signed: HMAC-SHA-256 of the run id's length, the run id and all of the above |
//! | 8 | XXH64 of all of the above, little-endian |
//!
//! The checksum comes last and needs no key, so damage and forgery can be told apart.

use std::fmt;

use hmac::{Hmac, KeyInit as _, Mac as _};
use sha2::Sha256;

use super::State;
use crate::base::error::{Error, Problem};
use crate::base::hash;
use crate::base::limits::STATE_BYTES;
use crate::base::sink::Sink;
use crate::engine::policy::{Policy, Signing};

const TAG: [u8; 4] = *b"CRBL";
pub(crate) const FORMAT_VERSION: u8 = 1;

/// Why a blob cannot be opened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Damage {
    Empty,
    Foreign,
    Oversized,
    Newer,
    Checksum,
    Contents,
    Unsigned,
    Forged,
    NoKey,
}

impl fmt::Display for Damage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Empty => "the state is empty; to start a run, pass no state at all",
            Self::Foreign => "the state does not start with Curbline's tag",
            Self::Oversized => "the state is larger than the limit of 120 KiB",
            Self::Newer => "the state is damaged, or was written by a newer release",
            Self::Checksum => "the state is damaged or cut short: its checksum does not match",
            Self::Contents => "the state has a valid checksum and impossible contents",
            Self::Unsigned => "the state is not signed, and the policy requires a signature",
            Self::Forged => "the state's signature does not match this key and run id",
            Self::NoKey => {
                "the state is signed, and the policy has no key to check or renew the signature"
            }
        })
    }
}

impl From<Damage> for Error {
    fn from(damage: Damage) -> Self {
        Problem::new("state_inconsistent", damage.to_string()).at("state").into()
    }
}

/// How a blob that opened is signed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Seal {
    /// As the policy would write it.
    Current,
    PreviousKey,
    Unchecked,
}

fn mac(key: &[u8], signing: &Signing, bytes: &[u8]) -> Option<Hmac<Sha256>> {
    let length = (signing.run_id.len() as u64).to_le_bytes();
    Some(
        Hmac::new_from_slice(key)
            .ok()?
            .chain_update(length)
            .chain_update(&signing.run_id)
            .chain_update(bytes),
    )
}

fn unseal<'a>(policy: &Policy, sealed: &'a [u8], signed: bool) -> Result<(&'a [u8], Seal), Damage> {
    if !signed {
        return if policy.signing.is_some() {
            Err(Damage::Unsigned)
        } else {
            Ok((sealed, Seal::Current))
        };
    }
    let (bytes, signature) = sealed.split_last_chunk::<32>().ok_or(Damage::Contents)?;
    let Some(signing) = &policy.signing else {
        return Ok((bytes, Seal::Unchecked));
    };
    let signed_by =
        |key| mac(key, signing, bytes).is_some_and(|mac| mac.verify_slice(signature).is_ok());
    match signing.keys().position(signed_by) {
        Some(0) => Ok((bytes, Seal::Current)),
        Some(_) => Ok((bytes, Seal::PreviousKey)),
        None => Err(Damage::Forged),
    }
}

fn decode(policy: &Policy, blob: &[u8]) -> Result<(State, Seal), Damage> {
    if blob.is_empty() {
        return Err(Damage::Empty);
    }
    let &[version, signed, ..] = blob.strip_prefix(&TAG).ok_or(Damage::Foreign)? else {
        return Err(Damage::Checksum);
    };
    if version != FORMAT_VERSION {
        return Err(Damage::Newer);
    }
    if blob.len() > STATE_BYTES {
        return Err(Damage::Oversized);
    }
    let (sealed, checksum) = blob.split_last_chunk().ok_or(Damage::Checksum)?;
    if hash::quick(sealed) != u64::from_le_bytes(*checksum) || signed > 1 {
        return Err(Damage::Checksum);
    }
    let (bytes, seal) = unseal(policy, sealed, signed == 1)?;
    let (revision, body) =
        bytes.get(6..).and_then(<[u8]>::split_first_chunk).ok_or(Damage::Contents)?;
    match postcard::take_from_bytes::<State>(body) {
        Ok((state, [])) => Ok((State { revision: u64::from_le_bytes(*revision), ..state }, seal)),
        Ok(_) | Err(_) => Err(Damage::Contents),
    }
}

impl State {
    /// Opens a blob in order to change it. The flag says that it must be written even if nothing
    /// changes, because it is signed with a previous key.
    pub(crate) fn open(policy: &Policy, blob: &[u8]) -> Result<(Self, bool), Damage> {
        match decode(policy, blob)? {
            // Writing it back would strip the signature.
            (_, Seal::Unchecked) => Err(Damage::NoKey),
            (state, seal) => Ok((state, seal == Seal::PreviousKey)),
        }
    }

    /// Opens a blob only to look at it, which needs no key.
    pub(crate) fn view(policy: &Policy, blob: Option<&[u8]>) -> Result<Self, Damage> {
        blob.map_or_else(
            || Ok(Self::default()),
            |blob| decode(policy, blob).map(|(state, _)| state),
        )
    }

    /// The next revision's blob. `expected` is a guess at its size.
    pub(crate) fn into_blob(mut self, policy: &Policy, expected: usize) -> Vec<u8> {
        self.revision = self.revision.saturating_add(1);
        loop {
            let blob = self.encode(policy, expected);
            // Every other slice has a cap, and together they fit. Loop windows take what is left.
            if blob.len() <= STATE_BYTES || !self.agents.forget_idlest() {
                return blob;
            }
        }
    }

    fn encode(&self, policy: &Policy, expected: usize) -> Vec<u8> {
        let mut blob = Vec::with_capacity(expected.saturating_add(512));
        blob.extend_from_slice(&TAG);
        blob.extend_from_slice(&[FORMAT_VERSION, policy.signing.is_some().into()]);
        blob.extend_from_slice(&self.revision.to_le_bytes());
        // Neither step can fail. If one did, the blob would not open, which is failing closed.
        let _ = postcard::serialize_with_flavor(self, Sink(&mut blob));
        if let Some(mac) =
            policy.signing.as_ref().and_then(|signing| mac(&signing.key, signing, &blob))
        {
            blob.extend_from_slice(&mac.finalize().into_bytes());
        }
        blob.extend_from_slice(&hash::quick(&blob).to_le_bytes());
        blob
    }
}
