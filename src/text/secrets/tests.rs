use super::redact;

#[test]
fn the_reference_secrets_go() {
    for text in ["token=FAKE", "Bearer FAKE", "--password FAKE"] {
        assert!(!redact(text).contains("FAKE"), "{text}");
    }
}
