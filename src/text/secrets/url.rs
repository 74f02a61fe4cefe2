//! The secret that is part of a URL: the password before the host.

use super::{MASK, Masks, literal};
use crate::text::scan::{Scan, among, is_name, switches};

/// Tokens that serve as passwords can be long.
const AUTHORITY: usize = 2048;

/// `scheme` ends before `://`, and `from` starts after it.
pub(super) fn password(masks: &mut Masks<'_>, scheme: &[u8], from: &[u8]) {
    if !from
        .head(AUTHORITY)
        .span(|byte| byte > b' ' && byte != b'"' && byte != b'@')
        .1
        .starts_with(b"@")
    {
        return;
    }
    let in_url = |byte| byte > b' ' && !among(byte, b"\"\\<>`");
    let (user, rest) = from.span(|byte| in_url(byte) && !among(byte, b":/?#'[,"));
    let Some(rest) = rest.strip_prefix(MASK.as_bytes()).unwrap_or(rest).after(b":") else {
        // A token may stand in for both, as in `https://TOKEN@github.com`.
        let token = user.span(is_name).0;
        if user.cut(token.len()).1.starts_with(b"@")
            && token.len() >= 20
            && literal::looks_made_up(token)
        {
            masks.add(from, token.len());
        }
        return;
    };
    // People leave `@`, `#` and `/` unescaped in passwords. After a port, though, a path starts.
    let after_port = rest.span(|byte| byte.is_ascii_digit());
    let has_port = !after_port.0.is_empty() && after_port.1.after(b"/?#,'").is_some();
    let on_the_web = scheme.before(b"s").unwrap_or(scheme).ends_with(b"http");
    if rest.starts_with(b"//") || has_port && (on_the_web || user.contains(&b'.')) {
        return;
    }
    let mut more = rest;
    while let [byte, next @ ..] = more
        && in_url(*byte)
        && *byte != b'@'
        && !more.starts_with(b"://")
    {
        more = next;
    }
    let first = rest.head(rest.offset_of(more));
    let is_path = has_port && (switches(first) < 2 || first.contains(&b'='));
    if !more.starts_with(b"@") || is_path {
        return;
    }
    let host = more.span(|byte| in_url(byte) && !among(byte, b"/?',")).0;
    let length =
        first.len().saturating_add(host.iter().rposition(|&byte| byte == b'@').unwrap_or(0));
    let password = rest.head(length);
    if !(literal::is_placeholder(password) || on_the_web && literal::is_example(password)) {
        masks.add(rest, length);
    }
}

/// Go's `ann:password@tcp(db:3306)`, which has no scheme. `before` ends at the `@`.
pub(super) fn before_address(masks: &mut Masks<'_>, before: &[u8]) {
    let unmasked = before.cut(masks.end()).1.tail(128);
    let (user, password) = unmasked.span_back(|byte| byte > b' ' && !among(byte, b":\"'`\\"));
    if user.ends_with(b":") && !literal::is_placeholder(password) {
        masks.add(masks.text.cut(before.offset_of(password)).1, password.len());
    }
}

/// The `scott/password@db` that follows `jdbc:oracle:thin:`.
pub(super) fn after_driver(masks: &mut Masks<'_>, from: &[u8]) {
    let Some(from) = from.span(is_name).1.after(b"/") else { return };
    let (password, rest) = from.head(128).span(|byte| byte > b' ' && !among(byte, b"@\"'\\"));
    if rest.starts_with(b"@") && !literal::is_placeholder(password) {
        masks.add(from, password.len());
    }
}
