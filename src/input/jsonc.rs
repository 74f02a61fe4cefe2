//! JSON as people write it: with a byte order mark, comments and trailing commas.
//!
//! A parser keeps the last of two equal keys without a word, so a second `refuseCommands` further
//! down in a policy would switch off the first. That is a mistake here.

use jsonc_parser::tokens::Token;
use jsonc_parser::{Scanner, ScannerOptions};
use serde_json::{Map, Value};

use super::canonical::Excess;
use crate::base::error::Problem;
use crate::base::limits::DEPTH;
use crate::text::quote;

/// Parses `text`; `what` names it in the problem, which says where the mistake is.
pub(crate) fn parse(text: &str, what: &str) -> Result<Value, Problem> {
    const STRICT: ScannerOptions = ScannerOptions {
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    };
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let mut reader = Reader { scanner: Scanner::new(text, &STRICT), text, what, last_end: 0 };
    let first = reader.next()?;
    let value = reader.value(first, DEPTH)?;
    match reader.next()? {
        None => Ok(value),
        Some(_) => Err(reader.unexpected("nothing more")),
    }
}

struct Reader<'a> {
    scanner: Scanner<'a>,
    text: &'a str,
    what: &'a str,
    /// Where the token before the current one ends, which is where a missing comma belongs.
    last_end: usize,
}

impl<'a> Reader<'a> {
    fn next(&mut self) -> Result<Option<Token<'a>>, Problem> {
        self.last_end = self.scanner.token_end();
        loop {
            match self.scanner.scan() {
                Ok(Some(Token::CommentLine(_) | Token::CommentBlock(_))) => {}
                Ok(token) => return Ok(token),
                Err(_) => return Err(self.unreadable()),
            }
        }
    }

    fn value(&mut self, first: Option<Token<'a>>, levels: usize) -> Result<Value, Problem> {
        let (mut value, closing) = match first {
            Some(Token::OpenBrace) => (Value::Object(Map::new()), Token::CloseBrace),
            Some(Token::OpenBracket) => (Value::Array(Vec::new()), Token::CloseBracket),
            Some(Token::String(_) | Token::Number(_) | Token::Boolean(_) | Token::Null) => return self.scalar(),
            Some(Token::Word(_)) => return Err(self.unexpected("a value").help("put text in double quotes")),
            _ => return Err(self.unexpected("a value")),
        };
        let opening = self.scanner.token_start();
        let too_deep = || Problem::new("too_large", format!("the {} is {}", self.what, Excess::Depth));
        let levels = levels.checked_sub(1).ok_or_else(too_deep)?;
        let (mut token, mut needs_comma) = (self.next()?, false);
        loop {
            match token {
                None => return Err(self.at(opening, "a bracket is never closed")),
                Some(ref found) if *found == closing => return Ok(value),
                Some(Token::CloseBrace | Token::CloseBracket) => return Err(self.unexpected(if value.is_object() { "`}`" } else { "`]`" })),
                Some(Token::Comma) if needs_comma => {}
                Some(Token::Colon) => return Err(self.unexpected(if needs_comma { "a comma" } else { "a key or a value" })),
                Some(_) if needs_comma => return Err(self.at(self.last_end, "a comma is missing")),
                Some(_) => self.member(&mut value, token, levels)?,
            }
            (token, needs_comma) = (self.next()?, !needs_comma);
        }
    }

    fn member(&mut self, holder: &mut Value, first: Option<Token<'a>>, levels: usize) -> Result<(), Problem> {
        let Value::Object(object) = holder else {
            let item = self.value(first, levels)?;
            if let Value::Array(items) = holder { items.push(item); }
            return Ok(());
        };
        let Some(Token::String(key)) = first else { return Err(self.unexpected("a key in double quotes")) };
        if object.contains_key(&*key) {
            let cause = format!("the key {} is given twice", quote(&key));
            return Err(self.at(self.scanner.token_start(), &cause).help("join the two"));
        }
        if self.next()? != Some(Token::Colon) {
            return Err(self.at(self.last_end, "a colon is missing"));
        }
        let first = self.next()?;
        object.insert(key.into_owned(), self.value(first, levels)?);
        Ok(())
    }

    /// Read as in any other input, so that a number has one value wherever it is written.
    fn scalar(&self) -> Result<Value, Problem> {
        serde_json::from_str(self.token()).map_err(|_| self.unreadable())
    }

    fn token(&self) -> &'a str {
        self.text.get(self.scanner.token_start()..self.scanner.token_end()).unwrap_or("")
    }

    fn unexpected(&self, expected: &str) -> Problem {
        let found = if self.token().is_empty() { "the end".to_owned() } else { quote(self.token()) };
        self.at(self.scanner.token_start(), &format!("expected {expected}, found {found}"))
    }

    /// What is wrong with a token that is none of JSON's.
    fn unreadable(&self) -> Problem {
        let start = self.scanner.token_start();
        let line = self.text.get(start..).and_then(|rest| rest.lines().next()).unwrap_or("");
        let is_closed = |token: &str| token.len() > 1 && token.ends_with('"');
        let cause = match super::json::tokens(line).next() {
            Some(token) if token.first == b'"' && !is_closed(token.text) => "a text is not closed on its line".to_owned(),
            Some(token) if token.first == b'"' => {
                let problem = self.at(start, "a text holds an unknown escape or a control character");
                return problem.help("in JSON, write each backslash twice");
            }
            _ if line.starts_with("/*") => "a comment is never closed".to_owned(),
            _ if line.starts_with(['\'', '“', '‘']) => "text needs straight double quotes".to_owned(),
            token => format!("{} is no JSON", quote(token.map_or(line, |token| token.text))),
        };
        self.at(start, &cause)
    }

    fn at(&self, offset: usize, cause: &str) -> Problem {
        let before = self.text.get(..offset).unwrap_or(self.text);
        let line = before.split('\n').count();
        let column = before.chars().rev().take_while(|&c| c != '\n').count().saturating_add(1);
        let what = self.what;
        Problem::new("invalid_json", format!("the {what} is not valid JSON: {cause} at line {line} column {column}"))
    }
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn a_mistake_is_named_where_it_is() {
        for (text, cause) in [
            ("{\n  \"a\": 1 // one\n  \"b\": 2\n}", "a comma is missing at line 2 column 9"),
            ("{ /* é\n */ \"a\" 1 }", "a colon is missing at line 2 column 8"),
            ("{\"a\": [1, 2}", "expected `]`, found `}` at line 1 column 12"),
            ("{\n\"a\": {\"b\": 1}", "a bracket is never closed at line 1 column 1"),
            ("{\"é\": strict}", "expected a value, found `strict` at line 1 column 7"),
            ("{mode: 1}", "expected a key in double quotes, found `mode` at line 1 column 2"),
            ("{'a': 1}", "text needs straight double quotes at line 1 column 2"),
            ("[\"a\\.b\"]", "a text holds an unknown escape or a control character at line 1 column 2"),
            ("[\"a,\n \"b\"]", "a text is not closed on its line at line 1 column 2"),
            ("[1,,2]", "expected a value, found `,` at line 1 column 4"),
            ("[1e999]", "`1e999` is no JSON at line 1 column 2"),
            ("{} /* open", "a comment is never closed at line 1 column 4"),
            ("{} {}", "expected nothing more, found `{` at line 1 column 4"),
            ("", "expected a value, found the end at line 1 column 1"),
            ("{\"a\": 1,\n \"\\u0061\": 2}", "the key `a` is given twice at line 2 column 2"),
        ] {
            let message = parse(text, "policy").unwrap_err().message;
            assert_eq!(message, format!("the policy is not valid JSON: {cause}"));
        }
        assert_eq!(parse(&"[".repeat(100_000), "policy").unwrap_err().code, "too_large");
    }
}
