mod standards;

use serde_json::{Value, json};

use super::{Category, Diagnosis, diagnose, result_text, wants_input};
use crate::text::redact;
use crate::{Call, Policy, ToolResult};

fn judge(policy: Value, call: Value, result: Value) -> Option<Diagnosis> {
    let policy = Policy::from_value(policy).unwrap();
    let (call, result) = (Call::from_value(call).unwrap(), ToolResult::from_value(result).unwrap());
    diagnose(
        &policy.settings.failures,
        &policy.settings.facts(&call),
        &result,
        &redact(&result_text(&result)),
    )
}

fn classify(result: Value) -> Option<Diagnosis> {
    judge(json!({}), json!({"tool": "t", "nowMs": 1_792_567_620_000_u64}), result)
}

/// Each line is a reason (`-` for no failure, `?` after it for an unknown outcome) and a result.
fn check(table: &str) {
    let wrong: Vec<String> = table
        .lines()
        .filter_map(|line| line.trim().split_once(' '))
        .filter_map(|(expected, result)| {
            let found = classify(serde_json::from_str(result).expect(result))
                .map_or("-".to_owned(), |found| {
                    format!("{}{}", found.reason, if found.outcome_unknown { "?" } else { "" })
                });
            (found != expected).then(|| format!("{found}, not {expected}: {result}"))
        })
        .collect();
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

#[test]
fn http_statuses_and_bodies() {
    check(
        r#"
        server_error? {"httpStatus":500}
        server_error? {"httpStatus":502,"output":"permission denied"}
        server_error {"httpStatus":503}
        timeout? {"httpStatus":504}
        unsupported {"httpStatus":501}
        rate_limited {"httpStatus":429}
        quota_exhausted {"httpStatus":429,"error":{"code":"insufficient_quota"}}
        quota_exhausted {"httpStatus":429,"retryAfterMs":1000,"output":"{\"error\":{\"code\":\"insufficient_quota\"}}"}
        quota_exhausted {"httpStatus":429,"output":"You have used your allowance for this billing period"}
        quota_exhausted {"httpStatus":400,"error":{"type":"invalid_request_error","message":"Your credit balance is too low"}}
        rate_limited {"httpStatus":429,"output":"Quota exceeded for metric 'Requests per minute'"}
        rate_limited {"httpStatus":429,"output":"You exceeded your current quota. Please retry in 21.5s."}
        rate_limited {"httpStatus":403,"output":{"message":"You have exceeded a secondary rate limit."}}
        rate_limited {"httpStatus":403,"error":{"type":"RateLimitError"}}
        permission_denied {"httpStatus":403,"output":"Forbidden"}
        authentication_failure {"httpStatus":401,"error":{"type":"invalid_request_error"}}
        not_found {"httpStatus":404,"output":"timed out"}
        invalid_arguments {"httpStatus":400,"output":"timeout must be positive"}
        server_error? {"status":"completed","httpStatus":500}
        - {"httpStatus":200,"output":"Error: none"}
    "#,
    );
}

#[test]
fn wordings_that_mislead() {
    check(
        r#"
        tool_error {"exitCode":1,"output":"Traceback (most recent call last):\n  File \"a.py\"\nNameError: name 'timeout' is not defined"}
        payment_declined {"httpStatus":402,"output":{"errors":[{"code":"GENERIC_DECLINE"}]}}
        payment_declined {"httpStatus":402,"output":"Your card has insufficient funds."}
        request_in_progress {"httpStatus":409,"output":{"title":"A request is outstanding for this Idempotency-Key"}}
        invalid_arguments {"httpStatus":429,"output":{"error":{"message":"Request too large for m on tokens per min (TPM): Limit 30000, Requested 50000.","code":"rate_limit_exceeded"}}}
        tls_error {"exitCode":1,"output":"x509: certificate is valid for a, not b"}
        server_error {"error":{"code":"P2034","message":"Transaction failed"}}
        server_error {"exitCode":2,"output":"FATAL: the database system is starting up"}
        server_error {"exitCode":1,"output":"Error: UPGRADE FAILED: another operation (install/upgrade/rollback) is in progress"}
        server_error {"exitCode":1,"output":"The process cannot access the file because it is being used by another process."}
        - {"output":{"success":false,"message":"Job is still running"}}
        tool_error {"output":{"success":false,"message":"Cannot delete a job that is still running"}}
    "#,
    );
}

#[test]
fn errors_of_runtimes_and_sdks() {
    check(
        r#"
        connection_error? {"error":{"code":"ECONNRESET","message":"permission denied"}}
        connection_error {"error":{"type":"TypeError","message":"fetch failed","cause":{"code":"ECONNREFUSED"}}}
        connection_error? {"error":{"type":"TypeError","message":"fetch failed"}}
        timeout {"error":{"message":"fetch failed","cause":{"code":"UND_ERR_CONNECT_TIMEOUT"}}}
        connection_error {"error":{"type":"AggregateError","errors":[{"code":"ECONNREFUSED"}]}}
        timeout? {"error":{"type":"APITimeoutError"}}
        timeout? {"error":{"type":"timeouterror"}}
        connection_error? {"error":{"type":"ConnectionError"}}
        rate_limited {"error":{"message":"no","response":{"status":429}}}
        server_error {"error":{"type":"overloaded_error"}}
        not_found {"error":{"code":"ENOENT"}}
        not_found {"error":{"errno":-2}}
        tool_error {"error":{"code":2}}
        tool_error {"error":{"type":"ModuleNotFoundError","message":"No module named 'x'"}}
        permission_denied {"error":{"code":"EACCES","message":"timed out"}}
        invalid_arguments {"error":{"code":-32602,"message":"timed out"}}
        command_not_found {"error":{"code":-32601}}
        timeout? {"error":"MCP error -32001: Request timed out"}
        server_error? {"httpStatus":200,"output":{"jsonrpc":"2.0","id":1,"error":{"code":-32603,"message":"oops"}}}
        tool_error {"error":{"code":-32603,"message":"anchor not found"}}
        tool_error {"status":"completed","output":{"isError":true,"content":[{"type":"text","text":"no such anchor"}]}}
        rate_limited {"output":{"isError":true,"content":[{"type":"text","text":"Rate limit exceeded"}]}}
        - {"output":{"isError":false,"content":[{"type":"text","text":"Error: in the log"}]}}
    "#,
    );
}

#[test]
fn bare_text() {
    check(
        r#"
        timeout? {"error":"Request timed out"}
        timeout? {"error":"timeout of 5000ms exceeded"}
        permission_denied {"error":"Permission denied"}
        not_found {"error":"404 Not Found"}
        not_found {"error":"Not Found"}
        authentication_failure {"error":"401"}
        server_error? {"error":"Internal Server Error"}
        connection_error? {"error":"Network Error"}
        quota_exhausted {"httpStatus":429,"error":"Monthly request allowance exhausted"}
        not_found {"error":"Request failed with status code 404"}
        server_error {"error":"HTTP/1.1 503"}
        quota_exhausted {"error":"Error code: 429 - {'error': {'type': 'insufficient_quota'}}"}
        connection_error {"error":"dial tcp 10.0.0.1:5432: connect: connection refused"}
        connection_error {"error":"Error: sync\n\nCaused by:\n    0: io\n    1: Connection refused (os error 111)"}
        range_error {"error":"IndexError: list index out of range"}
        usage_error {"error":"error: unknown option --format"}
        usage_error {"error":"error: unknown option --timeout"}
        tool_error {"error":"Author is required"}
        tool_error {"error":"error in line 404 of the file"}
        tool_error {"error":"expected 500 rows"}
        tool_error {"error":"Error: 500 rows are too many"}
        tool_error {"error":"KeyError: 'timeout'"}
        tool_error {"error":"cannot parse src/timeout.py"}
        tool_error {"error":"String to replace not found in file.\nString: raise TimeoutError"}
    "#,
    );
}

#[test]
fn a_lost_answer_is_told_from_a_tool_that_gave_up() {
    check(
        r#"
        timeout? {"error":{"name":"AbortError","code":20,"message":"This operation was aborted"}}
        timeout? {"error":"The operation was aborted."}
        tool_error? {"exitCode":124}
        connection_error? {"error":"Remote end closed connection without response"}
        connection_error? {"error":{"type":"TypeError","message":"terminated"}}
        connection_error? {"error":"terminated"}
        connection_error? {"error":{"name":"AxiosError","message":"Network Error"}}
        connection_error? {"error":"Post \"https://a.invalid\": unexpected EOF"}
        server_error? {"error":"500"}
        server_error? {"output":{"error":"500"}}
        format_error {"error":"bash: unexpected EOF while looking for matching quote"}
        tool_error {"error":{"name":"TimeoutError","message":"Timeout 5000ms exceeded.\nCall log:\n  - waiting for locator('a')"}}
        tool_error {"error":"canceling statement due to statement timeout"}
        timeout? {"error":"page.goto: Timeout 30000ms exceeded."}
        usage_error {"exitCode":2,"output":"usage: t FILE\nt: error: No such file or directory"}
    "#,
    );
}

#[test]
fn a_search_tool_that_finds_nothing_has_answered() {
    let run = |tool: &str, code| judge(json!({}), json!({"tool": tool}), json!({"exitCode": code}));
    assert!(run("Grep", 1).is_none() && run("Grep", 2).is_some() && run("test", 1).is_some());
}

#[test]
fn processes() {
    check(
        r#"
        usage_error {"exitCode":2,"output":"usage: tool [-h] [--timeout N]"}
        permission_denied {"exitCode":126}
        command_not_found {"exitCode":127}
        command_not_found {"status":"failed","error":"Exit code 127\nnope"}
        timeout? {"status":"failed","output":"The command timed out. It printed:\nFAILED test_a"}
        tool_error {"exitCode":13}
        tool_error {"exitCode":429}
        not_found {"exitCode":1,"output":"cat: a.txt: No such file or directory"}
        tool_error {"exitCode":1,"output":"E   TimeoutError: timed out\n=== 1 failed, 2 passed in 1s ==="}
        tool_error {"exitCode":1,"output":"PermissionError: no\nRan 1 test\n\nFAILED (errors=1)"}
        tool_error {"exitCode":1,"output":"AssertionError: expected permission denied"}
        tool_error {"exitCode":1,"output":"Traceback (most recent call last):\n  File \"a.py\", line 1\n    get(url) # timed out\nValueError: bad"}
        timeout? {"exitCode":1,"output":"Traceback (most recent call last):\n  File \"a.py\", line 1\nrequests.exceptions.ReadTimeout: slow"}
        tool_error {"exitCode":1,"output":"a.ts(3,1): error TS2304: timeout is unknown"}
        connection_error {"exitCode":1,"output":"TypeError: fetch failed\n    at x (a.js:1:1) {\n  [cause]: Error: connect ECONNREFUSED ::1:80\n}"}
    "#,
    );
}

#[test]
fn a_known_status_outranks_content() {
    check(
        r#"
        - {"status":"completed","output":"Error: ECONNRESET"}
        - {"status":"completed","output":{"error":"of the job that was asked about"}}
        - {"exitCode":0,"output":"Traceback (most recent call last):","error":"warning: timed out"}
        - {"status":"cancelled","error":{"code":"ETIMEDOUT"}}
        - {"status":"rejected","httpStatus":403}
        tool_error {"status":"completed","error":{"message":"boom"}}
        tool_error {"status":"completed","exitCode":1}
        tool_error {"status":"failed"}
    "#,
    );
}

#[test]
fn with_no_status_only_a_plain_error_counts() {
    check(
        r#"
        - {}
        - {"output":"Error handling\n==============\nA call that timed out is retried."}
        - {"output":"ERROR: disk\nINFO: recovered"}
        - {"output":"Fixed the permission denied bug"}
        - {"output":"404 files"}
        - {"output":{"id":"job1","error":"timed out"}}
        - {"output":{"error":null,"rows":[]}}
        tool_error {"output":"Error: user not found"}
        permission_denied {"output":"cat: /root/x: Permission denied"}
        connection_error {"output":"connect ECONNREFUSED 127.0.0.1:80"}
        server_error {"output":"503 Service Unavailable"}
        rate_limited {"output":"{\"ok\":false,\"error\":\"ratelimited\"}"}
    "#,
    );
}

#[test]
fn content_that_mentions_an_error_is_no_failure() {
    check(
        r#"
        - {"output":{"id":0,"error":"TimeoutError: timed out"}}
        - {"output":{"title":"Checkout","count":3,"error":"timed out"}}
        - {"output":"{\"error\":\"timed out\",\"rows\":[1,2]}"}
        - {"output":{"url":"/a","method":"GET","status":503}}
        - {"output":{"success":false,"name":"nightly","steps":["a","b"],"error":"timed out"}}
        - {"output":"Error: connect ECONNREFUSED ::1:80\nError: connect ECONNREFUSED ::1:81"}
        - {"output":"Error: timed out\n2026-01-02 03:04:05 retrying"}
        - {"output":"Traceback (most recent call last):\n  File \"a.py\"\nTimeoutError\n[INFO] restarted"}
        timeout? {"output":{"error":"timed out","url":"/a"}}
        timeout? {"output":"Traceback (most recent call last):\n  File \"a.py\"\nTimeoutError: slow"}
        tool_error {"output":{"ok":false,"error":"missing_scope","needed":"a","provided":"b"}}
    "#,
    );
}

#[test]
fn a_read_fails_only_with_one_short_error() {
    for call in
        [json!({"tool": "t", "traits": {"readOnly": true}}), json!({"tool": "fs.readFile2"})]
    {
        let fails = |output| judge(json!({}), call.clone(), json!({"output": output})).is_some();
        assert!(fails(json!("Error: connect ECONNREFUSED ::1:80")));
        assert!(fails(json!({"error": "timed out"})));
        assert!(!fails(json!("Error: connect ECONNREFUSED ::1:80\nretrying")));
        assert!(!fails(json!("Error: timed out\n    at a (a.js:1:1)\n    at b (b.js:1:1)")));
        assert!(!fails(json!({"job": "nightly", "error": "timed out"})));
    }
}

#[test]
fn the_protocol_is_read_in_every_wrapping() {
    let forms = |key: &str, body: Value| {
        let mut forms =
            vec![json!({"jsonrpc": "2.0", "id": 1, key: body}), json!({"id": 1, key: body})];
        forms.extend((key == "result").then_some(body));
        let texts: Vec<Value> = forms.iter().map(|form| format!("{form:#}").into()).collect();
        forms.into_iter().chain(texts).map(|output| json!({"output": output}))
    };
    let asks = forms("result", json!({"resultType": "input_required"}));
    for result in asks.chain(forms("error", json!({"code": -32042}))) {
        assert!(wants_input(&ToolResult::from_value(result.clone()).unwrap()), "{result}");
    }
    let flagged = forms("result", json!({"isError": true, "content": []}));
    for result in flagged.chain(forms("error", json!({"code": -32602}))) {
        assert!(classify(result.clone()).is_some(), "{result}");
    }
    assert_eq!(
        classify(json!({"exitCode": 0, "output": r#"{"isError":true,"content":[]}"#})),
        None
    );
}

#[test]
fn an_echo_of_the_call_is_no_part_of_the_signature() {
    let same = |args: &str, error: &str| {
        let [a, b] = ["-v", "-4"].map(|flag| {
            let args: Value = serde_json::from_str(&args.replace('§', flag)).unwrap();
            let result = json!({"error": error.replace('§', flag)});
            judge(json!({}), json!({"tool": "t", "args": args}), result).unwrap().signature
        });
        a == b
    };
    let (shell, own) = (r#"{"command":"ssh § h"}"#, r#"{"flag":"§"}"#);
    assert!(same(shell, "Command failed: ssh § h\nPermission denied (publickey)."));
    assert!(same(shell, "$ ssh § h\nPermission denied"));
    assert!(same(shell, "Command '['ssh', '§', 'h']' timed out"));
    assert!(same(own, "Error: Command failed with exit code 255: ssh § h\nPermission denied"));
    assert!(same(own, r#"connect({"flag":"§"}) was denied"#));
    assert!(same(own, "Denied\nCommand 'ssh § h' returned non-zero exit status 255."));
    assert!(!same(shell, "Command failed: ssh § h\n"));
    assert!(!same(shell, "Command failed: ssh § h\nunknown option §"));
}

#[test]
fn the_hosts_reason() {
    check(
        r#"
        rate_limited {"status":"failed","reason":"rate_limited"}
        policy_violation {"status":"failed","reason":"policy_violation: timeout"}
        shape_mismatch {"status":"failed","reason":"Shape-Mismatch","error":"timed out"}
        gpu_on_fire {"status":"failed","reason":"GPU on fire!"}
        unknown {"status":"failed","reason":"权限不足"}
        token {"status":"failed","reason":"token=FAKE123"}
        server_error {"status":"failed","reason":"hiccup","httpStatus":503}
    "#,
    );
    let odd = || json!({"status": "failed", "reason": "odd"});
    let category = |policy| judge(policy, json!({"tool": "t"}), odd()).unwrap().category;
    assert_eq!(category(json!({})), Category::ContractRepairRequired);
    assert_eq!(category(json!({"preset": "strict"})), Category::TerminalNoRetry);
}

#[test]
fn waits_come_from_fields_headers_and_prose() {
    for (result, expected) in [
        (
            json!({"httpStatus": 429, "retryAfterMs": 3_600_000, "output": "retry in 1s"}),
            Some(3_600_000),
        ),
        (json!({"error": {"status": 429, "headers": {"Retry-After": "120"}}}), Some(120_000)),
        (json!({"error": {"responseHeaders": {"retry-after-ms": "250"}}}), Some(250)),
        (json!({"error": {"details": [{"retryDelay": "1.5s"}]}}), Some(1500)),
        (json!({"error": "HTTP 429\nRetry-After: 3600\n"}), Some(3_600_000)),
        (json!({"error": "Retry-After: Wed, 21 Oct 2026 07:28:00 GMT"}), Some(60_000)),
        (json!({"error": "Rate limit reached. Please try again in 6m0.5s."}), Some(360_500)),
        (json!({"error": "retry after 2 hours"}), Some(7_200_000)),
        (json!({"error": "try again in 3 different ways"}), None),
        (json!({"error": "no entry in 5 minutes"}), None),
    ] {
        assert_eq!(classify(result.clone()).unwrap().retry_after_ms, expected, "{result}");
    }
}

#[test]
fn a_wait_comes_from_every_form_of_date_and_reset_header() {
    let with = |status: u16, headers: Value| {
        let found = classify(json!({"error": {"status": status, "headers": headers}})).unwrap();
        (found.reason.into_owned(), found.retry_after_ms)
    };
    for headers in [
        json!({"retry-after": "Wednesday, 21-Oct-26 07:28:00 GMT"}),
        json!({"retry-after": "Wed Oct 21 07:28:00 2026"}),
        json!({"x-ratelimit-remaining": "0", "x-ratelimit-reset": "1792567680"}),
        json!({"X-Rate-Limit-Remaining": 0, "X-Rate-Limit-Reset": 1_792_567_680_000_u64}),
        json!({"ratelimit-remaining": "0", "ratelimit-reset": "60"}),
        json!({"ratelimit": "limit=10, remaining=0, reset=60"}),
        json!({"ratelimit": "\"day\";r=5;t=9000, \"minute\";r=0;t=60"}),
        json!({"x-ratelimit-remaining-tokens": "0", "x-ratelimit-reset-tokens": "1m0s",
            "x-ratelimit-remaining-requests": "7", "x-ratelimit-reset-requests": "6m0s"}),
        json!({"anthropic-ratelimit-tokens-remaining": "0",
            "anthropic-ratelimit-tokens-reset": "2026-10-21T07:28:00Z"}),
    ] {
        assert_eq!(with(403, headers.clone()), ("rate_limited".into(), Some(60_000)), "{headers}");
    }
    let left = |left| json!({"x-ratelimit-remaining": left, "x-ratelimit-reset": "1792567680"});
    assert_eq!(with(403, left(9)), ("permission_denied".into(), None));
    assert_eq!(with(404, left(0)), ("not_found".into(), None));
    assert_eq!(with(429, json!({"x-ratelimit-reset": "1792567680"})).1, Some(60_000));
    let printed = "HTTP/2 403\nx-ratelimit-remaining: 0\nx-ratelimit-reset: 1792567680\n";
    assert_eq!(classify(json!({"error": printed})).unwrap().retry_after_ms, Some(60_000));
}

#[test]
fn a_read_has_no_unknown_outcome() {
    let call = json!({"tool": "t", "traits": {"readOnly": true}});
    assert!(!judge(json!({}), call, json!({"httpStatus": 504})).unwrap().outcome_unknown);
}

#[test]
fn results_are_rendered_for_the_model() {
    let text = |result| result_text(&ToolResult::from_value(result).unwrap()).into_owned();
    assert_eq!(text(json!({"output": {"b": 1.0, "a": null}})), r#"{"a":null,"b":1}"#);
    assert_eq!(text(json!({"output": "out", "error": "err"})), "out\nerr");
    let error = json!({"type": "TypeError", "message": "fetch failed", "cause": {"message": "read", "code": "ECONNRESET"}});
    assert_eq!(
        text(json!({"error": error})),
        "TypeError: fetch failed\nCaused by: read (code ECONNRESET)"
    );
    let shot = |data| {
        text(
            json!({"output": {"content": [{"type": "text", "text": "ok"}, {"type": "image", "data": data}]}}),
        )
    };
    assert!(shot("AAAA").starts_with("ok\n[image "));
    assert_ne!(shot("AAAA"), shot("BBBB"));
}

#[test]
fn a_request_for_input_is_no_failure() {
    let result = json!({"status": "failed", "output": {"resultType": "input_required"}});
    assert!(wants_input(&ToolResult::from_value(result.clone()).unwrap()));
    assert_eq!(classify(result), None);
}

#[test]
fn the_first_matching_rule_wins() {
    let policy = json!({"failures": {"rules": [
        {"tool": "lint*", "exitCode": 1, "ignore": true},
        {"httpStatus": 404, "category": "transient_retryable", "reason": "not_ready", "advice": "Wait."},
        {"errorCode": "-32050", "category": "terminal_no_retry"},
        {"pattern": "^NOPE", "anyResult": true, "category": "contract_repair_required"},
        {"pattern": "locked", "category": "transient_retryable"},
    ]}});
    let run = |tool: &str, result| judge(policy.clone(), json!({"tool": tool}), result);
    assert_eq!(run("linter", json!({"exitCode": 1})), None);
    assert!(run("build", json!({"exitCode": 1})).is_some());
    let found = run("t", json!({"httpStatus": 404, "output": "NOPE"})).unwrap();
    assert_eq!(
        (found.category, &*found.reason, &*found.advice),
        (Category::TransientRetryable, "not_ready", "Wait.")
    );
    let wrapped = json!({"error": {"message": "x", "cause": {"code": -32050}}});
    assert_eq!(run("t", wrapped).unwrap().category, Category::TerminalNoRetry);
    assert!(run("t", json!({"status": "completed", "output": "NOPE"})).is_some());
    assert_eq!(run("t", json!({"status": "completed", "output": "locked"})), None);
}

#[test]
fn a_faulty_rule_fails_the_load() {
    for (rule, expected) in [
        (json!({"ignore": true}), "match every result"),
        (json!({"tool": "t"}), "exactly one outcome"),
        (
            json!({"tool": "t", "category": "terminal_no_retry", "reason": "Not Ready"}),
            "not a name",
        ),
        (json!({"tool": "t", "ignore": true, "mustMatch": ["a"]}), "no pattern"),
        (json!({"pattern": "a", "ignore": true, "mustMatch": ["b"]}), "does not match `b`"),
        (json!({"pattern": "a", "ignore": true, "mustNotMatch": ["a"]}), "matches `a`"),
    ] {
        let error = Policy::from_value(json!({"failures": {"rules": [rule]}})).unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
    }
}
