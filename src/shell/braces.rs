//! Brace expansion, by which `{rm,-rf,x}` is a command and `a.{c,h}` two files.

use std::borrow::Cow;

use super::Word;
use super::parser::Parser;

impl<'a> Parser<'a, '_> {
    /// Appends the words that `word` expands to.
    pub(super) fn expand_braces(&mut self, word: Word<'a>, out: &mut Vec<Word<'a>>) {
        let mut waiting = vec![word];
        while let Some(word) = waiting.pop() {
            let Some((before, choices, after)) = first_group(&word) else {
                out.extend(Some(word).filter(|word| !word.is_empty()));
                continue;
            };
            for choice in choices.iter().rev() {
                self.count_token();
                if !self.spend(word.len()) {
                    return;
                }
                waiting.push(Cow::Owned([before, choice, after].concat()));
            }
        }
    }
}

/// Splits around the first innermost `{a,b}` or `{a..c}`. Nested groups then yield some words
/// twice, which changes no answer.
pub(crate) fn first_group(word: &str) -> Option<(&str, Vec<&str>, &str)> {
    const LETTERS: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    let mut open = None;
    for (at, byte) in word.bytes().enumerate() {
        if byte == b'{' {
            open = Some(at);
        } else if byte == b'}'
            && let Some(open) = open.take()
        {
            let inner = word.get(open.saturating_add(1)..at)?;
            let choices = match inner.as_bytes() {
                [from @ b'A'..=b'z', b'.', b'.', to @ b'A'..=b'z'] => LETTERS
                    .matches(|c| (*from.min(to)..=*from.max(to)).contains(&(c as u8)))
                    .collect(),
                bytes if bytes.contains(&b',') => inner.split(',').collect(),
                _ => continue,
            };
            return Some((word.get(..open)?, choices, word.get(at.saturating_add(1)..)?));
        }
    }
    None
}
