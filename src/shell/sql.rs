//! The statements that a database client is given, as commands of the program `sql`.
//!
//! So the rule `sql DROP` holds for `psql -c`, `mysql -e` and a here-document alike, and not for a
//! query that only has the word in a string or a comment.

use std::borrow::Cow;

use super::parser::Parser;
use super::word::is_name_byte;

/// The words of a statement that are kept. Of the later ones, only `DROP` and `WHERE` are.
const KEPT_WORDS: usize = 6;

impl Parser<'_, '_> {
    pub(super) fn statements(&mut self, mut text: &str) {
        let first = self.mark();
        let mut words = vec![Cow::Borrowed("sql")];
        while !self.shared.script.past_limits {
            let past = |skip: usize, end: &str| Some(text.get(skip..)?.split_once(end)?.1);
            let rest = match text.as_bytes() {
                [] | [b';', ..] => {
                    if words.len() > 1 {
                        self.count_token();
                        self.push(std::mem::replace(&mut words, vec![Cow::Borrowed("sql")]));
                    }
                    let Some(rest) = text.get(1..) else { break };
                    Some(rest)
                }
                // A backslash starts one of the client's own commands.
                [b'-', b'-', ..] | [b'\\', ..] => past(1, "\n"),
                [b'.' | b'#', ..] if words.len() == 1 => past(1, "\n"),
                [b'/', b'*', ..] => past(2, "*/"),
                [b'\'', ..] => past(1, "'"),
                bytes => {
                    let length = bytes.iter().take_while(|byte| is_name_byte(**byte)).count();
                    let word = text.get(..length).unwrap_or("").to_ascii_uppercase();
                    let is_telling = matches!(&*word, "DROP" | "WHERE")
                        && !words.iter().any(|known| *known == word);
                    if length > 0 && (words.len() <= KEPT_WORDS || is_telling) {
                        words.push(Cow::Owned(word));
                    }
                    text.get(text.ceil_char_boundary(length.max(1))..)
                }
            };
            text = rest.unwrap_or("");
        }
        self.hide(first..self.mark());
    }
}
