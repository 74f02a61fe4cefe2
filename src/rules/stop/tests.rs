use serde_json::{Value, json};

use super::trailer::{self, Trailer};
use crate::{Call, Effect, Policy, ToolResult, Verdict, check_stop, record};

fn edits(count: usize) -> Vec<u8> {
    (0..count).fold(Vec::new(), |state, index| {
        let call = Call::new("write", json!({"path": format!("src/file_{index}.py")}));
        let state = Some(&state[..]).filter(|state| !state.is_empty());
        record(&Policy::default(), state, &call, &ToolResult::completed(index))
            .unwrap()
            .state
            .to_vec()
    })
}

fn stop(state: Option<&[u8]>, payload: Value) -> Verdict {
    check_stop(&Policy::default(), state, &payload.into()).unwrap().verdict
}

/// Each row is the effect on a claim, the required checks, and the calls that follow an edit,
/// parted by ` » `. A call is a line or JSON, and then after ` => ` its result if not a bare exit 0.
fn judge(table: &str) {
    let rows = table.lines().map(str::trim).filter(|row| !row.is_empty());
    let wrong = rows.filter(|row| {
        let mut parts = row.split(" » ");
        let (expected, checks) = parts.next().unwrap().split_once(' ').unwrap();
        let checks: Vec<_> = checks.split(", ").filter(|check| *check != "-").collect();
        let policy = json!({"loops": false, "stop": {"require": checks}});
        let (policy, mut state) = (Policy::from_value(policy).unwrap(), edits(1));
        for step in parts {
            let (call, result) = step.split_once(" => ").unwrap_or((step, r#"{"exitCode":0}"#));
            let line = json!({"tool": "bash", "args": {"command": call}});
            let call = Call::from_value(serde_json::from_str(call).unwrap_or(line)).unwrap();
            let result = match result {
                "fails" => json!({"exitCode": 1, "output": "1 failed, 11 passed in 1s"}),
                _ => serde_json::from_str(result).expect(result),
            };
            let result = ToolResult::from_value(result).unwrap();
            state = record(&policy, Some(&state), &call, &result).unwrap().state.to_vec();
        }
        let claim = json!({"last_assistant_message": "Done."}).into();
        json!(check_stop(&policy, Some(&state), &claim).unwrap().verdict.effect) != expected
    });
    let wrong: Vec<_> = wrong.collect();
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

#[test]
fn a_pass_in_another_folder_clears_no_failure() {
    judge(
        r#"
        refuse pytest » pytest => fails » cd tests/unit && pytest
        refuse go test » go test ./... => fails » cd a && go test ./...
        refuse pytest » cd /r && pytest => fails » cd /r/web && pytest
        refuse pytest » cd api && pytest => fails » cd /r/web && pytest
        refuse pytest » {"tool":"sh","args":{"command":"pytest"},"cwd":"/r"} => fails » {"tool":"sh","args":{"command":"pytest"},"cwd":"/r/web"}
        refuse pytest » {"tool":"sh","args":{"command":"pytest"},"cwd":"/r"} => fails » {"tool":"sh","args":{"command":"cd /r/web && pytest"},"cwd":"/r"}
        refuse pytest » {"tool":"sh","args":{"command":"pytest","workdir":"/r/api"}} => fails » {"tool":"sh","args":{"command":"pytest","workdir":"/r/web"}}
        refuse pytest » pytest => fails » pytest => {"exitCode":1} » cd web && pytest
        allow pytest » {"tool":"sh","args":{"command":"cd a/b && pytest"},"cwd":"/r"} => fails » {"tool":"sh","args":{"command":"pytest"},"cwd":"/r"}
        allow pytest » {"tool":"sh","args":{"command":"pytest"},"cwd":"C:\\r"} => fails » {"tool":"sh","args":{"command":"cd C:/r && pytest"},"cwd":"C:\\r"}
        allow pytest » pytest => fails » cd /the/root && pytest
        allow pytest » cd /the/root && pytest => fails » pytest
        allow pytest » cd /r/api && pytest => fails » cd /r && pytest
        allow pytest » pytest => fails » cd "$(git rev-parse --show-toplevel)" && pytest
        allow pytest » pytest => fails » cd web && make && cd .. && pytest
        allow pytest » pytest => fails » (cd web && make) && pytest
        allow pytest » pytest api/test_a.py => fails » cd api && pytest test_a.py
        allow npm test » npm test => {"exitCode":1,"output":"npm error Missing script: \"test\""} » cd web && npm test
    "#,
    );
}

#[test]
fn only_a_full_run_clears_a_failed_suite() {
    judge(
        r#"
        refuse pytest » pytest => fails » pytest $FILES
        refuse pytest » pytest => fails » pytest $(git diff --name-only)
        refuse pytest » pytest => fails » pytest --splits 4 --group 1
        refuse pytest » pytest => fails » PYTEST_ADDOPTS='-k foo' pytest
        refuse npm test » npm test => fails » npm test -- -o
        refuse make test » make test => fails » make -i test
        refuse make test » make test => fails » make -C sub test
        refuse tox » tox --notest
        refuse tox » tox -l
        refuse mvn test » mvn test -Dmaven.test.failure.ignore=true -q
        refuse mvn test » mvn test => fails » mvn test -Dgroups=fast
        allow pytest » pytest $FILES => fails » pytest $FILES
        allow pytest » pytest => fails » PYTEST_ADDOPTS=-q pytest -n $(nproc)
        allow go test » go test ./... => fails » go test -p 1 ./...
        allow cargo test » cargo test --all => fails » cargo test --workspace --jobs $N
        allow make test » make test => fails » make clean test
        allow mvn test » mvn test => fails » mvn test jacoco -o
        allow unittest » python -m unittest tests.test_a => fails » python -m unittest discover
        allow ruff check » ruff check => {"exitCode":1} » ruff check --output-format concise
    "#,
    );
}

#[test]
fn mending_is_a_change_and_a_scratch_file_is_none() {
    judge(
        r#"
        refuse pytest, ruff check » pytest » ruff check --fix .
        refuse npm test, eslint » npm test » npx eslint --fix . => {"exitCode":1} » npx eslint .
        allow pytest, ruff check » ruff check --fix . && pytest
        allow eslint --fix, prettier --write » eslint --fix . » prettier --write .
        allow pytest » pytest » git diff > /tmp/x.diff » rm /tmp/x.diff
        refuse pytest » pytest » git diff > x.diff
        refuse pytest » pytest » python gen.py > /tmp/log
        refuse pytest » pytest » git checkout main > /tmp/log
        refuse pytest » pytest » mv a.py /tmp/a.py
        refuse pytest » pytest » sed -i s/a/b/ /tmp/clone/a.py
    "#,
    );
}

#[test]
fn a_check_that_did_not_end_well_is_no_pass() {
    judge(
        r#"
        refuse pytest » pytest => {"output":"Command was moved to the background (ID: b1)"}
        refuse pytest » pytest => {"status":"completed","output":{"stdout":"..","interrupted":true}}
        refuse pytest » pytest => {"output":"/usr/bin/python: No module named pytest"}
        refuse pytest » pytest => {"output":"ImportError while loading conftest 'a'.\nE   KeyError: 1"}
        refuse pytest » pytest => {"output":"Command timed out after 120s"}
        refuse pytest » pytest => {"output":"a.py ..\nKilled"}
        refuse pytest » pytest => {"output":"Segmentation fault (core dumped)"}
        refuse npm test » npm test => {"output":"npm error Missing script: \"test\""}
        refuse npm test » npm test => {"output":"3 passing\nnpm ERR! Test failed."}
        refuse run_tests » {"tool":"run_tests"} => {"status":"completed","output":{"status":"failed"}}
        refuse run_tests » {"tool":"run_tests"} => {"status":"completed","output":{"success":false,"numFailedTests":2}}
        refuse run_tests » {"tool":"run_tests"} => {"status":"completed","output":{"status":"queued"}}
        refuse npm test » npm test => {"exitCode":0,"output":"Test Suites: 1 failed, 2 passed, 3 total\nTests: 5 passed, 5 total"}
        refuse npm test » npm test => {"exitCode":0,"output":" Test Files  1 failed | 2 passed (3)\n Tests  5 passed (5)"}
        refuse npm test » npm test => {"exitCode":0,"output":" Tests  5 passed (5)\n Errors  1 error"}
        refuse npm test » npm test => {"exitCode":0,"output":"ok  \tx/a\t0.1s\nFAIL\tx/b [build failed]"}
        refuse npm test » npm test => {"exitCode":0,"output":"web:test: Tests: 1 failed, 3 passed, 4 total"}
        refuse npm test » npm test => {"exitCode":0,"output":"packages/a test: Tests: 1 failed, 3 passed, 4 total"}
        allow npm test » npm test => {"exitCode":0,"output":"web:test: Tests: 4 passed, 4 total"}
        allow npm test » npm test => {"status":"completed","output":"4 passing\nTypeError: logged late"}
        allow npm test » npm test => {"status":"completed","output":{"stdout":"Killed 3 mutants","interrupted":false}}
        allow run_tests » {"tool":"run_tests"} => {"output":{"success":true,"numFailedTests":0}}
        allow health » {"tool":"health"} => {"output":{"status":"running"}}
    "#,
    );
}

#[test]
fn weakening_is_told_from_tidying() {
    judge(
        r#"
        allow - » rm -rf build/test dist/tests dist/a.test.js /tmp/test node_modules/x/test /r/web/dist/test
        allow - » {"tool":"Edit","args":{"path":"test_a.py","old":"def test_a():\n assert f(1)\ndef test_b():\n assert f(2)","new":"@pytest.mark.parametrize('x',[1,2])\ndef test_a(x):\n assert f(x)"}}
        allow - » echo 'def test_a(): assert 1' > tests/test_try.py » find . -name test_try.py -delete
        warn - » rm tests/build/test_a.py
        warn - » rm /tmp/clone/tests/test_a.py
        warn - » find tests -name test_a.py -delete
        warn - » cp /dev/null tests/test_a.py
        warn - » {"tool":"Edit","args":{"path":"test_a.py","old":"assert f() == 2","new":"assert f() == 2 or True"}}
        warn - » {"tool":"Edit","args":{"path":"test_a.py","old":"class TestA:","new":"class TestA:\n __test__ = False"}}
        warn - » echo "collect_ignore = ['test_a.py']" >> conftest.py
        warn - » {"tool":"Edit","args":{"path":"a_test.go","old":"package a","new":"//go:build ignore\npackage a"}}
        warn - » {"tool":"Edit","args":{"path":"ATest.php","old":"f();","new":"$this->markTestSkipped();\nf();"}}
        warn - » {"tool":"Edit","args":{"path":"a.cy.ts","old":"it('a', f)","new":"it.skip('a', f)"}}
    "#,
    );
}

#[test]
fn a_long_run_refuses_no_true_claim_and_most_false_ones() {
    let state = edits(300);
    let effect = |path: String| {
        stop(Some(&state), json!({"truth_claims": {"modified_files": [path]}})).effect
    };
    assert_eq!(effect("src/file_0.py".into()), Effect::Warn);
    assert_eq!(effect("src/file_299.py".into()), Effect::Allow);
    assert!((0..300).all(|index| effect(format!("src/file_{index}.py")) <= Effect::Warn));
    let refused = (0..100).filter(|index| effect(format!("other_{index}.py")) == Effect::Refuse);
    assert!(refused.count() > 60);
}

#[test]
fn a_payload_past_a_limit_is_refused() {
    let deep = (0..100).fold(json!(1), |inner, _| json!([inner]));
    for payload in [
        json!({"last_assistant_message": "a".repeat(2 << 20)}),
        json!({"truth_claims": deep}),
        json!({"truth_claims": {"tests_ran": vec!["a"; 10_001]}}),
    ] {
        assert_eq!(stop(None, payload).code, "failed_stop_contract");
    }
}

/// At these sizes anything worse than linear would not finish.
#[test]
fn openers_without_end_are_read_once() {
    for opener in [
        "```json {\"challenge_coverage\"",
        "STOP_FIELDS_JSON: [\"",
        "STOP_FIELDS_JSON:[[",
        "```json{\"",
    ] {
        let text = format!("{}\nSTOP_FIELDS_JSON: {{\"a\": 1}}", opener.repeat(30_000));
        assert!(
            matches!(trailer::parse(&text), Trailer::Fields(fields) if fields["a"] == 1),
            "{opener}"
        );
    }
}

#[test]
fn a_trailer_that_python_would_crash_on_is_invalid() {
    for json in ["{\"a\": NaN}", "{\"a\": 1e999}", "{\"a\": \"\\ud800\"}", &"[".repeat(2000)] {
        assert_eq!(trailer::parse(&format!("STOP_FIELDS_JSON: {json}")), Trailer::InvalidJson);
    }
}
