//! Finds the value that belongs to a secret's name, and judges whether it is a literal.
//!
//! `password=hunter2` and `password=self.password` differ only in the value, so that is where
//! configuration is told from source code.

use super::names::{self, Name};
use super::{MASK, Masks};
use crate::text::lexicon::{code, listed};
use crate::text::scan::{
    Scan, among, is_alnum, is_blank, is_digit, is_letter, is_name, is_quoting, is_word, switches,
};

/// A value is judged by this many of its first bytes, which keeps the scan linear.
const JUDGED: usize = 96;

/// How a name and its value are joined.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Joint {
    /// `name=value`: an environment, a query string, a keyword argument.
    Tight,
    /// `name = value`: an INI file, or far more often an assignment.
    Spaced,
    /// `name: value`: YAML, a header, a type, a sentence.
    Colon,
    /// `--name value` and `Bearer value`.
    Space,
}

/// A name with its surroundings.
struct Entry<'a> {
    name: Name,
    spelling: &'a [u8],
    before: &'a [u8],
    /// The quote that closes the name, if any.
    quote: &'a [u8],
    joint: Joint,
}

/// Masks the value of the name that `from` starts with, if it is a secret.
pub(super) fn after_name<'a>(masks: &mut Masks<'a>, before: &'a [u8], from: &'a [u8]) {
    let (spelling, rest) = from.span(is_name);
    if spelling == b"curl" {
        return curl_user(masks, rest);
    }
    let (quote, rest) = rest.span(is_quoting);
    let (gap, rest) = rest.after(b"]").filter(|_| !quote.is_empty()).unwrap_or(rest).span(is_blank);
    let (joint, value) = match rest {
        [b'=', b'=' | b'~', ..] | [b':', b':', ..] => return,
        [b'=', b'>', value @ ..] | [b':', b'=', value @ ..] => (Joint::Spaced, value),
        [b'=', value @ ..] if gap.is_empty() && value.after(b" \t").is_none() => {
            (Joint::Tight, value)
        }
        [b'=', value @ ..] if !gap.is_empty() => (Joint::Spaced, value),
        [b':', value @ ..] => (Joint::Colon, value),
        [b'>', value @ ..] if before.ends_with(b"<") => return element(masks, spelling, value),
        // An argument vector: `"--password", "value"`.
        [b',', value @ ..] if spelling.starts_with(b"--") && !quote.is_empty() => {
            (Joint::Space, value)
        }
        _ if !gap.is_empty() && quote.is_empty() => {
            if spelling.eq_ignore_ascii_case(b"bearer") {
                return credential(masks, rest, false);
            }
            if !spelling.starts_with(b"-") {
                return;
            }
            (Joint::Space, rest)
        }
        _ => return,
    };
    let spelling = spelling.span(|byte| byte == b'-').1;
    let name = match names::classify(spelling) {
        // `API key: …` in prose.
        Some(Name::Doubtful) if before.tail(4).eq_ignore_ascii_case(b"api ") => Name::Credential,
        Some(name) => name,
        None => return,
    };
    Entry { name, spelling, before, quote, joint }.mask(masks, value.span(is_blank).1);
}

impl<'a> Entry<'a> {
    fn mask(&self, masks: &mut Masks<'a>, value: &'a [u8]) {
        let in_json = self.joint == Joint::Colon && !self.quote.is_empty();
        let value = if in_json { value.trim_ascii_start() } else { value };
        let item = value.after(b"[").filter(|_| in_json).map(<[u8]>::trim_ascii_start);
        if let Some(mut rest) = item {
            while let Some(next) = self.quoted(masks, rest).and_then(|rest| rest.after(b",")) {
                rest = next.trim_ascii_start();
            }
        } else if self.quoted(masks, value).is_none() {
            self.bare(masks, value);
        }
    }

    /// Masks a string literal, and returns what follows it. `None` when `value` is not one.
    fn quoted(&self, masks: &mut Masks<'a>, value: &'a [u8]) -> Option<&'a [u8]> {
        let (escapes, rest) = value.after(b"bu").unwrap_or(value).span(|byte| byte == b'\\');
        let (&quote, inside) = rest.split_first().filter(|(quote, _)| among(**quote, b"\"'"))?;
        // In `"password=" + x` and `["password=","x"]` the quote ends a string.
        let next = inside.span(is_blank).1;
        if next.after(b",:+%)]};\r\n").is_some_and(|rest| {
            !rest.continues_word() || next.len() < inside.len() || next.after(b")\r\n").is_some()
        }) && self.quote.is_empty()
        {
            return Some(&[]);
        }
        let (content, rest) = string_content(inside, quote, escapes.len());
        if self.name == Name::Authorization
            && let Some(rest) = after_scheme(inside)
        {
            let skipped = inside.offset_of(rest);
            if !is_placeholder(content.cut(skipped).1) {
                masks.add(rest, content.len().saturating_sub(skipped));
            }
        } else if self.is_secret(content) {
            masks.add(inside, content.len());
        }
        Some(rest)
    }

    fn is_secret(&self, content: &[u8]) -> bool {
        match self.name {
            // `{"key": "PROJ-1"}` is a record's.
            Name::Doubtful if self.quote.is_empty() && is_shouted(content) => self.is_bare_key(),
            name => {
                is_secret_string(name, content)
                    && (self.joint != Joint::Space || !content.starts_with(b"-"))
            }
        }
    }

    fn is_bare_key(&self) -> bool {
        self.spelling.eq_ignore_ascii_case(b"key")
    }

    fn bare(&self, masks: &mut Masks<'a>, from: &'a [u8]) {
        if self.name == Name::Authorization
            && let Some(rest) = after_scheme(from)
        {
            return credential(masks, rest, true);
        }
        if self.joint == Joint::Colon
            && self.name != Name::Doubtful
            && let Some(rest) = from.after(b"|>")
        {
            return block(masks, self.before, rest);
        }
        if self.name == Name::Cookie {
            let pair = from.head(JUDGED).span(|byte| is_name(byte) || byte == b'.');
            if self.joint == Joint::Colon
                && !pair.0.is_empty()
                && pair.1.after(b"=").is_some_and(|value| !is_placeholder(value.head(2)))
            {
                masks.add(from, from.span(|byte| byte >= b' ' && !is_quoting(byte)).0.len());
            }
            return;
        }
        let query = self.before.before(b"?&").is_some();
        let judged = from.head(JUDGED);
        let value = judged.head(bare_length(judged, query));
        if is_placeholder(value) || !self.is_literal(value, from.cut(value.len()).1, query) {
            return;
        }
        if self.joint == Joint::Colon && self.quote.ends_with(b"\"") {
            return masks.add_quoted(from, bare_length(from, query), self.quote);
        }
        masks.add(from, bare_length(from, query));
    }

    /// Whether a value with no quotes is data, and not an expression, a type or a sentence.
    fn is_literal(&self, value: &[u8], rest: &[u8], query: bool) -> bool {
        let (path, beyond) = value.span(|byte| is_word(byte) || byte == b'.');
        let number = value.iter().all(|&byte| is_digit(byte) || byte == b'.');
        if value.after(b"([{<*&!-/~.@\\").is_some() && !looks_made_up(value)
            || value.after(b"([{").is_some()
            || beyond.after(b"([<").is_some() && !(rest.is_empty() && looks_made_up(path))
            || beyond.starts_with(b"->")
            || beyond.starts_with(b"::")
            || beyond.starts_with(b"?.")
            || rest.after(b"\"'").is_some() && listed!(value, "f r rb br")
            || listed!(
                value,
                "none null nil true false undefined yes no str string bytes int bool boolean \
                 number any object optional required await new lambda self this not"
            )
        {
            return false;
        }
        if self.name == Name::Doubtful {
            return is_secret_string(self.name, value)
                || self.is_bare_key()
                    && self.quote.is_empty()
                    && self.joint != Joint::Spaced
                    && (is_shouted(value)
                        || self.joint == Joint::Tight && value.len() >= 6 && switches(value) > 0)
                    && !rest.starts_with(b")");
        }
        if number {
            return self.name == Name::Password && value.len() >= 4 || value.len() >= 8;
        }
        if !self.quote.is_empty() && self.joint != Joint::Tight {
            return is_shouted(value) && self.quote.ends_with(b"\"") && rest.is_empty();
        }
        let identifier = beyond.is_empty() || matches!(beyond, b":" | b"!" | b"?");
        if query
            || looks_made_up(value)
            || !identifier
                && value.len() >= 4
                && (self.joint == Joint::Tight || self.name != Name::Token)
        {
            return true;
        }
        identifier && self.is_literal_word(path, rest)
    }

    /// The hard case: a value that could be a variable.
    fn is_literal_word(&self, word: &[u8], rest: &[u8]) -> bool {
        let word = word.span_back(|byte| byte == b'.').0;
        let (line, indent) = self.before.tail(JUDGED).span_back(is_blank);
        let starts_line = line.is_empty() || line.ends_with(b"\n") || line.ends_with(b"\\n");
        let ends_line =
            matches!(rest.span(is_blank).1, [] | [b'\r' | b'\n' | b'#' | b'"' | b'\'' | b'\\', ..]);
        let in_call = rest.starts_with(b")")
            || rest.starts_with(b",")
                && (self.before.ends_with(b"(") || starts_line && !indent.is_empty());
        let has_digit = word.has(u8::is_ascii_digit);
        let dotted = word.contains(&b'.');
        let passed_on = code(word) == code(self.spelling)
            || !has_digit
                && names::classify(word).is_some()
                && word.contains(&b'_')
                && self.spelling.has(u8::is_ascii_lowercase);
        if word.is_empty()
            || passed_on && self.spelling.has(u8::is_ascii_lowercase) && self.joint != Joint::Colon
            || passed_on && !ends_line
        {
            return false;
        }
        let plain = !dotted && !word.contains(&b'_');
        match self.joint {
            Joint::Tight => {
                let environment = !self.spelling.has(u8::is_ascii_lowercase);
                environment && !in_call
                    || plain && (has_digit || is_shouted(word))
                    || !in_call && (!dotted || has_digit)
            }
            Joint::Spaced => {
                plain && (has_digit || is_shouted(word)) && ends_line
                    || !dotted
                        && self.name != Name::Token
                        && starts_line
                        && indent.is_empty()
                        && ends_line
            }
            // `--token TOKEN` is a usage message, and `--password to log in` a sentence.
            Joint::Space => {
                has_digit
                    || !listed!(
                        word,
                        "to is for and or the option flag argument must was value when if with in on"
                    )
            }
            Joint::Colon if self.name == Name::Token && !starts_line => {
                let lexer =
                    listed!(line.span_back(is_letter).1, "unexpected unknown illegal expected");
                !lexer && plain && (is_shouted(word) || has_digit && word.len() >= 6)
            }
            Joint::Colon => {
                let statement = rest.after(b",;)").is_some();
                plain && is_shouted(word)
                    || !dotted && has_digit && !in_call && word.len() >= 4
                    || !dotted
                        && ends_line
                        && !statement
                        && !listed!(word, "invalid missing expired incorrect denied")
            }
        }
    }
}

/// Whether the content of a string under this name is a secret.
pub(super) fn is_secret_string(name: Name, content: &[u8]) -> bool {
    let judged = content.head(JUDGED);
    if content == MASK.as_bytes() || is_placeholder(content) {
        return false;
    }
    match name {
        Name::Password => {
            !(judged.starts_with(b"/") && judged.cut(1).1.contains(&b'/') && !looks_made_up(judged))
        }
        Name::Credential | Name::Authorization => true,
        Name::Token => content.len() >= 3,
        Name::Cookie => judged.contains(&b'='),
        Name::Doubtful => {
            let uuid = judged.after_shape(b"ffffffff-ffff-").is_some();
            let opaque = judged.iter().all(|&byte| is_name(byte) || among(byte, b"+/=%"));
            content.len() >= 20 && opaque && !uuid && looks_made_up(judged)
        }
    }
}

/// Whether `value` stands in for a secret: `${API_KEY}`, `<token>`, `{{ key }}`, `%s`, `***`.
pub(super) fn is_placeholder(value: &[u8]) -> bool {
    let variable = |name: &[u8]| {
        name.first().is_some_and(|&first| !is_digit(first))
            && name.iter().all(|&byte| is_word(byte))
            && !(name.has(u8::is_ascii_lowercase)
                && (name.has(u8::is_ascii_uppercase) || name.has(u8::is_ascii_digit)))
    };
    match value {
        [b'$', b'{' | b'(', ..] | [b'{', b'{', ..] | [b'#', b'{', ..] | [b'%', b'(', ..] => true,
        [b'<', .., b'>'] | [b'%', b's' | b'r' | b'v' | b'd'] => true,
        [b'{', inner @ .., b'}'] => !inner.head(JUDGED).contains(&b'"'),
        [b'$', name @ ..] | [b'%', name @ .., b'%'] if variable(name) => true,
        _ => {
            let mask = MASK.as_bytes();
            value == mask
                || value == mask.head(mask.len().saturating_sub(1))
                || value.iter().all(|&byte| byte.is_ascii_punctuation() || among(byte, b" xX"))
                || listed!(value, "redacted")
        }
    }
}

/// Whether `value` mixes letters and digits, or cases, as no name does.
pub(super) fn looks_made_up(value: &[u8]) -> bool {
    let case_changes =
        value.windows(2).filter(|pair| matches!(pair, [b'a'..=b'z', b'A'..=b'Z'])).count();
    value.len() >= 8 && switches(value) >= 3 || value.len() >= 20 && case_changes > value.len() / 6
}

fn is_shouted(word: &[u8]) -> bool {
    word.len() >= 4
        && word.iter().all(|&byte| byte.is_ascii_uppercase() || is_digit(byte))
        && word.has(u8::is_ascii_uppercase)
}

/// A string's content, and what follows its closing quote. `escapes` backslashes stood before the
/// opening quote: one in JSON inside a JSON string, three a level deeper.
fn string_content(inside: &[u8], quote: u8, escapes: usize) -> (&[u8], &[u8]) {
    let period = escapes.saturating_add(1).saturating_mul(2);
    let mut slashes = 0_usize;
    let mut end = inside.len();
    for (at, &byte) in inside.iter().enumerate() {
        if byte == quote && slashes.checked_rem(period).is_some_and(|left| left <= escapes) {
            let own = slashes.checked_rem(period).unwrap_or(0);
            let rest = if own == escapes { inside.cut(at).1.cut(1).1 } else { &[] };
            return (inside.head(at.saturating_sub(own)), rest);
        }
        if byte == b'\n' {
            end = at;
            break;
        }
        slashes = if byte == b'\\' { slashes.saturating_add(1) } else { 0 };
    }
    // A string that was cut off may lie within another, whose end must stay.
    (inside.head(end).span(|byte| byte != b'"' && byte != b'\\').0, &[])
}

/// The length of a value with no quotes.
fn bare_length(from: &[u8], query: bool) -> usize {
    let mut depth = 0_usize;
    let mut rest = from;
    while let [byte, next @ ..] = rest {
        match byte {
            ..=b' ' | b'"' | b'\'' | b'`' | b'\\' | b',' | b';' => break,
            b'&' if query || next.head(32).span(is_name).1.after(b"=&").is_some() => break,
            b'#' if query => break,
            b'<' if next.starts_with(b"/") => break,
            b'(' | b'[' | b'{' => depth = depth.saturating_add(1),
            b')' | b']' | b'}' if depth == 0 && !next.continues_word() => break,
            b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        rest = next;
    }
    from.offset_of(rest)
}

/// What follows the scheme in the value of an `Authorization` header.
fn after_scheme(value: &[u8]) -> Option<&[u8]> {
    let (scheme, rest) = value.head(32).span(is_name);
    let known = listed!(
        scheme,
        "bearer basic token digest negotiate ntlm apikey key bot oauth dpop aws4-hmac-sha256"
    );
    (known && rest.starts_with(b" ")).then(|| value.cut(scheme.len()).1.span(is_blank).1)
}

/// Masks what follows a scheme. Outside a header, `Bearer` may be a word in a sentence.
fn credential(masks: &mut Masks<'_>, from: &[u8], in_header: bool) {
    let (token, rest) = from.span(|byte| is_name(byte) || among(byte, b".~+/="));
    let token = token.span_back(|byte| byte == b'.').0;
    let word = token.cut(1).1.iter().all(u8::is_ascii_lowercase) && token.len() < 16;
    let prose = word
        || token.len() < 4
        || listed!(token, "token api_key your_token your_api_key access_token");
    if !is_placeholder(token) && !rest.starts_with(b"(") && (in_header || !prose) {
        masks.add(from, token.len());
    }
}

/// `<password>value</password>`
fn element(masks: &mut Masks<'_>, spelling: &[u8], from: &[u8]) {
    let (content, rest) = from.span(|byte| byte != b'<' && byte != b'\n' && byte != b'"');
    if rest.starts_with(b"</")
        && names::classify(spelling).is_some_and(|name| is_secret_string(name, content))
    {
        masks.add(from, content.len());
    }
}

/// The lines of a YAML block, which are indented further than its key.
fn block(masks: &mut Masks<'_>, before: &[u8], header: &[u8]) {
    let indent = before.span_back(is_blank).1.len();
    let mut rest = header.after(b"-+").unwrap_or(header);
    while let Some((margin, from)) =
        rest.after(b"\r").unwrap_or(rest).after(b"\n").map(|line| line.span(is_blank))
        && margin.len() > indent
    {
        let line;
        (line, rest) = from.span(|byte| byte != b'\n' && byte != b'\r');
        if !is_placeholder(line) {
            masks.add(from, line.len());
        }
    }
}

/// `curl -u name:password`
fn curl_user(masks: &mut Masks<'_>, line: &[u8]) {
    let mut rest = line;
    for _ in 0..12 {
        let (word, next) = rest.span(is_blank).1.head(200).span(|byte| byte > b' ');
        let next = rest.span(is_blank).1.cut(word.len()).1.head(if next.is_empty() {
            0
        } else {
            usize::MAX
        });
        if word == b"-u" || word == b"--user" {
            let user = next.span(|byte| is_blank(byte) || is_quoting(byte)).1;
            if let Some(from) =
                user.span(|byte| is_alnum(byte) || among(byte, b"_-.@")).1.after(b":")
            {
                let password = from.span(|byte| byte > b' ' && !is_quoting(byte)).0;
                masks.add(from, if is_placeholder(password) { 0 } else { password.len() });
            }
            return;
        }
        rest = next;
    }
}
