use super::*;

fn effects(turns: &[Turn]) -> String {
    PLAIN.effects(&Policy::default(), turns)
}

/// Lines `from` to `to` of a file, as a viewer shows them.
fn view(from: usize, to: usize) -> (Value, Value) {
    let lines: String = (from..=to).map(|n| format!("{n:4}\tlet {} = 1;\n", word(n))).collect();
    let read = call("view", json!({"path": "a.rs", "from": from, "to": to}));
    (read, ok(format!("a.rs, lines {from} to {to}:\n{lines}")))
}

#[test]
fn overlapping_reads_that_show_no_new_line() {
    let turns = laps(60, |n| vec![if n == 1 { view(1, 300) } else { view(n * 3, n * 3 + 40) }]);
    for host in hosts() {
        let effects = host.effects(&Policy::default(), &turns);
        let (warned, refused) = (effects.find('w').unwrap(), effects.find('r').unwrap());
        assert!(warned < refused && refused < 10 && effects.ends_with('h'), "{effects} {host:?}");
    }
}

#[test]
fn another_file_may_be_read_after_them() {
    let other = (call("view", json!({"path": "b.rs", "from": 1, "to": 9})), ok("fn b() {}"));
    let turns = laps(9, |n| vec![if n == 1 { view(1, 300) } else { view(n * 3, n * 3 + 40) }]);
    assert!(effects(&[turns, vec![vec![other]]].concat()).ends_with("ra"));
}

#[test]
fn one_sweep_passes_however_much_its_pages_overlap() {
    for stride in [2, 10, 40] {
        let effects = effects(&laps(20, |n| vec![view(n * stride, n * stride + 40)]));
        assert_eq!(effects, "a".repeat(20), "by {stride}");
    }
}

#[test]
fn long_records_that_differ_only_in_their_id() {
    let fields: String = (0..30).map(|n| format!("{}: none\n", word(n))).collect();
    for form in ["# \n@", "kind: order\nid: #\n@", "@id: #"] {
        let record = |n: usize| ok(form.replace('#', &n.to_string()).replace('@', &fields));
        let turns = laps(50, |n| vec![(call("get", json!({"id": n})), record(n))]);
        assert_eq!(effects(&turns), "a".repeat(50), "{form}");
    }
}

#[test]
fn a_queue_that_drains() {
    let left = |n| ok((n..40).map(|job| word(job) + "\n").collect::<String>());
    assert_eq!(effects(&laps(30, |n| vec![(bash("./jobs"), left(n))])), "a".repeat(30));
}

#[test]
fn whole_file_writes_with_ever_fewer_failures() {
    let file = |n| (0..40).map(|at| format!("{} = {}\n", word(at), at < n)).collect::<String>();
    let failures = |n| (n..21).map(|at| format!("FAILED {}\n", word(at))).collect::<String>();
    let turns = laps(20, |n| {
        vec![
            (call("write", json!({"path": "a.py", "text": file(n)})), ok("written")),
            (bash("ruff check"), exited(0, "All checks passed")),
            (bash("pytest"), exited(1, &format!("{}{} failed", failures(n), 21 - n))),
        ]
    });
    assert_eq!(effects(&turns), "a".repeat(60));
}

#[test]
fn a_raised_limit_for_plain_repeats_is_not_undercut() {
    let policy = policy(json!({"loops": {"sameResult": 9}}));
    let turns = laps(10, |_| vec![(bash("cat a"), ok("text"))]);
    assert_eq!(PLAIN.effects(&policy, &turns).find('r'), Some(9));
}
