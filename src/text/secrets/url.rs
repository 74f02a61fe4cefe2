//! The secret that is part of a URL: the password before the host.

use super::{MASK, Masks, literal};
use crate::text::scan::{Scan, among, is_name};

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
    if rest.starts_with(b"//") || !after_port.0.is_empty() && after_port.1.after(b"/?#,'").is_some()
    {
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
    if !more.starts_with(b"@") {
        return;
    }
    let host = more.span(|byte| in_url(byte) && !among(byte, b"/?',)")).0;
    let length =
        first.len().saturating_add(host.iter().rposition(|&byte| byte == b'@').unwrap_or(0));
    let on_the_web = scheme.before(b"s").unwrap_or(scheme).ends_with(b"http");
    let password = rest.head(length);
    if !(literal::is_placeholder(password) || on_the_web && literal::is_example(password)) {
        masks.add(rest, length);
    }
}
