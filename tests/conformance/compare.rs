//! What counts as agreeing with a reference.
//!
//! A line that shows a defect of the reference must differ from it, but only there. So each field
//! of each step is compared. One may differ only if a row that the line names can explain that
//! field, and only at the step and with the value that `differences/` records. After a correction,
//! run with UPDATE_SNAPSHOTS=1 and read what changed there.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::{announce, vectors};

/// A field in which our outcome is not the reference's.
struct Difference {
    /// From 1, or 0 in a line with no steps.
    step: usize,
    field: String,
    ours: Value,
    theirs: Value,
}

/// How the engine fared on one line.
#[derive(Default)]
pub(super) struct Line {
    differences: Vec<Difference>,
    is_skipped: bool,
}

impl Line {
    /// The line feeds the reference a value that has no typed equivalent.
    pub(super) fn skipped() -> Self {
        Self { is_skipped: true, ..Self::default() }
    }

    /// Compares each field of `ours`, which is an object.
    pub(super) fn of(ours: &Value, theirs: &Value) -> Self {
        let mut line = Self::default();
        line.add(0, "", ours, theirs);
        line
    }

    /// Compares one step's outcome: field by field if both are objects, and else as `whole`.
    pub(super) fn add(&mut self, step: usize, whole: &str, ours: &Value, theirs: &Value) {
        let fields: Vec<_> = match (ours, theirs) {
            (Value::Object(ours), Value::Object(_)) => {
                ours.iter().map(|(key, ours)| (key.as_str(), ours, &theirs[key])).collect()
            }
            _ => vec![(whole, ours, theirs)],
        };
        for (field, ours, theirs) in fields.into_iter().filter(|(_, ours, theirs)| ours != theirs) {
            let (field, ours, theirs) = (field.to_owned(), ours.clone(), theirs.clone());
            self.differences.push(Difference { step, field, ours, theirs });
        }
    }
}

/// Changes what the engine is given, and not what is expected of it, as a mistake in a rule would.
type Mistake<'a> = (&'a str, &'a dyn Fn(&mut Value));

type Judge<'a> = Box<dyn Fn(&Value) -> Line + 'a>;

/// One file of vectors.
#[derive(Default)]
pub(super) struct Suite<'a> {
    pub(super) file: &'a str,
    /// Rows of the list of defects, with spaces between, and the fields that they can explain.
    pub(super) explains: &'a [(&'a str, &'a str)],
    /// Rows that some lines show without being tagged, and the ids of those lines.
    pub(super) untagged: &'a [(&'a str, &'a str)],
    /// Each must be caught.
    pub(super) mistakes: &'a [Mistake<'a>],
}

/// By a line's id, its recorded differences.
type Recorded = BTreeMap<String, Vec<String>>;

impl Suite<'_> {
    pub(super) fn compare(&self, judge: impl Fn(&Value) -> Line) {
        self.run(&|_| Box::new(&judge));
    }

    /// For hashes and signatures, which need only draw the same distinctions: two lines must have
    /// equal values exactly when the reference gives them equal ones. `ours` skips a line with `None`.
    /// Where a tagged line and a plain one disagree, the tagged one is the one that differs.
    pub(super) fn compare_distinctions<K: PartialEq>(
        &self,
        theirs: impl Fn(&Value) -> &Value,
        ours: impl Fn(&Value) -> Option<K>,
    ) {
        self.run(&|lines| {
            let known: Vec<_> = lines
                .iter()
                .filter_map(|line| Some((line.clone(), ours(line)?, self.rows(line).is_empty())))
                .collect();
            let theirs = &theirs;
            Box::new(move |line| {
                let Some((_, key, is_plain)) = known.iter().find(|(it, ..)| it["id"] == line["id"])
                else {
                    return Line::skipped();
                };
                let rivals =
                    || known.iter().filter(|(.., other_is_plain)| *other_is_plain || !is_plain);
                let ours: Vec<_> = rivals()
                    .filter(|(_, other, _)| key == other)
                    .map(|(it, ..)| &it["id"])
                    .collect();
                let equal = rivals().filter(|(other, ..)| theirs(line) == theirs(other));
                Line::of(
                    &json!({"equals": ours}),
                    &json!({"equals": equal.map(|(it, ..)| &it["id"]).collect::<Vec<_>>()}),
                )
            })
        });
    }

    fn run<'j>(&self, judge_of: &dyn Fn(&[Value]) -> Judge<'j>) {
        let Some(lines) = vectors(self.file) else { return };
        let judge = judge_of(&lines);
        let judged: Vec<_> = lines.iter().map(|line| (line, judge(line))).collect();
        let recorded = self.recorded(&judged);
        let faults: Vec<_> =
            judged.iter().flat_map(|(line, it)| self.faults(line, it, &recorded)).collect();
        let skipped = judged.iter().filter(|(_, it)| it.is_skipped).count();
        let differ = judged.iter().filter(|(_, it)| !it.differences.is_empty()).count();
        let fields: usize = judged.iter().map(|(_, it)| it.differences.len()).sum();
        announce(&format!(
            "conformance {}: {} agree, {differ} differ in {fields} fields for a named reason, {skipped} skipped, {} unexplained",
            self.file,
            lines.len() - skipped - differ,
            faults.len()
        ));
        assert!(faults.is_empty(), "unexplained in {}:\n{}", self.file, faults.join("\n"));
        for id in self.untagged.iter().flat_map(|(_, ids)| ids.split_whitespace()) {
            assert!(
                recorded.contains_key(id),
                "{id} is listed for {}, but does not differ",
                self.file
            );
        }
        assert!(!self.mistakes.is_empty(), "nothing shows that {} can fail", self.file);
        let is_missed = |(_, seed): &&Mistake<'_>| {
            let mut seeded = lines.clone();
            seeded.iter_mut().for_each(seed);
            let judge = judge_of(&seeded);
            seeded.iter().all(|line| self.faults(line, &judge(line), &recorded).is_empty())
        };
        let missed: Vec<_> = self.mistakes.iter().filter(is_missed).map(|(name, _)| name).collect();
        assert!(missed.is_empty(), "{} does not catch these mistakes: {missed:?}", self.file);
    }

    /// The rows that a line shows.
    fn rows<'l>(&'l self, line: &'l Value) -> Vec<&'l str> {
        let tags = line["defects"].as_array().into_iter().flatten().filter_map(Value::as_str);
        let listed = self
            .untagged
            .iter()
            .filter(|(_, ids)| ids.split_whitespace().any(|id| line["id"] == id));
        tags.chain(listed.map(|(row, _)| *row)).collect()
    }

    fn faults(&self, line: &Value, judged: &Line, recorded: &Recorded) -> Vec<String> {
        let id = line["id"].as_str().unwrap();
        let (rows, recorded) = (self.rows(line), recorded.get(id).cloned().unwrap_or_default());
        let has = |list: &str, word: &str| list.split_whitespace().any(|it| it == word);
        let mut faults = Vec::new();
        for difference @ Difference { step, field, ours, theirs } in &judged.differences {
            let is_explained = self
                .explains
                .iter()
                .any(|(some, fields)| has(fields, field) && rows.iter().any(|row| has(some, row)));
            if !is_explained || !recorded.contains(&difference.record()) {
                let cause = if is_explained { "is not as recorded" } else { "has no row" };
                faults.push(format!(
                    "{id} {rows:?} step {step}: `{field}` {cause}: ours {ours}, theirs {theirs}"
                ));
            }
        }
        // Agreeing with the reference there would be to share its defect.
        let gone =
            recorded.iter().filter(|it| judged.differences.iter().all(|now| now.record() != **it));
        faults.extend(gone.map(|it| format!("{id} no longer has the difference {it}")));
        faults
    }

    fn recorded(&self, judged: &[(&Value, Line)]) -> Recorded {
        let path = PathBuf::from(env!("CARGO_MANIFEST_DIR"))
            .join(format!("tests/conformance/differences/{}.txt", self.file));
        if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
            let mut text = String::new();
            for (line, it) in judged.iter().filter(|(_, it)| !it.differences.is_empty()) {
                let records: Vec<_> = it.differences.iter().map(Difference::record).collect();
                text += &format!("{} {}\n", line["id"].as_str().unwrap(), records.join(" "));
            }
            if !text.is_empty() || path.exists() {
                std::fs::write(&path, text).unwrap();
            }
        }
        let text = std::fs::read_to_string(path).unwrap_or_default();
        let lines = text.lines().filter_map(|line| line.split_once(' '));
        lines
            .map(|(id, records)| (id.to_owned(), records.split(' ').map(str::to_owned).collect()))
            .collect()
    }
}

impl Difference {
    /// `step:field=ours`, with a hash for a value that is no short word.
    fn record(&self) -> String {
        let ours = self.ours.to_string();
        let word = ours.trim_matches('"');
        let is_short = word.len() <= 32 && word.bytes().all(|byte| byte.is_ascii_graphic());
        let shown = if is_short {
            word.to_owned()
        } else {
            format!("#{:08x}", crate::base::hash::quick(&ours) as u32)
        };
        format!("{}:{}={shown}", self.step, self.field)
    }
}

/// Gives names to a list's items. `null` stands for no value under any of them.
pub(super) fn named(names: &str, items: &Value) -> Value {
    names.split(' ').enumerate().map(|(index, name)| (name, items[index].clone())).collect()
}

/// For a [`Mistake`]: changes the input of a line, or of each of its steps.
fn inputs(line: &mut Value, change: impl Fn(&mut Value)) {
    match line.get_mut("steps").and_then(Value::as_array_mut) {
        Some(steps) => steps.iter_mut().for_each(|step| change(&mut step["input"])),
        None => change(&mut line["input"]),
    }
}

/// For a [`Mistake`]: the rule does not read the input at this JSON pointer, or reads `instead`.
pub(super) fn misread(pointer: &'static str, instead: Value) -> impl Fn(&mut Value) {
    move |line| {
        inputs(line, |input| {
            input.pointer_mut(pointer).into_iter().for_each(|it| *it = instead.clone())
        })
    }
}

/// For a [`Mistake`]: the rule reads the text at this JSON pointer with `from` replaced.
pub(super) fn misspelt(
    pointer: &'static str,
    from: &'static str,
    to: &'static str,
) -> impl Fn(&mut Value) {
    move |line| {
        inputs(line, |input| {
            if let Some(Value::String(text)) = input.pointer_mut(pointer) {
                *text = text.replace(from, to);
            }
        });
    }
}

/// For a [`Mistake`]: the policy of a session has this value at this JSON pointer.
pub(super) fn misset(pointer: &'static str, value: Value) -> impl Fn(&mut Value) {
    move |line| line["misset"] = json!([pointer, value])
}
