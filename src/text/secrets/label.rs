//! Strings that speak of a secret and are none: a form's label in any language, a message, the
//! name of a constant, a lexer's token, a coin.

use super::entry::{Entry, Joint};
use super::literal::JUDGED;
use super::names::{self, Name};
use crate::text::lexicon::{code, listed};
use crate::text::scan::{Scan, among, is_letter, last_word};

/// How the word for a password starts, less a first letter that may be a capital.
const PASSWORD: &str = "assword|asswor|ennwort|ot de passe|ots de passe|ontraseñ|ontrasen|lave|enha|\
    alavra-passe|achtwoord|ösenord|assord|dgangskode|alasana|asł|eslo|elszó|arol|ifre|ozink|ata sandi|\
    ata laluan|laptažod|ật khẩu|арол|озинк|ωδικ|密码|密碼|口令|パスワード|비밀번호|암호|סיסמ|مرور|رمز|पासवर्ड|รหัสผ่าน";

impl Entry<'_> {
    /// Whether a string under this name only speaks of a secret.
    pub(super) fn is_label(&self, content: &[u8]) -> bool {
        // On a command line, in a query and in an environment, nothing is being described.
        if self.name == Name::Declared
            || self.joint == Joint::Flag
            || self.in_query()
            || self.in_environment()
        {
            return false;
        }
        self.repeats_name(content)
            || self.is_prose(content)
            || self.name == Name::Token && is_symbol(content)
    }

    /// `BadToken = "bad_token"`, or the name of a variable of the environment. One word alone, as
    /// in `JWT_SECRET: "secret"`, is a real default.
    fn repeats_name(&self, content: &[u8]) -> bool {
        if content.len() > JUDGED
            || !content.iter().all(|&byte| is_letter(byte) || among(byte, b"_-. "))
        {
            return false;
        }
        let is_compound = !last_word(content).0.is_empty() || self.name == Name::Authorization;
        let is_variable = content.contains(&b'_')
            && !content.has(u8::is_ascii_lowercase)
            && code(last_word(content).1) == code(last_word(self.spelling).1)
            && self.name != Name::Password;
        is_variable
            || is_compound
                && names::endings(self.spelling).any(|ending| code(ending) == code(content))
    }

    /// Words as they are written for people, that are about a password or cannot be a key.
    fn is_prose(&self, content: &[u8]) -> bool {
        let judged = content.head(2 * JUDGED);
        let is_sentence = judged.contains(&b' ');
        let is_capitalised = matches!(judged, [b'A'..=b'Z', b'a'..=b'z' | b' ' | b'\'' | b'\\' | 0x80..=0xff, ..] | [0x80..=0xff, ..] | [b'\\', b'u', ..]);
        // A number stands alone in a sentence, and is joined to letters in a password.
        let is_written = |word: &[u8]| {
            let word =
                word.span_back(|byte| among(byte, b".,:") || is_sentence && among(byte, b"!?")).0;
            let is_plain =
                |&byte: &u8| byte.is_ascii_lowercase() || !byte.is_ascii() || among(byte, b"-'");
            word.cut(1).1.iter().all(is_plain)
                && !word.head(1).has(|byte| byte.is_ascii_digit() || among(*byte, b"!#$%&*@^_"))
                || is_sentence
                    && !(word.has(u8::is_ascii_digit) && word.has(u8::is_ascii_lowercase))
        };
        if !is_capitalised || !judged.split(|&byte| byte == b' ').all(is_written) {
            return false;
        }
        if self.name != Name::Password {
            return is_sentence && self.name != Name::Authorization
                || !judged.is_ascii()
                    && !judged.has(u8::is_ascii_alphabetic)
                    && !content.has(|&byte| byte == 0xf0);
        }
        let is_of_a_form = listed!(
            last_word(last_word(self.spelling).0).1,
            "confirm forgot forgotten forget reset change enter repeat retype show hide wrong invalid incorrect weak your"
        );
        is_of_a_form && (is_sentence || !judged.is_ascii()) || names_a_password(judged)
    }
}

fn names_a_password(text: &[u8]) -> bool {
    PASSWORD.split('|').map(str::as_bytes).any(|stem| {
        text.windows(stem.len()).enumerate().any(|(at, found)| {
            // In Latin letters, one letter of the word comes before the stem, and an ending after it.
            let letters = |text: &[u8]| text.span(is_letter).0.len();
            found == stem
                && (!stem.is_ascii()
                    || text.head(at).span_back(is_letter).1.len() <= 1
                        && letters(text.cut(at).1.cut(stem.len()).1) <= 3)
        })
    })
}

/// A coin such as `USDC` or `stETH`, a lexer's `keyword.operator`, or the colour that it is shown in.
fn is_symbol(content: &[u8]) -> bool {
    let is_coin = content.len() <= 6
        && content.iter().all(|&byte| is_letter(byte))
        && content.tail(2).iter().all(u8::is_ascii_uppercase);
    let (kind, rest) = content.head(JUDGED).span(is_letter);
    let is_colour = content.after_shape(b"#ffffff") == Some(&[]);
    is_coin
        || is_colour
        || rest.iter().all(|&byte| byte.is_ascii_lowercase() || among(byte, b".-"))
            && (rest.is_empty() || rest.starts_with(b"."))
            && listed!(
                kind,
                "comment constant delimiter entity identifier invalid keyword literal meta name number \
                 operator paren punctuation regexp storage string support tag text type variable whitespace"
            )
}
