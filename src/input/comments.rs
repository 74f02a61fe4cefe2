//! JSON as people write it: with a byte order mark, comments and trailing commas.

/// Blanks what plain JSON does not allow. Everything else keeps its place, so that the line and
/// column of a parse error are those of the file.
pub(crate) fn plain_json(text: &str) -> String {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let mut out: Vec<u8> = Vec::with_capacity(text.len());
    let mut rest = text.as_bytes();
    // The place of a comma that follows a value and has had only blanks after it.
    let mut comma = None;
    let mut after_value = false;
    while let Some(&byte) = rest.first() {
        let comment = comment_length(rest);
        if comment.is_none() && rest.starts_with(b"/*") {
            out.extend_from_slice(rest);
            break;
        }
        let length = comment.unwrap_or_else(|| if byte == b'"' { string_length(rest) } else { 1 });
        let (piece, tail) = rest.split_at_checked(length).unwrap_or((rest, &[]));
        rest = tail;
        if comment.is_some() {
            out.extend(piece.iter().map(|&byte| if byte == b'\n' { byte } else { b' ' }));
            continue;
        }
        if !byte.is_ascii_whitespace() {
            if let (b']' | b'}', Some(slot)) = (byte, comma.and_then(|at| out.get_mut(at))) {
                *slot = b' ';
            }
            comma = (byte == b',' && after_value).then_some(out.len());
            after_value = !b",:[{".contains(&byte);
        }
        out.extend_from_slice(piece);
    }
    String::from_utf8(out).unwrap_or_default()
}

/// A block comment that never ends is left in place, for the parser to report.
fn comment_length(bytes: &[u8]) -> Option<usize> {
    match bytes {
        [b'/', b'/', ..] => {
            Some(bytes.iter().position(|byte| b"\r\n".contains(byte)).unwrap_or(bytes.len()))
        }
        [b'/', b'*', body @ ..] => {
            body.windows(2).position(|pair| pair == b"*/").map(|end| end.saturating_add(4))
        }
        _ => None,
    }
}

fn string_length(bytes: &[u8]) -> usize {
    let mut escaped = true;
    let end = bytes.iter().position(|&byte| {
        let closes = byte == b'"' && !escaped;
        escaped = byte == b'\\' && !escaped;
        closes
    });
    end.map_or(bytes.len(), |end| end.saturating_add(1))
}
