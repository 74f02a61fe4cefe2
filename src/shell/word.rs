//! Words: quoting, and the expansions inside which more commands hide.

use std::borrow::Cow;

use super::parser::{Context, Parser};
use super::path::has_drive;
use super::{UNKNOWN, Word};
use crate::text::lexicon::spelled_in;

/// How far ahead the `))` of an arithmetic expression is looked for.
const ARITHMETIC_BYTES: usize = 256;
/// The longest path that Windows takes by default.
const WINDOWS_PATH_BYTES: usize = 260;

/// A word without its quotes.
#[derive(Default)]
pub(super) struct Token<'a> {
    pub(super) text: Word<'a>,
    pub(super) quoted: bool,
    /// It has a `{` outside quotes.
    pub(super) braced: bool,
}

/// The bytes that end a run of plain text outside quotes.
static SPECIAL: [bool; 256] = {
    let mut table = [false; 256];
    let mut special: &[u8] = b" \t\r\n;&|()<>'\"\\$`{*?[";
    while let [byte, rest @ ..] = special {
        #[expect(clippy::indexing_slicing, reason = "a byte is below 256")]
        {
            table[*byte as usize] = true;
        }
        special = rest;
    }
    table
};

pub(super) fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

impl<'a> Parser<'a, '_> {
    /// The next word, unless an operator or the end comes first.
    pub(super) fn word(&mut self) -> Option<Token<'a>> {
        self.skip_blanks();
        let start = self.at;
        let mut token = Token::default();
        let (mut is_loose, mut has_backslash) = (false, false);
        loop {
            let plain = |byte: &&u8| SPECIAL.get(usize::from(**byte)) == Some(&false);
            self.take(self.rest().iter().take_while(plain).count(), &mut token.text);
            match self.rest() {
                [b'{', ..] => {
                    token.braced = true;
                    self.take(1, &mut token.text);
                }
                [b'*' | b'?' | b'[', ..] => {
                    is_loose = true;
                    self.take(1, &mut token.text);
                }
                [b'\\', b'\n', ..] => self.advance(2),
                [b'\\', next, ..] if *next != b' ' && self.is_windows_path(start, &token.text) => {
                    self.take(1, &mut token.text);
                }
                [b'\\', rest @ ..] => {
                    token.quoted = true;
                    has_backslash |= rest.first().is_some_and(|b| is_name_byte(*b) || *b == b'.');
                    self.advance(1);
                    self.take_char(&mut token.text);
                }
                [b'\'', ..] => {
                    token.quoted = true;
                    self.single_quoted(&mut token.text);
                }
                [b'"', ..] | [b'$', b'"', ..] => {
                    token.quoted = true;
                    self.eat("$");
                    self.advance(1);
                    self.expanding(Some(b'"'), &mut token.text);
                }
                [b'$', b'\'', ..] => {
                    token.quoted = true;
                    self.ansi_quoted(&mut token.text);
                }
                [b'$' | b'`', ..] => {
                    is_loose = true;
                    self.expansion(false, &mut token.text);
                }
                [b'<' | b'>', b'(', ..] => {
                    self.advance(2);
                    self.substitution();
                    token.text.to_mut().push_str("/dev/fd/\0");
                }
                _ if self.at == start => return None,
                _ => {
                    self.count_token();
                    if is_loose || has_backslash {
                        let raw = has_backslash.then(|| self.slice(start..self.at));
                        let raw = raw.filter(|raw| !raw.starts_with('\\'));
                        self.note_spelling(&token.text, is_loose, raw);
                    }
                    return Some(token);
                }
            }
        }
    }

    /// Whether the word from `start` has a drive or names a Windows program, so that its
    /// backslashes part folders.
    fn is_windows_path(&self, start: usize, so_far: &str) -> bool {
        let raw = crate::text::head(self.text.get(start..).unwrap_or(""), WINDOWS_PATH_BYTES);
        let ending = || raw.split([' ', '\n', ';']).next()?.rsplit_once('.');
        has_drive(raw)
            || ((1..WINDOWS_PATH_BYTES).contains(&so_far.len())
                && ending().is_some_and(|(_, end)| spelled_in("exe cmd bat", end)))
    }

    /// Moves the next `length` bytes to `out`, without a copy if they are its first.
    fn take(&mut self, length: usize, out: &mut Word<'a>) {
        if length == 0 {
            return;
        }
        let start = self.at;
        self.advance(length);
        if out.is_empty() {
            *out = self.slice(start..self.at);
        } else {
            out.to_mut().push_str(self.text.get(start..self.at).unwrap_or(""));
        }
    }

    fn take_char(&mut self, out: &mut Word<'a>) {
        let next = self.text.get(self.at..).and_then(|rest| rest.chars().next());
        self.take(next.map_or(self.rest().len().min(1), char::len_utf8), out);
    }

    fn single_quoted(&mut self, out: &mut Word<'a>) {
        self.advance(1);
        self.take(memchr::memchr(b'\'', self.rest()).unwrap_or(self.rest().len()), out);
        self.shared.script.broken |= !self.eat("'");
    }

    /// The text up to an unescaped `quote`, which is consumed.
    fn escaped_until(&mut self, quote: u8) -> Word<'a> {
        let start = self.at;
        loop {
            self.advance(memchr::memchr2(quote, b'\\', self.rest()).unwrap_or(usize::MAX));
            if self.peek() != Some(b'\\') {
                break;
            }
            self.advance(2);
        }
        let text = self.slice(start..self.at);
        self.shared.script.broken |= self.peek().is_none();
        self.advance(1);
        text
    }

    fn ansi_quoted(&mut self, out: &mut Word<'a>) {
        self.advance(2);
        let text = unescape(&self.escaped_until(b'\''));
        // The shell's strings end at a zero byte.
        out.to_mut().push_str(text.split(UNKNOWN).next().unwrap_or(""));
    }

    /// Text in which only expansions are special: up to a closing quote, or a here-document.
    pub(super) fn expanding(&mut self, close: Option<u8>, out: &mut Word<'a>) {
        let quote = close.unwrap_or(b'$');
        loop {
            let plain = |byte: &&u8| !matches!(**byte, b'$' | b'`' | b'\\') && **byte != quote;
            self.take(self.rest().iter().take_while(plain).count(), out);
            match self.rest() {
                [] => return self.shared.script.broken |= close.is_some(),
                [b'$' | b'`', ..] => self.expansion(true, out),
                [b'\\', b'\n', ..] => self.advance(2),
                [b'\\', next, ..] if matches!(next, b'$' | b'`' | b'\\') || *next == quote => {
                    self.advance(1);
                    self.take(1, out);
                }
                [b'\\', ..] => self.take(1, out),
                _ => return self.advance(1),
            }
        }
    }

    /// Reads from a `$` or a backtick.
    fn expansion(&mut self, in_quotes: bool, out: &mut Word<'a>) {
        let mut name = Cow::Borrowed("");
        match self.rest() {
            [b'`', ..] => name = self.backticks(in_quotes),
            [_, b'(', ..] => {
                self.advance(1);
                if !self.arithmetic() {
                    self.advance(1);
                    let first = self.mark();
                    self.substitution();
                    name = self.printed_path(first);
                }
            }
            [_, b'{', ..] => {
                self.advance(2);
                self.name(&mut name);
                let is_plain = spelled_in("HOME TMPDIR", &name) && self.rest().starts_with(b":-")
                    || matches!(self.rest(), [b'}', ..] | [b':', b'?', ..] | [b'[', b'@', ..]);
                self.deeper(&mut |parser| parser.parameter(in_quotes));
                // The value is changed, or the name would run into the text after it.
                if name != "IFS" && (!is_plain || self.peek().is_some_and(is_name_byte)) {
                    name.to_mut().push(UNKNOWN);
                }
            }
            [_, b'$', ..] => {
                self.advance(2);
                name = super::scope::DIGITS.into();
            }
            [_, b'@' | b'*' | b'#' | b'?' | b'-' | b'!', ..] => {
                self.advance(1);
                self.take(1, &mut name);
            }
            [_, next, ..] if is_name_byte(*next) => {
                self.advance(1);
                self.name(&mut name);
            }
            rest => {
                // A continuation may part a `$` from its `(`.
                self.shared.script.opaque |= rest.starts_with(b"$\\\n");
                return self.take(1, out);
            }
        }
        // It splits the word, at places that cannot be known here.
        self.shared.script.opaque |= name == "IFS";
        out.to_mut().push(UNKNOWN);
        out.to_mut().push_str(&name);
    }

    fn name(&mut self, out: &mut Word<'a>) {
        self.take(self.rest().iter().take_while(|byte| is_name_byte(**byte)).count(), out);
    }

    /// The rest of `${name:-default}` and its kin.
    fn parameter(&mut self, in_quotes: bool) {
        // `${ command; }` runs its text in newer shells.
        self.shared.script.opaque |= matches!(self.peek(), Some(b' ' | b'\t' | b'\n' | b'|'));
        self.eat(":");
        let _ = self.eat("-") || self.eat("=") || self.eat("+");
        let mut value = Cow::Borrowed("");
        loop {
            match self.rest() {
                [] => return self.shared.script.broken = true,
                [b'}', ..] => break self.advance(1),
                [b'$' | b'`', ..] => self.expansion(in_quotes, &mut value),
                [b'<' | b'>', b'(', ..] if !in_quotes => {
                    self.advance(2);
                    self.substitution();
                }
                [b'\'', ..] if !in_quotes => self.single_quoted(&mut value),
                [b'"', ..] => {
                    self.advance(1);
                    self.expanding(Some(b'"'), &mut value);
                }
                [first, ..] => {
                    // Shells disagree on whether this one quotes.
                    self.shared.script.opaque |= *first == b'\'';
                    self.eat("\\");
                    self.take_char(&mut value);
                }
            }
        }
        if !value.is_empty() {
            self.shared.script.values.push(value);
        }
    }

    /// Reads on from the `(` of `$(`, `<(` or `>(`.
    fn substitution(&mut self) {
        let (start, outer) = (self.mark(), self.context);
        let waiting = std::mem::take(&mut self.heredocs);
        self.context.in_substitution = true;
        self.subshell();
        self.context = outer;
        self.shared.script.broken |= !std::mem::replace(&mut self.heredocs, waiting).is_empty();
        self.hide(start..self.mark());
    }

    fn backticks(&mut self, in_quotes: bool) -> Word<'a> {
        self.advance(1);
        let mut text = self.escaped_until(b'`');
        if text.contains('\\') {
            let mut plain = String::with_capacity(text.len());
            let mut chars = text.chars().peekable();
            while let Some(next) = chars.next() {
                let escapes = |c: &char| matches!(c, '$' | '`' | '\\') || (in_quotes && *c == '"');
                plain.push(if next == '\\' {
                    chars.next_if(escapes).unwrap_or(next)
                } else {
                    next
                });
            }
            text = Cow::Owned(plain);
        }
        let (start, scope) = (self.mark(), self.shared.scope);
        self.nested(&text, Context { in_substitution: true, ..self.context });
        self.hide(start..self.mark());
        self.shared.scope = scope;
        self.printed_path(start)
    }

    /// Reads `((...))` if it is ahead. `((a) | b)` is two subshells and is left alone.
    pub(super) fn arithmetic(&mut self) -> bool {
        let Some(inner) = self.rest().strip_prefix(b"((") else { return false };
        let mut open = 1_u32;
        let end = inner.iter().take(ARITHMETIC_BYTES).position(|byte| {
            open = match byte {
                b'(' => open.saturating_add(1),
                b')' => open.saturating_sub(1),
                _ => open,
            };
            open == 0
        });
        let Some(end) = end.filter(|end| inner.get(end.saturating_add(1)) == Some(&b')')) else {
            return false;
        };
        self.advance(2);
        let mut text = Cow::Borrowed("");
        self.take(end, &mut text);
        self.advance(2);
        // Two words in a row are no arithmetic, and a plain `sh` would run them.
        self.shared.script.opaque |= text.as_bytes().windows(4).any(|bytes| {
            matches!(bytes, [a, b' ', b, c] if a.is_ascii_alphabetic()
                && (b.is_ascii_alphabetic() || (*b == b'-' && !c.is_ascii_digit() && *c != b' ')))
        });
        self.expand(&text);
        true
    }

    /// Finds the commands in text that is expanded but not split, and returns what is left of it.
    pub(super) fn expand(&mut self, text: &Word<'a>) -> Word<'a> {
        if memchr::memchr3(b'$', b'`', b'\\', text.as_bytes()).is_none() {
            return text.clone();
        }
        let mut out = Cow::Borrowed("");
        if self.spend(text.len()) {
            let mut inner = Parser::new(text, self.shared, self.context);
            inner.deeper(&mut |parser| parser.expanding(None, &mut out));
        }
        out
    }
}

/// Resolves the backslash escapes of `$'...'`, `printf` and `echo -e`.
pub(super) fn unescape(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    while let Some(next) = chars.next() {
        if next != '\\' {
            out.push(next);
            continue;
        }
        let (radix, most, mut code) = match chars.next().unwrap_or('\\') {
            'x' => (16, 2, 0),
            'u' => (16, 4, 0),
            'U' => (16, 8, 0),
            digit @ '0'..='7' => (8, 2, digit.to_digit(8).unwrap_or(0)),
            'n' => (0, 0, 10),
            't' => (0, 0, 9),
            'r' => (0, 0, 13),
            same @ ('\\' | '\'' | '"') => (0, 0, same.into()),
            other => {
                out.push('\\');
                (0, 0, other.into())
            }
        };
        for _ in 0..most {
            let Some(digit) = chars.peek().and_then(|c| c.to_digit(16)).filter(|d| *d < radix)
            else {
                break;
            };
            code = code.saturating_mul(radix).saturating_add(digit);
            chars.next();
        }
        out.push(char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER));
    }
    out
}
