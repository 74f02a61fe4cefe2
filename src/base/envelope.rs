//! What lies around a state in its blob.
//!
//! | Bytes | What |
//! |---|---|
//! | 4 | `CRBL` |
//! | 1 | format version |
//! | 1 | 1 when signed, else 0 |
//! | 8 | revision, little-endian |
//! | any | the state: a list of [slices](super::slot) |
//! | 32 | when signed: HMAC-SHA-256 of the run id's length, the run id and all of the above |
//! | 8 | XXH64 of all of the above, little-endian |
//!
//! The checksum comes last and needs no key, so damage and forgery can be told apart.

use std::fmt;

use hmac::{Hmac, KeyInit as _, Mac as _};
use sha2::Sha256;

use crate::base::error::{Error, Problem};
use crate::base::hash;
use crate::base::limits::STATE_BYTES;

const TAG: [u8; 4] = *b"CRBL";
pub(crate) const FORMAT_VERSION: u8 = 2;
const HEADER_BYTES: usize = 14;

/// The keys with which states are signed (HMAC-SHA-256).
#[derive(Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Signing {
    /// Signs new states.
    pub key: Vec<u8>,
    /// Still accepted, so that a key can be replaced while runs are under way.
    pub previous_keys: Vec<Vec<u8>>,
    /// Covered by the signature, so that one run's state does not pass as another's.
    pub run_id: String,
}

impl Signing {
    /// One key, for one run.
    pub fn new(key: impl Into<Vec<u8>>, run_id: impl Into<String>) -> Self {
        Self { key: key.into(), previous_keys: Vec::new(), run_id: run_id.into() }
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = &[u8]> {
        std::iter::once(&self.key).chain(&self.previous_keys).map(Vec::as_slice)
    }
}

impl fmt::Debug for Signing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Signing").field("run_id", &self.run_id).finish_non_exhaustive()
    }
}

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
    /// It opened, but what the operation would add does not fit.
    Full,
}

impl Damage {
    pub(crate) fn code(self) -> &'static str {
        if self == Self::Full { "state_full" } else { "state_inconsistent" }
    }
}

impl fmt::Display for Damage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Empty => "the state is empty; to start a run, pass no state at all",
            Self::Foreign => "the state does not start with Curbline's tag",
            Self::Oversized => "the state is larger than the limit of 120 KiB",
            Self::Newer => "the state is damaged, or from a newer format: a newer release wrote it",
            Self::Checksum => "the state is damaged or cut short: its checksum does not match",
            Self::Contents => "the state has a valid checksum and impossible contents",
            Self::Unsigned => "the state is not signed, and the policy requires a signature",
            Self::Forged => "the state's signature does not match this key and run id",
            Self::Full => "the state would grow past the limit of 120 KiB",
            Self::NoKey => {
                "the state is signed, and the policy has no key to check or renew the signature"
            }
        })
    }
}

impl From<Damage> for Error {
    fn from(damage: Damage) -> Self {
        Problem::new(damage.code(), damage.to_string()).at("state").into()
    }
}

/// How a blob that opened is signed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Seal {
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

fn unseal<'a>(
    signing: Option<&Signing>,
    sealed: &'a [u8],
    signed: bool,
) -> Result<(&'a [u8], Seal), Damage> {
    if !signed {
        return if signing.is_some() { Err(Damage::Unsigned) } else { Ok((sealed, Seal::Current)) };
    }
    let (bytes, signature) = sealed.split_last_chunk::<32>().ok_or(Damage::Contents)?;
    let Some(signing) = signing else {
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

/// A blob whose checksum and signature hold.
pub(crate) struct Envelope<'a> {
    pub(crate) version: u8,
    pub(crate) revision: u64,
    pub(crate) seal: Seal,
    pub(crate) body: &'a [u8],
}

impl<'a> Envelope<'a> {
    pub(crate) fn open(blob: &'a [u8], signing: Option<&Signing>) -> Result<Self, Damage> {
        if blob.is_empty() {
            return Err(Damage::Empty);
        }
        let &[version, signed, ..] = blob.strip_prefix(&TAG).ok_or(Damage::Foreign)? else {
            return Err(Damage::Checksum);
        };
        if !(1..=FORMAT_VERSION).contains(&version) {
            return Err(Damage::Newer);
        }
        if blob.len() > STATE_BYTES {
            return Err(Damage::Oversized);
        }
        let (sealed, checksum) = blob.split_last_chunk().ok_or(Damage::Checksum)?;
        if hash::quick(sealed) != u64::from_le_bytes(*checksum) || signed > 1 {
            return Err(Damage::Checksum);
        }
        let (bytes, seal) = unseal(signing, sealed, signed == 1)?;
        let (&[_, _, _, _, _, _, revision @ ..], body) =
            bytes.split_first_chunk::<HEADER_BYTES>().ok_or(Damage::Contents)?;
        Ok(Self { version, revision: u64::from_le_bytes(revision), seal, body })
    }

    /// Whether it must be written anew even if the state does not change.
    pub(crate) fn is_outdated(&self) -> bool {
        self.version != FORMAT_VERSION || self.seal == Seal::PreviousKey
    }
}

/// The blob that follows `before`, with the body that `write` appends. `None` when `before` will do.
pub(crate) fn seal(
    before: Option<&Envelope<'_>>,
    signing: Option<&Signing>,
    write: &dyn Fn(&mut Vec<u8>),
) -> Option<Vec<u8>> {
    /// Room for the header, the signature, and what one operation usually adds.
    const SPARE_BYTES: usize = 512;
    let (revision, body) = before.map_or((0, &[][..]), |before| (before.revision, before.body));
    let mut blob = Vec::with_capacity(body.len().saturating_add(SPARE_BYTES));
    blob.extend_from_slice(&TAG);
    blob.extend_from_slice(&[FORMAT_VERSION, signing.is_some().into()]);
    blob.extend_from_slice(&revision.saturating_add(1).to_le_bytes());
    write(&mut blob);
    if before.is_some_and(|before| !before.is_outdated()) && blob.get(HEADER_BYTES..) == Some(body)
    {
        return None;
    }
    if let Some(mac) = signing.and_then(|signing| mac(&signing.key, signing, &blob)) {
        blob.extend_from_slice(&mac.finalize().into_bytes());
    }
    blob.extend_from_slice(&hash::quick(&blob).to_le_bytes());
    Some(blob)
}
