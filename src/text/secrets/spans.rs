//! Where the secrets of a text are, and the text without them.

use std::ops::Range;

use super::MASK;
use crate::text::clip::mask_across;
use crate::text::scan::Scan;

/// One secret.
pub(crate) struct Span {
    pub(crate) range: Range<usize>,
    /// To put around its mask, where a bare one would break JSON.
    quote: String,
}

impl From<Range<usize>> for Span {
    fn from(range: Range<usize>) -> Self {
        Self { range, quote: String::new() }
    }
}

/// Secrets in their order, none of which overlap.
pub(crate) type Spans = Vec<Span>;

/// Adds a span, joined with those at the end of the list that it overlaps.
fn push(spans: &mut Spans, mut span: Span) {
    while let Some(last) = spans.pop_if(|last| last.range.end > span.range.start) {
        span.range = last.range.start.min(span.range.start)..last.range.end.max(span.range.end);
        if span.quote.is_empty() {
            span.quote = last.quote;
        }
    }
    spans.push(span);
}

/// All that is in either list.
pub(crate) fn merge(some: Spans, others: Spans) -> Spans {
    if others.is_empty() {
        return some;
    }
    let (mut all, mut others) = (Spans::new(), others.into_iter().peekable());
    for span in some {
        while let Some(other) = others.next_if(|other| other.range.start < span.range.start) {
            push(&mut all, other);
        }
        push(&mut all, span);
    }
    others.for_each(|other| push(&mut all, other));
    all
}

/// Drops what lies within a mask, and takes in the whole of a mask that a span would cut.
pub(super) fn beyond_masks(text: &str, spans: Spans) -> Spans {
    let mut kept = Spans::new();
    for mut span in spans {
        let Range { start, end } = span.range;
        let end = mask_across(text, end).map_or(end, |at| at.saturating_add(MASK.len()));
        span.range = mask_across(text, start).unwrap_or(start)..end;
        if text.get(span.range.clone()).is_some_and(|secret| secret != MASK) {
            push(&mut kept, span);
        }
    }
    kept
}

/// The masked text, and where each new mask starts in it.
pub(super) fn apply(text: &str, spans: &Spans) -> (String, Vec<usize>) {
    let (mut masked, mut places, mut copied) = (String::with_capacity(text.len()), Vec::new(), 0);
    for Span { range, quote } in spans {
        masked.push_str(text.get(copied..range.start).unwrap_or(""));
        places.push(masked.len());
        masked.extend([quote, MASK, quote]);
        copied = range.end;
    }
    masked.push_str(text.get(copied..).unwrap_or(""));
    (masked, places)
}

/// The secrets found so far in one text.
pub(super) struct Masks<'a> {
    pub(super) text: &'a [u8],
    pub(super) found: Spans,
}

impl<'a> Masks<'a> {
    pub(super) fn of(text: &'a [u8]) -> Self {
        Self { text, found: Spans::new() }
    }

    /// Where the last secret ends.
    pub(super) fn end(&self) -> usize {
        self.found.last().map_or(0, |span| span.range.end)
    }

    /// Masks the first `length` bytes of `from`, which is an end of the text.
    pub(super) fn add(&mut self, from: &[u8], length: usize) {
        self.add_quoted(from, length, &[]);
    }

    pub(super) fn add_quoted(&mut self, from: &[u8], length: usize, quote: &[u8]) {
        let start = self.text.offset_of(from);
        if length > 0 {
            let quote = str::from_utf8(quote).unwrap_or("").to_owned();
            push(&mut self.found, Span { range: start..start.saturating_add(length), quote });
        }
    }
}
