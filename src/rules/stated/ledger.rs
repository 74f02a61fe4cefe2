//! What the rules have counted: amounts by rule and key, of which some are only held so far.
//!
//! Thousands of keys must fit the state, and a call concerns one of them. So entries stay in their
//! stored form, and only those of the key in hand are decoded.
//!
//! | Bytes | An entry |
//! |---|---|
//! | 6 | its key |
//! | 1 | the length of the rest, plus 128 when it is held |
//! | any | its amount and its end, in postcard's encoding |
//! | 9 | when it is held: the stage and the ticket |

use serde::{Deserialize, Serialize};

use crate::base::decimal::Decimal;
use crate::base::sink::Sink;

/// The entries of all rules. At 20 bytes for the largest usual entry, that is 2,000 keys and their holds.
const SHARE_BYTES: usize = 42 * 1024;
/// Past the share, keys that have an entry can still be counted.
const SPARE_BYTES: usize = 2 * 1024;
/// Holds of one rule. An older one becomes a share that cannot be given back.
const HOLDS: usize = 256;
/// A key with more entries than this in its window has them merged into this many steps of time.
const WINDOW_STEPS: u64 = 128;

const HELD: u8 = 128;
const HOLD_BYTES: usize = 9;

/// The start of a SHA-256, since a model could gain by a collision.
pub(super) type Key = [u8; 6];
/// Takes what was recorded when there was no room. It counts against every key of its rule.
const OVERFLOW: Key = [0; 6];

/// Whose hold it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Ticket {
    pub(super) call: [u8; 4],
    /// Zeros for a call with no id.
    pub(super) id: [u8; 4],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Stage {
    /// A person is being asked about the call.
    Asked,
    /// They agreed.
    Granted,
    /// It was let through, and its result has not come.
    Running,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Entry {
    pub(super) amount: Decimal,
    /// When it stops counting. 0 is never.
    pub(super) until_ms: u64,
    pub(super) hold: Option<(Stage, Ticket)>,
}

impl Entry {
    fn counts_at(&self, now_ms: u64) -> bool {
        self.until_ms == 0 || now_ms < self.until_ms
    }

    fn absorb(&mut self, other: &Self) {
        self.amount = self.amount.plus(other.amount);
        self.until_ms =
            self.until_ms.wrapping_sub(1).max(other.until_ms.wrapping_sub(1)).wrapping_add(1);
    }

    fn write(&self, key: Key, out: &mut Vec<u8>) {
        out.extend_from_slice(&key);
        let header = out.len();
        out.push(0);
        // Writing to a vector cannot fail.
        let _ = postcard::serialize_with_flavor(&(self.amount, self.until_ms), Sink(out));
        let _ = self.hold.map(|hold| postcard::serialize_with_flavor(&hold, Sink(out)));
        let length = out.len().saturating_sub(header).saturating_sub(1) as u8;
        if let Some(header) = out.get_mut(header) {
            *header = length | if self.hold.is_some() { HELD } else { 0 };
        }
    }
}

/// An entry as it is stored.
struct Stored<'a> {
    key: Key,
    is_held: bool,
    body: &'a [u8],
    whole: &'a [u8],
}

impl Stored<'_> {
    /// Bytes that no release wrote count as more than any limit.
    fn decode(&self) -> Entry {
        let ((amount, until_ms), hold) =
            postcard::take_from_bytes(self.body).unwrap_or(((Decimal::MAX, 0), &[]));
        let hold = postcard::from_bytes(hold).ok().filter(|_| hold.len() == HOLD_BYTES);
        Entry { amount, until_ms, hold }
    }
}

/// One rule's entries. Those of a key lie together, and the key that was used last comes last.
#[derive(Debug, Serialize, Deserialize)]
struct Page {
    rule: u64,
    #[serde(with = "crate::base::bytes")]
    entries: Vec<u8>,
}

fn stored(mut bytes: &[u8]) -> impl Iterator<Item = Stored<'_>> {
    std::iter::from_fn(move || {
        let (&[ref key @ .., header], rest) = bytes.split_first_chunk::<7>()?;
        let (body, rest) = rest.split_at_checked((header & !HELD).into())?;
        let whole = bytes.get(..bytes.len().saturating_sub(rest.len()))?;
        bytes = rest;
        Some(Stored { key: *key, is_held: header >= HELD, body, whole })
    })
}

/// The entries of one key of one rule that still count.
#[derive(Debug, Default)]
pub(super) struct Account {
    rule: u64,
    key: Key,
    pub(super) entries: Vec<Entry>,
    /// What the rule has counted under no key, for lack of room.
    pub(super) overflow: Decimal,
}

impl Account {
    /// What will still count at that time.
    pub(super) fn used_at(&self, time_ms: u64) -> Decimal {
        let counted = self.entries.iter().filter(|entry| entry.counts_at(time_ms));
        counted.fold(self.overflow, |sum, entry| sum.plus(entry.amount))
    }

    pub(super) fn used(&self) -> Decimal {
        self.used_at(0)
    }

    /// The first time at which no more than `most` will be used, if waiting gets there.
    pub(super) fn falls_to(&self, most: Decimal) -> Option<u64> {
        let ends = self.entries.iter().map(|entry| entry.until_ms).filter(|end| *end != 0);
        ends.filter(|end| self.used_at(*end) <= most).min()
    }

    /// Merges the settled entries that end together.
    fn merged(&self, window_ms: Option<u64>) -> Vec<Entry> {
        let is_crowded = self.entries.len() as u64 > WINDOW_STEPS;
        let step = window_ms.filter(|_| is_crowded).map_or(1, |ms| ms.div_ceil(WINDOW_STEPS));
        let end = |entry: &Entry| entry.hold.is_none().then(|| entry.until_ms.checked_div(step));
        let mut merged: Vec<Entry> = Vec::new();
        for entry in &self.entries {
            let twin = merged.iter_mut().rev().find(|other| other.hold.is_none());
            match twin.filter(|other| end(other) == end(entry)) {
                Some(twin) => twin.absorb(entry),
                None => merged.push(*entry),
            }
        }
        merged
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Ledger {
    /// The latest time that it has seen. It never goes back, so no window opens twice.
    clock_ms: u64,
    pages: Vec<Page>,
}

impl Ledger {
    pub(super) fn now_ms(&self, given: Option<u64>) -> u64 {
        self.clock_ms.max(given.unwrap_or(0))
    }

    fn entries(&self, rule: u64) -> impl Iterator<Item = Stored<'_>> {
        stored(self.pages.iter().find(|page| page.rule == rule).map_or(&[], |page| &page.entries))
    }

    pub(super) fn account(&self, rule: u64, key: Key, now_ms: u64) -> Account {
        let mut account = Account { rule, key, ..Account::default() };
        for stored in self.entries(rule).filter(|it| it.key == key || it.key == OVERFLOW) {
            match stored.decode() {
                entry if !entry.counts_at(now_ms) => {}
                entry if stored.key == key => account.entries.push(entry),
                entry => account.overflow = entry.amount,
            }
        }
        account
    }

    /// Each key of a rule with something that counts.
    pub(super) fn accounts(&self, rule: u64) -> Vec<Account> {
        let overflow = self.account(rule, OVERFLOW, self.clock_ms).used();
        let mut accounts: Vec<Account> = Vec::new();
        for (key, entry) in self.entries(rule).map(|it| (it.key, it.decode())) {
            match accounts.last_mut() {
                _ if key == OVERFLOW || !entry.counts_at(self.clock_ms) => {}
                Some(account) if account.key == key => account.entries.push(entry),
                _ => accounts.push(Account { rule, key, entries: vec![entry], overflow }),
            }
        }
        accounts
    }

    fn bytes(&self) -> usize {
        const PAGE_HEADER: usize = 12;
        self.pages.iter().map(|page| page.entries.len().saturating_add(PAGE_HEADER)).sum()
    }

    /// Whether another entry fits. A rule that does not bind may not crowd out those that do.
    pub(super) fn has_room(&self, is_known: bool, binds: bool, now_ms: u64) -> bool {
        let most = match (binds, is_known) {
            (false, _) => SHARE_BYTES / 2,
            (true, false) => SHARE_BYTES,
            (true, true) => SHARE_BYTES + SPARE_BYTES,
        };
        let all = || self.pages.iter().flat_map(|page| stored(&page.entries));
        let ended = || all().filter(|it| !it.decode().counts_at(now_ms)).map(|it| it.whole.len());
        self.bytes() < most || self.bytes().saturating_sub(ended().sum()) < most
    }

    /// Puts an account back.
    pub(super) fn store(&mut self, account: &Account, window_ms: Option<u64>, now_ms: u64) {
        const SWEEP_EVERY_BYTES: usize = 1024;
        self.clock_ms = now_ms;
        let before = self.bytes();
        let merged = account.merged(window_ms);
        let others = || self.entries(account.rule).filter(|it| it.key != account.key);
        let holds = others().filter(|it| it.is_held).count();
        let holds = holds.saturating_add(merged.iter().filter(|it| it.hold.is_some()).count());
        let mut excess = holds.saturating_sub(HOLDS);
        let mut entries = Vec::with_capacity(before.saturating_add(64));
        let mut write = |entry: Entry, key, entries: &mut Vec<u8>| {
            let stays = excess == 0 || entry.hold.is_none();
            excess = excess.saturating_sub((!stays).into());
            Entry { hold: entry.hold.filter(|_| stays), ..entry }.write(key, entries);
        };
        for other in others() {
            if other.is_held && holds > HOLDS {
                write(other.decode(), other.key, &mut entries);
            } else {
                entries.extend_from_slice(other.whole);
            }
        }
        merged.iter().for_each(|entry| write(*entry, account.key, &mut entries));
        self.pages.retain(|page| page.rule != account.rule);
        if !entries.is_empty() {
            self.pages.push(Page { rule: account.rule, entries });
        }
        let after = self.bytes();
        if after / SWEEP_EVERY_BYTES > before / SWEEP_EVERY_BYTES || after > SHARE_BYTES {
            self.retain(&|entry| entry.counts_at(now_ms));
        }
    }

    /// Counts `entry` against every key of the rule, in the room of one.
    pub(super) fn overflow(&mut self, rule: u64, mut entry: Entry, now_ms: u64) {
        let mut account = self.account(rule, OVERFLOW, now_ms);
        entry.hold = None;
        account.entries.drain(..).for_each(|earlier| entry.absorb(&earlier));
        account.entries.push(entry);
        self.store(&account, None, now_ms);
    }

    pub(super) fn retain(&mut self, keep: &dyn Fn(&Entry) -> bool) {
        self.pages.retain_mut(|page| {
            let mut kept = Vec::with_capacity(page.entries.len());
            for stored in stored(&page.entries).filter(|it| keep(&it.decode())) {
                kept.extend_from_slice(stored.whole);
            }
            page.entries = kept;
            !page.entries.is_empty()
        });
    }
}
