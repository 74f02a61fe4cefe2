//! Tool names with `*` in them.

/// Whether `name` fits `pattern`, in which `*` stands for any text.
pub(crate) fn glob_matches(pattern: &str, name: &str) -> bool {
    if !pattern.as_bytes().contains(&b'*') {
        return pattern == name;
    }
    let mut parts = pattern.split('*');
    let (first, last) = (parts.next().unwrap_or(""), parts.next_back().unwrap_or(""));
    let middle = name.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    middle
        .and_then(|rest| parts.try_fold(rest, |rest, part| Some(rest.split_once(part)?.1)))
        .is_some()
}
