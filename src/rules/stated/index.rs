//! Which rules a call could fire, so that 500 rules cost little more than 50.
//!
//! A rule is filed under the programs or the tools that it names, and any other is tried on every
//! call. The candidates are bits on the stack: they come out in order, once each, with no allocation.

use super::matching::{Key, Match};
use crate::base::hash;
use crate::base::limits::RULES;
use crate::facts::Facts;

const WORDS: usize = RULES.div_ceil(64);

/// A set of positions in the list of rules.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct RuleSet([u64; WORDS]);

impl RuleSet {
    fn add(&mut self, rule: usize) {
        if let Some(word) = self.0.get_mut(rule / 64) {
            *word |= 1 << (rule % 64);
        }
    }

    pub(super) fn for_each(&self, visit: &mut dyn FnMut(usize)) {
        for (mut word, first) in self.0.iter().copied().zip((0_usize..).step_by(64)) {
            while word != 0 {
                visit(first | word.trailing_zeros() as usize);
                word &= word.wrapping_sub(1);
            }
        }
    }
}

/// Rules by the hash of a name, in the order of the hashes.
#[derive(Debug, Default)]
struct Drawer(Vec<(u32, usize)>);

impl Drawer {
    fn file(&mut self, names: Vec<u32>, rule: usize) {
        for name in names {
            let index = self.0.partition_point(|entry| *entry < (name, rule));
            if self.0.get(index) != Some(&(name, rule)) {
                self.0.insert(index, (name, rule));
            }
        }
    }

    fn add_to(&self, found: &mut RuleSet, name: u32) {
        let first = self.0.partition_point(|(filed, _)| *filed < name);
        let filed = self.0.iter().skip(first).take_while(|(filed, _)| *filed == name);
        filed.for_each(|(_, rule)| found.add(*rule));
    }
}

#[derive(Debug, Default)]
pub(super) struct Index {
    always: RuleSet,
    by_tool: Drawer,
    by_program: Drawer,
}

impl Index {
    pub(super) fn file(&mut self, when: &Match, rule: usize) {
        let (mut tools, mut programs) = (None, None);
        for key in &when.keys {
            match key {
                Key::Tool(names) => {
                    let exact =
                        |name: &String| (!name.contains('*')).then(|| hash::quick(name) as u32);
                    tools = names.iter().map(exact).collect();
                }
                Key::Runs(commands) => {
                    programs = commands.iter().map(|it| it.program_key()).collect()
                }
                Key::Agent(_) | Key::Arg(..) | Key::Paths(..) | Key::Hosts(_) | Key::Text(_) => {}
            }
        }
        match (programs, tools) {
            (Some(programs), _) => self.by_program.file(programs, rule),
            (None, Some(tools)) => self.by_tool.file(tools, rule),
            (None, None) => self.always.add(rule),
        }
    }

    pub(super) fn candidates(&self, facts: &Facts<'_>) -> RuleSet {
        let mut found = self.always;
        if !self.by_tool.0.is_empty() {
            self.by_tool.add_to(&mut found, hash::quick(&facts.call.tool) as u32);
        }
        if !self.by_program.0.is_empty() {
            match facts.program_keys() {
                Some(names) => names.iter().for_each(|it| self.by_program.add_to(&mut found, *it)),
                None => self.by_program.0.iter().for_each(|(_, rule)| found.add(*rule)),
            }
        }
        found
    }
}
