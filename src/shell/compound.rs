//! The commands that hold others: groups, conditions, loops and functions.

use std::borrow::Cow;

use super::Word;
use super::parser::{Parser, Until};
use super::redirect::Stream;

impl<'a> Parser<'a, '_> {
    /// Whether the `time` ahead is the shell's own, before something that is no simple command.
    pub(super) fn times_compound(&mut self) -> bool {
        let start = self.at;
        self.eat("time");
        self.skip_blanks();
        self.eat("-p ");
        self.skip_blanks();
        let found = self.peek() == Some(b'(')
            || matches!(self.keyword(), "{" | "!" | "if" | "for" | "while" | "until" | "case");
        self.at = start;
        found
    }

    pub(super) fn compound(&mut self, keyword: &str) {
        match keyword {
            "{" => self.list(Until::Keyword("}")),
            "if" => self.list(Until::Keyword("fi")),
            "for" | "select" => {
                self.skip_blanks();
                if !self.arithmetic() {
                    let name = self.word().unwrap_or_default().text;
                    self.skip_lines();
                    let values = if self.eat_keyword("in") { self.values() } else { Vec::new() };
                    self.set(&name, values);
                }
                self.skip_blanks();
                self.eat(";");
                self.list(Until::Keyword("done"));
            }
            "case" => self.case(),
            "[[" => self.conditional(),
            "function" => {
                self.word();
                self.function_body();
            }
            _ => self.list(Until::Keyword("done")),
        }
    }

    /// Reads words that end up in a variable.
    pub(super) fn values(&mut self) -> Vec<Word<'a>> {
        let mut values = Vec::new();
        while let Some(word) = self.word() {
            if word.braced {
                self.expand_braces(word.text, &mut values);
            } else {
                values.push(word.text);
            }
        }
        self.shared.script.values.extend_from_slice(&values);
        values
    }

    /// Reads on from the end of a function's name.
    pub(super) fn function_body(&mut self) {
        self.skip_blanks();
        if self.at_empty_parens() {
            self.eat("(");
            self.skip_blanks();
            self.eat(")");
        }
        self.skip_lines();
        self.shared.diverted = true;
        let scope = self.shared.scope;
        self.deeper(&mut |parser| drop(parser.command(Stream::Unknown, &mut false)));
        self.may_be_skipped(scope);
    }

    pub(super) fn at_empty_parens(&self) -> bool {
        matches!(self.rest(), [b'(', rest @ ..] if rest.trim_ascii_start().starts_with(b")"))
    }

    fn case(&mut self) {
        self.word();
        self.skip_lines();
        self.shared.script.broken |= !self.eat_keyword("in");
        loop {
            self.skip_lines();
            if self.eat_keyword("esac") {
                return;
            }
            self.eat("(");
            while self.word().is_some() || self.eat("|") {}
            if !self.eat(")") {
                self.shared.script.broken = true;
                return;
            }
            let scope = self.shared.scope;
            self.list(Until::CaseArm);
            self.may_be_skipped(scope);
            let _ = self.eat(";;&") || self.eat(";;") || self.eat(";&");
        }
    }

    /// Inside `[[ ]]`, operators compare and do not redirect.
    fn conditional(&mut self) {
        while !self.eat_keyword("]]") {
            if self.word().is_none() {
                if matches!(self.peek(), None | Some(b';')) {
                    self.shared.script.broken = true;
                    return;
                }
                self.advance(1);
            }
        }
        self.push(vec![Cow::Borrowed("[[")]);
    }
}
