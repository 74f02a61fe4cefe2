//! Installing npm packages, only when they are missing.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::shell::{Run, command};

/// Runs `npm ci` in `folder`, unless each of its development dependencies is there at its version.
///
/// No script runs, because the root's `postprepare` would call `xtask` again.
pub fn install(folder: &str) -> Result<()> {
    let folder = Path::new(folder);
    let package = manifest(folder).context("cannot read package.json")?;
    let mut wanted = package["devDependencies"].as_object().into_iter().flatten();
    let is_complete = wanted.all(|(name, version)| {
        // An alias is written `npm:name@version`.
        let version = version.as_str().and_then(|text| text.rsplit('@').next());
        manifest(&folder.join("node_modules").join(name))
            .is_some_and(|found| found["version"].as_str() == version)
    });
    if is_complete {
        return Ok(());
    }
    command("npm ci --include=dev --ignore-scripts --no-audit --no-fund --loglevel=error")
        // An `npm pack --dry-run` or `npm install --global` above us would pass its flag down.
        .args(["--no-dry-run", "--no-global"])
        .current_dir(folder)
        .run()
}

fn manifest(folder: &Path) -> Option<Value> {
    serde_json::from_slice(&fs::read(folder.join("package.json")).ok()?).ok()
}
