//! Stores a digest in one piece, where serde would take an array byte by byte.

use serde::{Deserialize, Deserializer, Serializer, de};

use crate::base::hash::Digest;

pub(crate) fn serialize<S: Serializer>(digest: &Digest, to: S) -> Result<S::Ok, S::Error> {
    to.serialize_bytes(digest)
}

pub(crate) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Digest, D::Error> {
    <&[u8]>::deserialize(from)?
        .try_into()
        .map_err(|_| de::Error::custom("a digest has the wrong length"))
}
