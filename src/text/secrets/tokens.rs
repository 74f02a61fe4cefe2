//! Credentials that announce themselves: the prefixes that their issuers publish, and JWTs.

use super::Masks;
use crate::text::scan::{Scan, is_alnum, is_name, switches};

/// No word starts like these, so ten more bytes are enough.
#[rustfmt::skip]
const SURE: &[&str] = &[
    "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "xoxb-", "xoxa-", "xoxp-",
    "xoxr-", "xoxs-", "xoxe-", "xoxc-", "xapp-", "sk_live_", "sk_test_", "rk_live_", "rk_test_",
    "whsec_", "shpat_", "dckr_pat_", "dop_v1_", "GOCSPX-", "pypi-AgE", "ya29.", "sk-ant-", "sk-proj-",
];
/// Names start like these too (`npm_config_registry`), so the rest must look made up.
const LIKELY: &[&str] = &["npm_", "hf_", "gsk_", "xai-", "sk_", "AIza", "SG."];

/// Masks the token that `from` starts with, or that follows a `-` or `_` in its first name.
pub(super) fn known(masks: &mut Masks<'_>, from: &[u8]) {
    let mut rest = from;
    // A token may be joined to a label, as in `backup-ghp_…`, but not at any depth.
    for depth in 0..4 {
        if let Some(length) = token(rest, depth == 0) {
            return masks.add(rest, length);
        }
        match rest.span(is_alnum).1.after(b"-_") {
            Some(next) => rest = next,
            None => break,
        }
    }
}

/// The length of the token that `from` starts with.
fn token(from: &[u8], starts_name: bool) -> Option<usize> {
    // This spares nearly every name the lists.
    from.after(b"AGSdeghnprswxy")?;
    from.get(..13).filter(|start| start.iter().all(|&byte| is_name(byte) || byte == b'.'))?;
    if from.starts_with(b"eyJ") {
        return jwt(from);
    }
    if from.starts_with(b"AKIA") || from.starts_with(b"ASIA") {
        let id = from.span(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit()).0;
        return (id.len() == 20).then_some(id.len());
    }
    let (sure, rest) = match after_any(from, SURE) {
        Some(rest) => (true, rest),
        None => (false, after_any(from, LIKELY).or_else(|| from.strip_prefix(b"sk-"))?),
    };
    let dotted = from.head(from.offset_of(rest)).ends_with(b".");
    let (first, more) = rest.span(is_name);
    let second = more.after(b".").filter(|more| dotted && more.continues_word());
    let body = second.map_or(first, |second| rest.head(rest.offset_of(second.span(is_name).1)));
    let longest = body.split(|&byte| !is_alnum(byte)).map(<[u8]>::len).max().unwrap_or(0);
    let secret = if sure {
        body.len() >= 10
    } else if from.starts_with(b"sk-") && starts_name {
        // `sk-toggleable__label` is a class name in scikit-learn's pages.
        let unbroken = longest == body.len() && longest >= 16;
        longest >= 10 && (unbroken || body.has(u8::is_ascii_uppercase) || switches(body) > 0)
            || body.len() >= 20 && switches(body) >= 4
    } else {
        body.len() >= 20
            && longest >= 12
            && (body.has(u8::is_ascii_uppercase) || switches(body) >= 4)
    };
    secret.then(|| from.offset_of(rest).saturating_add(body.len()))
}

#[inline(never)]
fn after_any<'a>(from: &'a [u8], prefixes: &[&str]) -> Option<&'a [u8]> {
    let mut likely = prefixes
        .iter()
        .map(|prefix| prefix.as_bytes())
        .filter(|prefix| prefix.first() == from.first());
    likely.find_map(|prefix| from.strip_prefix(prefix))
}

/// A header and at least one more part; the signature may have been cut off.
fn jwt(from: &[u8]) -> Option<usize> {
    let (header, rest) = from.span(is_name);
    // The shortest header, `{"alg":"none"}`, is followed by a payload that is JSON too.
    rest.after(b".").filter(|next| header.len() >= 20 || next.starts_with(b"eyJ"))?;
    let token = from.span(|byte| is_name(byte) || byte == b'.').0;
    let token = token.span_back(|byte| byte == b'.').0;
    (token.len() > header.len()).then_some(token.len())
}
