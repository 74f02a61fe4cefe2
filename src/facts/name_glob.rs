//! One part of a path pattern against one part of a path.

use crate::shell::UNKNOWN;

/// How well the two must agree.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Need {
    /// They may be the same name, also on a file system that ignores letter case.
    May,
    Surely,
    SurelyInAnyCase,
}

#[derive(Clone, Copy, PartialEq)]
enum Token<'t> {
    Letter(char),
    /// What is between `[` and `]`.
    OneOf(&'t str),
    AnyLetter,
    AnyText,
}

/// Longer than any useful set of letters. It bounds the search for the `]`.
const SET_BYTES: usize = 128;

fn tokens(mut text: &str, is_glob: bool) -> impl Iterator<Item = Token<'_>> {
    std::iter::from_fn(move || {
        let mut letters = text.chars();
        let letter = letters.next()?;
        text = letters.as_str();
        Some(match letter {
            '*' if is_glob => Token::AnyText,
            '?' if is_glob => Token::AnyLetter,
            '[' if is_glob => {
                let end = text.bytes().take(SET_BYTES).skip(1).position(|byte| byte == b']');
                match end.and_then(|end| text.split_at_checked(end.saturating_add(1))) {
                    Some((set, rest)) => {
                        text = rest.get(1..)?;
                        // A class such as `[[:alpha:]]` is taken for any letter.
                        match text.strip_prefix(']').filter(|_| set.ends_with(':')) {
                            Some(rest) => {
                                text = rest;
                                Token::AnyLetter
                            }
                            None => Token::OneOf(set),
                        }
                    }
                    None => Token::Letter(letter),
                }
            }
            _ => Token::Letter(letter),
        })
    })
}

fn is_in(set: &str, letter: char) -> bool {
    let listed = set.strip_prefix(['!', '^']);
    let mut rest = listed.unwrap_or(set).chars();
    let mut found = false;
    while let Some(from) = rest.next() {
        let is_range = rest.as_str().len() > 1 && rest.as_str().starts_with('-');
        let to = if is_range { rest.nth(1).unwrap_or(from) } else { from };
        found |= (from..=to).contains(&letter);
    }
    found != listed.is_some()
}

/// Whether a token of the pattern, other than `*`, takes one of the name.
fn takes(wanted: Token<'_>, given: Token<'_>, need: Need) -> bool {
    let cases = |letter: char| match need {
        Need::Surely => [letter; 2],
        Need::May | Need::SurelyInAnyCase => {
            [letter.to_ascii_lowercase(), letter.to_ascii_uppercase()]
        }
    };
    match (wanted, given) {
        // So `*[*]*` can excuse what is a glob.
        (Token::OneOf("*"), Token::AnyText) => true,
        (_, Token::Letter(UNKNOWN) | Token::AnyText) => false,
        (Token::AnyLetter, _) => true,
        (Token::Letter(wanted), Token::Letter(letter)) => cases(letter).contains(&wanted),
        (Token::OneOf(set), Token::Letter(letter)) => {
            cases(letter).iter().any(|it| is_in(set, *it))
        }
        (Token::Letter(letter), Token::OneOf(set)) => need == Need::May && is_in(set, letter),
        _ => need == Need::May || wanted == given,
    }
}

/// Whether `name`, which may be a glob, is `wanted`, which is none.
pub(super) fn is_name(wanted: &str, name: &str, is_glob: bool, need: Need) -> bool {
    (if need == Need::Surely { wanted == name } else { wanted.eq_ignore_ascii_case(name) })
        || (is_glob && need == Need::May && agree(wanted, false, name, true, need))
}

/// Whether the glob `wanted` matches `name`. A glob that matches no file stays as it is spelled.
pub(super) fn matches(wanted: &str, name: &str, is_glob: bool, need: Need) -> bool {
    if !wanted.bytes().any(|byte| matches!(byte, b'*' | b'?' | b'[')) {
        return is_name(wanted, name, is_glob, need);
    }
    // `[id]` is also the name of a folder, in many web projects.
    (wanted == name && wanted.contains('['))
        || agree(wanted, true, name, is_glob, need)
        || (is_glob && need == Need::May && agree(wanted, true, name, false, need))
}

fn agree(wanted: &str, wanted_is_glob: bool, name: &str, is_glob: bool, need: Need) -> bool {
    // The shell's globs pass over hidden files.
    if wanted.starts_with('.') && !name.starts_with('.') {
        return false;
    }
    let wanted: Vec<Token<'_>> = tokens(wanted, wanted_is_glob).collect();
    // For each token of the pattern, whether the name so far can end just before it.
    let mut places = vec![false; wanted.len()];
    let mut is_at_end = false;
    // The first round reads nothing, and only enters the pattern.
    for given in std::iter::once(None).chain(tokens(name, is_glob).map(Some)) {
        let spreads = given == Some(Token::AnyText) && need == Need::May;
        let mut arrives = given.is_none();
        let mut is_alive = false;
        for (place, token) in places.iter_mut().zip(&wanted) {
            let was_here = *place;
            let is_star = *token == Token::AnyText;
            *place = arrives || (was_here && (is_star || spreads));
            is_alive |= *place;
            arrives = if is_star || spreads {
                *place
            } else {
                was_here && given.is_some_and(|given| takes(*token, given, need))
            };
        }
        is_at_end = arrives || (is_at_end && spreads);
        if !is_alive && !is_at_end {
            return false;
        }
    }
    is_at_end
}

#[cfg(test)]
mod tests {
    use super::{Need, matches};

    /// The slow and plain way, for a name that is no glob.
    fn fits(glob: &[u8], name: &[u8]) -> bool {
        match (glob, name) {
            ([b'*', rest @ ..], _) => (0..=name.len()).any(|at| fits(rest, &name[at..])),
            ([wanted, rest @ ..], [given, more @ ..]) => {
                (wanted == given || *wanted == b'?') && fits(rest, more)
            }
            _ => glob.is_empty() && name.is_empty(),
        }
    }

    fn texts(letters: &str, longest: usize) -> Vec<String> {
        let longer = |texts: &Vec<String>| {
            Some(
                texts
                    .iter()
                    .flat_map(|it| letters.chars().map(move |c| format!("{it}{c}")))
                    .collect(),
            )
        };
        std::iter::successors(Some(vec![String::new()]), longer)
            .skip(1)
            .take(longest)
            .flatten()
            .collect()
    }

    #[test]
    fn two_globs_agree_as_their_names_do() {
        let (globs, names) = (texts("ab*?", 3), texts("abc", 5));
        let fitting =
            |glob: &String| names.iter().map(|it| fits(glob.as_bytes(), it.as_bytes())).collect();
        let fitting: Vec<Vec<bool>> = globs.iter().map(fitting).collect();
        for (wanted, its_names) in globs.iter().zip(&fitting) {
            for (given, other_names) in globs.iter().zip(&fitting) {
                let mut both = its_names.iter().zip(other_names);
                let (share, covers) = (both.clone().any(|(a, b)| a & b), both.all(|(a, b)| a | !b));
                assert_eq!(matches(wanted, given, true, Need::May), share, "{wanted} {given}");
                assert!(covers || !matches(wanted, given, true, Need::Surely), "{wanted} {given}");
            }
        }
    }
}
