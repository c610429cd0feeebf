//! Which module runs the content, and where modules may come from.

use std::env::consts::{DLL_EXTENSION, DLL_SUFFIX};
use std::fs;
use std::path::{Path, PathBuf, absolute};

use super::library::Library;
use crate::content::Result;
use crate::frontend::Folders;
use crate::frontend::variables::{self, Variable};
use crate::settings::CONTENT;

const KEY: &str = "tessera_module";
const AUTOMATIC: &str = "auto";

/// The shared libraries in `folder`, by name.
fn candidates(folder: &Path) -> Vec<PathBuf> {
    let is_library = |path: &PathBuf| {
        path.extension().is_some_and(|end| end.eq_ignore_ascii_case(DLL_EXTENSION))
            && path.is_file()
    };
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).filter(is_library).collect();
    paths.sort();
    paths
}

/// A module's file name, less what would break an options file or a list of values.
fn value(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.replace(|c: char| c.is_control() || "|\"".contains(c), "_")
}

/// The core option, if there is more than one module to choose from. It opens none of them.
pub fn option() -> Option<Variable> {
    let paths = candidates(&Folders::ask().system?);
    let files = paths.iter().map(|path| (value(path), value(path)));
    (paths.len() > 1).then(|| Variable {
        key: KEY,
        label: "EE/IOP Module (Reload Content)",
        help: "The module in tessera/ in the system folder that runs programs and discs. Automatic \
               takes the first by name that knows the file's type.",
        category: CONTENT,
        values: [(AUTOMATIC.into(), "Automatic".into())].into_iter().chain(files).collect(),
        default: AUTOMATIC.into(),
    })
}

/// The folder of modules. Code that came with the content is never run, and RetroArch gives the
/// content's folder as the system folder when it has no other, or is set to.
pub fn trusted_folder<'a>(folders: &'a Folders, content: &Path) -> Result<&'a Path> {
    let modules = folders.system.as_deref();
    let modules =
        modules.ok_or("it needs an EE/IOP module, and the frontend has no system folder")?;
    let parent = |path: PathBuf| path.parent()?.canonicalize().ok();
    let system = parent(absolute(modules)?);
    let beside = [absolute(content)?, content.canonicalize()?].map(parent);
    if system.is_some() && beside.contains(&system) {
        let cause = "the frontend's system folder is the content's own folder, and EE/IOP modules \
                     are never loaded from beside the content; set a separate system folder";
        return Err(cause.into());
    }
    Ok(modules)
}

/// Opens the chosen module, or else the first that runs files with `extension`.
pub fn load(folder: &Path, extension: &str) -> Result<Library> {
    let mut paths = candidates(&absolute(folder)?);
    let chosen = variables::get(KEY);
    let is_chosen = |path: &PathBuf| Some(value(path)) == chosen;
    if paths.iter().any(is_chosen) {
        paths.retain(is_chosen);
    }
    let mut refusals = String::new();
    for path in &paths {
        // SAFETY: the player installed it as a module.
        let refusal = match unsafe { Library::open(path) } {
            Ok(library) if library.runs(extension) => return Ok(library),
            Ok(library) => format!("it runs only {}", library.extensions),
            Err(error) => error.to_string(),
        };
        refusals += &format!("; not {}: {refusal}", value(path));
    }
    let folder = folder.display();
    Err(format!("a .{extension} file needs an EE/IOP module ({DLL_SUFFIX}) in {folder}{refusals}")
        .into())
}
