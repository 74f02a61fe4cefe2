//! The files that a patch changes, from its headers.

use super::Touch;

/// Whether `text` is a patch in the format of `apply_patch`.
pub(crate) fn is_patch(text: &str) -> bool {
    text.trim_start().starts_with("*** Begin Patch")
}

/// Visits the files of a unified diff, or of a patch for `apply_patch`.
pub(crate) fn in_patch<'t>(patch: &'t str, visit: &mut dyn FnMut(Touch, &'t str)) {
    const EDIT: Touch = Touch::READ.union(Touch::WRITE);
    const HEADERS: [(&str, Touch); 8] = [
        ("*** Update File:", EDIT),
        ("*** Add File:", Touch::WRITE),
        ("*** Delete File:", Touch::DELETE),
        ("*** Move to:", Touch::WRITE),
        ("rename from ", EDIT),
        ("rename to ", Touch::WRITE),
        ("copy from ", Touch::READ),
        ("copy to ", Touch::WRITE),
    ];
    let mut previous = "";
    for line in patch.lines() {
        // `apply_patch` takes headers that are indented.
        let header = Some(line.trim_start()).filter(|it| it.starts_with('*')).unwrap_or(line);
        if let Some((path, touch)) =
            HEADERS.iter().find_map(|(start, touch)| Some((header.strip_prefix(start)?, *touch)))
        {
            visit(touch, path.trim().trim_matches('"'));
        } else if let Some((old, new)) =
            previous.strip_prefix("--- ").zip(line.strip_prefix("+++ "))
        {
            match (side(old, "a/"), side(new, "b/")) {
                (old, "/dev/null") => visit(Touch::DELETE, old),
                ("/dev/null", new) => visit(Touch::WRITE, new),
                (old, new) => [old, new].into_iter().for_each(|path| visit(EDIT, path)),
            }
        } else if let Some(both) = previous.strip_prefix("diff --git ") {
            // A change of mode, an empty file and a binary one have no other header.
            let touch = if line.starts_with("deleted") { Touch::DELETE } else { Touch::WRITE };
            both.rsplit_once(" b/").into_iter().for_each(|(_, path)| visit(touch, path));
        }
        previous = line;
    }
}

fn side<'t>(header: &'t str, prefix: &str) -> &'t str {
    let path = header.split('\t').next().unwrap_or("").trim().trim_matches('"');
    path.strip_prefix(prefix).unwrap_or(path)
}
