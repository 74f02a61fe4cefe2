//! The files that inline code plainly opens, as in `python -c "print(open('.env').read())"`.
//!
//! Code is not parsed. Only a string that is the first argument of a well-known function counts,
//! since any other string may be text that the code merely edits or prints.

use super::Touch;
use crate::text::lexicon::listed;

/// Visits each such file, and says whether a whole folder is meant.
pub(super) fn files_in<'t>(code: &'t str, visit: &mut dyn FnMut(Touch, bool, &'t str)) {
    let mut pieces = code.split('(');
    let mut before = pieces.next().unwrap_or("");
    let mut outer = "";
    for piece in pieces {
        let mut name =
            before.rsplit(|c: char| !c.is_ascii_alphanumeric() && c != '_').next().unwrap_or("");
        if listed!(name, "expanduser") {
            name = outer;
        }
        let removes = before.ends_with("os.remove");
        (before, outer) = (piece, name);
        let Some((path, after)) = literal(piece) else { continue };
        let mode =
            after.strip_prefix(',').map(|rest| rest.trim_start().trim_start_matches("mode="));
        let mode = mode.and_then(literal).map_or("", |(mode, _)| mode);
        let touch = if listed!(name, "rmtree rmSync rm_rf unlink unlinkSync")
            || removes
            || (name == "Path" && after.starts_with(").unlink"))
        {
            Touch::DELETE
        } else if listed!(
            name,
            "writeFile writeFileSync appendFile appendFileSync file_put_contents"
        ) || (listed!(name, "open fopen") && mode.starts_with(['w', 'a', 'x']))
            || (name == "Path" && after.starts_with(").write_"))
        {
            Touch::WRITE
        } else if listed!(
            name,
            "open fopen read readFile readFileSync file_get_contents dotenv_values"
        ) || (name == "Path" && after.starts_with(").read_"))
        {
            Touch::READ
        } else {
            continue;
        };
        // A string that is only the start of a longer path says too little.
        if after.starts_with([',', ')']) {
            visit(touch, name.starts_with("rm"), path);
        }
    }
}

/// The quoted string at the start of `text`, and what follows it.
fn literal(text: &str) -> Option<(&str, &str)> {
    let text = text.trim_start();
    let quote = text.chars().next().filter(|c| matches!(c, '\'' | '"'))?;
    let (inside, after) = text.get(1..)?.split_once(quote)?;
    Some((inside, after.trim_start())).filter(|_| !inside.contains('\n'))
}
