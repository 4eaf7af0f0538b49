//! Keeps a command's outputs off its inputs, and off each other.

use std::io;
use std::path::{Path, PathBuf};

use pcalab::{Destination, Format};
use pcalab_data::{TABLE_FORMATS, files_of_input};
use same_file::Handle;

use crate::failure::Result;

/// The file that is open, unless it is a terminal, a pipe or the like.
fn regular(opened: io::Result<Handle>) -> Option<Handle> {
    opened.ok().filter(|file| file.as_file().metadata().is_ok_and(|about| about.is_file()))
}

/// The file at `path`, whichever of its names or links that is.
fn file_at(path: &Path) -> Option<Handle> {
    // Opening a named pipe would block.
    if path.is_file() { Handle::from_path(path).ok() } else { None }
}

fn input_at(path: &Path) -> Option<Handle> {
    if path == Path::new("-") { regular(Handle::stdin()) } else { file_at(path) }
}

/// Refuses, before any work is done, outputs that cannot be written, or that would change an input or
/// replace one another. Standard output is always among them.
pub fn check_outputs(inputs: &[&Path], outputs: &[&Path]) -> Result<()> {
    let files: Vec<PathBuf> = inputs.iter().copied().flat_map(files_of_input).collect();
    // They are opened one at a time, since a folder can have more parts than may be open at once.
    let is_input =
        |file: &Handle| files.iter().filter_map(|path| input_at(path)).any(|input| input == *file);
    let printed = regular(Handle::stdout());
    if printed.as_ref().is_some_and(is_input) {
        return Err(
            "standard output goes to a file that is also an input; send it elsewhere".into()
        );
    }
    let clash = |output: &Path| {
        let name = output.display();
        Err(format!("{name} is also an input or another output; choose another name").into())
    };
    let mut appended = Vec::from_iter(printed.into_iter().chain(regular(Handle::stderr())));
    let mut replaced: Vec<(&Path, PathBuf)> = Vec::new();
    for &output in outputs {
        if output == Path::new("-") {
            return Err("- cannot be an output file; give it a file's name".into());
        }
        let file = file_at(output);
        if file.as_ref().is_some_and(is_input) {
            return clash(output);
        }
        match Destination::of(output)? {
            Destination::Stream(_) => appended.extend(file),
            Destination::File(place) if replaced.iter().any(|other| other.1 == place) => {
                return clash(output);
            }
            Destination::File(place) => {
                check_outside(inputs, output, &place)?;
                replaced.push((output, place));
            }
        }
    }
    // Replacing a file would lose what a stream has put there, and all that it puts there later.
    for (output, place) in replaced {
        if file_at(&place).is_some_and(|file| appended.contains(&file)) {
            return clash(output);
        }
    }
    Ok(())
}

/// Refuses an `output` whose real `place` is in a folder among the `inputs`, where it could be read as data.
fn check_outside(inputs: &[&Path], output: &Path, place: &Path) -> Result<()> {
    let holds_it = |input: &&&Path| {
        input.is_dir() && input.canonicalize().is_ok_and(|folder| place.starts_with(folder))
    };
    let Some(folder) = inputs.iter().find(holds_it) else { return Ok(()) };
    let (output, folder) = (output.display(), folder.display());
    Err(format!("{output} is inside the input folder {folder}; write it elsewhere").into())
}

/// Refuses any name for a table of numbers that promises a format which cannot be written.
pub fn check_table_names(paths: &[&Path]) -> Result<()> {
    for path in paths {
        Format::promised_by(path, &TABLE_FORMATS)?;
    }
    Ok(())
}
