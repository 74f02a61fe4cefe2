//! Hosts, read as a browser reads them.
//!
//! `https://ours.example@evil.test`, `EVIL.test.:443` and `http://2130706433` each name another
//! host than a search of their text would find.

use std::fmt;
use std::net::Ipv6Addr;

use super::path::{has_drive, percent_decoded, shown};
use super::{Run, is_unknown};
use crate::text::lexicon::spelled_in;

/// The schemes after which a browser takes any number of slashes, or backslashes.
const WEB_SCHEMES: &str = "http https ws wss ftp";
/// Longer than any scheme in use, such as `postgresql+psycopg2`.
const SCHEME_BYTES: usize = 32;

/// A machine that a call names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Host {
    /// In lower case with no final dot, or an address in its usual form.
    name: String,
    port: Option<u16>,
    /// The command that names it.
    pub(crate) run: Option<Run>,
}

impl Host {
    pub(super) fn unknown() -> Self {
        Self { name: "\0".into(), port: None, run: None }
    }

    /// The host of `text`, if that is a URL with one.
    pub(crate) fn of_url(text: &str) -> Option<Self> {
        let text = text.trim_start_matches(|c| c <= ' ' && c != '\0');
        let colon = text.bytes().take(SCHEME_BYTES).position(|byte| byte == b':')?;
        let (scheme, rest) = text.split_at_checked(colon)?;
        let scheme = scheme.replace(['\t', '\n', '\r'], "").to_ascii_lowercase();
        let (rest, is_web) = (rest.get(1..)?, spelled_in(WEB_SCHEMES, &scheme));
        let is_scheme = scheme.len() > 1
            && scheme.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-.\0_".contains(&byte));
        let rest = match &*scheme {
            "jdbc" | "blob" | "view-source" => {
                let inner = rest
                    .split(':')
                    .next()
                    .filter(|inner| !spelled_in("jdbc blob view-source", inner));
                return inner.and_then(|_| Self::of_url(rest));
            }
            // What follows these is a file or a bucket.
            "file" | "sqlite" | "unix" | "s3" | "gs" => return None,
            _ if is_web && !rest.starts_with(' ') => {
                rest.trim_start_matches(['/', '\\', '\t', '\n', '\r'])
            }
            _ if is_scheme => rest.strip_prefix("//")?,
            _ => return None,
        };
        let authority =
            rest.split(|c| matches!(c, '/' | '?' | '#') || (is_web && c == '\\')).next()?;
        Self::of_authority(authority)
    }

    /// The host of a URL whose scheme may be left out, or of `user@host:port`.
    pub(crate) fn of_address(text: &str) -> Option<Self> {
        if text.contains("://") {
            let host = Self::of_url(text);
            if host.is_some() || text.split('/').next().is_some_and(|start| start.ends_with(':')) {
                return host;
            }
        }
        if text
            .split_once(':')
            .is_some_and(|(start, _)| spelled_in("about data mailto javascript", start))
        {
            return None;
        }
        let bare = || text.trim_start().trim_start_matches("//").split(['/', '?', '#']).next();
        Self::of_url(text).or_else(|| Self::of_authority(bare()?))
    }

    /// The host of a URL, or of `user@host:path` as `scp` and `git` take it.
    pub(super) fn of_remote(text: &str) -> Option<Self> {
        if text.contains("://") || has_drive(text) {
            return Self::of_url(text);
        }
        let end = text.find("]:").map(|at| at.saturating_add(1)).or(text.find(':'))?;
        Self::of_authority(text.get(..end).filter(|host| !host.contains('/'))?)
    }

    fn of_authority(authority: &str) -> Option<Self> {
        let authority = authority.replace(['\t', '\n', '\r'], "");
        let address = authority.rsplit('@').next()?.trim_end();
        let (name, port) = match address.strip_prefix('[') {
            Some(rest) => rest.split_once(']').unwrap_or((address, "")),
            None if address.parse::<Ipv6Addr>().is_ok() => (address, ""),
            None => address.split_once(':').unwrap_or((address, "")),
        };
        let name = canonical(name).filter(|_| !is_unknown(address));
        // What cannot be read may still lead somewhere, for a client that reads it otherwise.
        let name = name.unwrap_or_else(|| ["\0", address.trim_start_matches('\0')].concat());
        let port = port.trim_start_matches(':').parse().ok();
        (!address.is_empty()).then_some(Self { name, port, run: None })
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.name
    }

    /// Its name, and the port if one is given.
    pub(crate) fn with_port(&self) -> String {
        self.port.map_or_else(|| self.name.clone(), |port| format!("{}:{port}", self.name))
    }

    pub(crate) fn is_known(&self) -> bool {
        !is_unknown(&self.name)
    }
}

impl fmt::Display for Host {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&shown(&self.name))
    }
}

/// `None` when it is no name or address.
fn canonical(name: &str) -> Option<String> {
    if name.contains(':') {
        let address: Ipv6Addr = name.split('%').next()?.parse().ok()?;
        return Some(address.to_canonical().to_string());
    }
    let folded = percent_decoded(name).chars().filter_map(fold).collect::<String>();
    let name = folded.strip_suffix('.').unwrap_or(&folded);
    let is_plain =
        |byte: u8| byte.is_ascii_alphanumeric() || b"-._".contains(&byte) || byte >= 0x80;
    match ipv4(name) {
        Some(address) => Some(std::net::Ipv4Addr::from(address).to_string()),
        None => (!name.is_empty() && name.bytes().all(is_plain)).then(|| name.to_owned()),
    }
}

/// The commonest of the mappings that a browser makes in a name.
fn fold(letter: char) -> Option<char> {
    let code = u32::from(letter);
    let plain = match code {
        0xAD | 0x200B | 0x2060 | 0xFE00..=0xFE0F | 0xFEFF => return None,
        0x3002 | 0xFF61 => '.'.into(),
        // Full-width and circled letters.
        0xFF01..=0xFF5E => code.wrapping_sub(0xFEE0),
        0x24B6..=0x24E9 => (code.wrapping_sub(0x24B6) % 26).wrapping_add('a'.into()),
        _ => code,
    };
    char::from_u32(plain).map(|letter| letter.to_ascii_lowercase())
}

/// An address of one to four numbers, each decimal, octal or hexadecimal.
pub(crate) fn ipv4(name: &str) -> Option<u32> {
    let (mut address, mut bits_left) = (0_u64, 32_u32);
    let mut parts = name.split('.').peekable();
    while let Some(part) = parts.next() {
        let (digits, radix) = match part.strip_prefix("0x") {
            Some("") => ("0", 16),
            Some(digits) => (digits, 16),
            None => (part, if part.starts_with('0') { 8 } else { 10 }),
        };
        let number =
            u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?;
        let bits = if parts.peek().is_some() { 8 } else { bits_left };
        bits_left = bits_left.checked_sub(bits).filter(|_| bits > 0 && number >> bits == 0)?;
        address |= number << bits_left;
    }
    u32::try_from(address).ok()
}

/// The URLs in prose or code.
pub(crate) fn urls_in(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| c.is_whitespace() || "\"'`<>(),".contains(c));
    words.filter_map(|word| {
        let before = word.get(..word.find("://")?)?;
        let start = before.trim_end_matches(|c: char| c.is_ascii_alphabetic()).len();
        Some(word.get(start..)?.trim_end_matches([';', '!']))
    })
}
